// The timeline: selecting a range or threads, by mouse and by keyboard.

import assert from 'node:assert/strict';
import { statSync } from 'node:fs';

import { testInBrowsers } from './browser.js';
import { STACKS, THREADS, jsonl, script, sharedProfile, write } from './program.js';
import { click, eventually, press, shows, startsWith, texts } from './screen.js';

/** @import { KeyInput, Page } from 'puppeteer-core' */
/** @import { Sample } from './program.js' */

/** In 400 columns of 5 ms: `ui` loads for a second and then draws, and `worker` joins for the last quarter. */
const PHASES = script(
  Array.from({ length: 400 }).flatMap((_, column) => {
    const time = 1 + column / 200;
    /** @type {Sample[]} */
    const ui = [['ui', 1, 10, column < 200 ? 'main:app load:app parse:app parse:app' : 'main:app draw:libui.so', time]];
    return column < 300 ? ui : ui.concat([['worker', 2, 10, 'run:app decode:app', time]]);
  }),
);

/**
 * The point of a lane at a share of its length.
 * @param {Page} page
 * @param {number} lane
 * @param {number} share
 */
async function pointOf(page, lane, share) {
  const box = await (await page.$$('.track'))[lane].boundingBox();
  assert.ok(box);
  return /** @type {const} */ ([Math.round(box.x + share * box.width), Math.round(box.y + box.height / 2)]);
}

/**
 * @param {Page} page
 * @param {number} from
 * @param {number} to
 */
async function drag(page, from, to) {
  await page.mouse.move(...(await pointOf(page, 0, from)));
  await page.mouse.down();
  await page.mouse.move(...(await pointOf(page, 0, to)), { steps: 3 });
  await page.mouse.up();
}

/**
 * @param {Page} page
 * @param {() => Promise<void>} act
 */
async function withShift(page, act) {
  await page.keyboard.down('Shift');
  await act();
  await page.keyboard.up('Shift');
}

/**
 * @param {KeyInput} key
 * @param {number} count
 */
function repeated(key, count) {
  return Array.from({ length: count }, () => key);
}

/**
 * Selects twentieths of the timeline from the keyboard, and returns what the page then says of them.
 * @param {Page} page
 * @param {number} from
 * @param {number} to
 */
async function selectByKeys(page, from, to) {
  await page.focus('#lanes');
  await press(page, 'Home', ...repeated('PageDown', from));
  await withShift(page, () => press(page, ...repeated('PageDown', to - from)));
  const end = (await texts(page, '#moment'))[0].split(' ')[0];
  await eventually(async () => (await texts(page, '#selected')).some((it) => it.includes(` to ${end}`)), true);
  return (await texts(page, '#selected'))[0];
}

/**
 * By lane: the share of its columns in which anything is drawn.
 * @param {Page} page
 */
function drawn(page) {
  return page.$$eval('.track canvas', (all) =>
    all.map((canvas) => {
      const foot = canvas.getContext('2d')?.getImageData(0, canvas.height - 1, canvas.width, 1).data ?? [];
      return [...foot].filter((value, at) => at % 4 === 3 && value > 0).length / canvas.width;
    }),
  );
}

testInBrowsers('each thread has a lane, drawn where it has samples', async (open) => {
  const page = await open('report --format html', PHASES);
  await shows(page, '.lane:has(.track) .thread', ['all 2 threads', 'ui 1', 'worker 2']);
  await startsWith(page, '.ruler span', ['0s', '0.25s', '0.5s']);
  assert.deepEqual(await drawn(page), [1, 1, 0.25]);
  await page.mouse.move(...(await pointOf(page, 2, 0.5012)));
  await shows(page, '#moment', ['1s \u00b7 worker 2 \u00b7 no samples']);
});

testInBrowsers('samples without times of their own have no timeline', async (open) => {
  await shows(await open('report --format html', STACKS), '#timeline', []);
  await shows(await open('report --format html', THREADS), '#timeline', []);
});

testInBrowsers('a dragged range narrows the table, the trees and the flame graph', async (open) => {
  const page = await open('report --format html', PHASES);
  await drag(page, 0.625, 0.125);
  await shows(page, '#selected', ['0.25s to 1.25s: 2,000, 40.00% of the whole. Percentages are of that.']);
  await shows(page, '#rows .entry', [
    '100.00% 0.00% main app',
    '75.00% 0.00% load app',
    '75.00% 75.00% parse app',
    '25.00% 25.00% draw libui.so',
  ]);
  await shows(page, '.box', ['all', 'main', 'load', 'draw', 'parse', 'parse']);
  await click(page, 'summary', 'main');
  await shows(page, '.below .of-total', ['75.00%', '25.00%']);
  await page.select('#grouping', 'library');
  await shows(page, '#rows .entry', ['100.00% 75.00% app', '25.00% 25.00% libui.so']);
  await click(page, '#unselect', 'Clear');
  await shows(page, '#selected', []);
  await startsWith(page, '#rows .entry', ['100.00% 60.00% 300 app']);
});

testInBrowsers('a click selects a thread, Shift adds one, and a search keeps to them', async (open) => {
  const page = await open('report --format html', PHASES);
  await click(page, '.thread', 'worker');
  await shows(page, '#rows .entry .name', ['run', 'decode']);
  await page.keyboard.type('/app');
  await shows(page, '#found', ['2 entries, on the stack in 100.00%, self 100.00%']);
  await press(page, 'Escape');
  await withShift(page, async () => page.mouse.click(...(await pointOf(page, 1, 0.5))));
  await shows(page, '.chosen', ['ui 1', 'worker 2']);
  await click(page, '.thread', 'worker');
  await drag(page, 0.25, 0.5);
  await shows(page, '#selected', ['0.5s to 1s of worker 2: no samples.']);
  await shows(page, '#rows .remark', ['No entries.']);
  await click(page, '.thread', 'all 2');
  await shows(page, '#rows .entry .name', ['main', 'load', 'parse']);
});

testInBrowsers('the keyboard alone selects a range and a thread', async (open) => {
  const page = await open('report --format html', PHASES);
  await press(page, 'Tab', 'Tab', ...repeated('PageDown', 10), 'ArrowLeft');
  await shows(page, '#moment', ['0.995s \u00b7 all 2 threads \u00b7 sampled']);
  await withShift(page, () => press(page, 'ArrowRight', 'ArrowRight'));
  await startsWith(page, '#rows .entry', ['100.00% 0.00% main app', '50.00% 0.00% load app']);
  await withShift(page, () => press(page, 'End'));
  await press(page, 'ArrowDown', 'ArrowDown', 'Enter');
  await shows(page, '#selected', ['0.995s to 2s of worker 2: 1,000, 20.00% of the whole. Percentages are of that.']);
  await shows(page, '#flags', ['--time 1.995,2.999999999 --tid 2']);
  await press(page, 'ArrowUp', ' ');
  await shows(page, '.chosen', ['ui 1', 'worker 2']);
  await press(page, 'Escape');
  await shows(page, '#selected', []);
  await shows(page, '.chosen', []);
});

testInBrowsers('a range of wall time has the entries of --time, and holds in the other tabs', async (open, context) => {
  const file = sharedProfile(context, 'simpleperf-data/off-cpu.data');
  if (!file) return;
  const page = await open(`report --format html ${file}`);
  await selectByKeys(page, 3, 11);
  const [flags] = await texts(page, '#flags');
  /* oxlint-disable no-await-in-loop -- there is one page */
  for (const event of ['wall-time', 'on-cpu', 'off-cpu']) {
    await click(page, '#tabs button', event);
    const entries = jsonl(`-e ${event} ${flags} --sort dso,symbol ${file}`, 'entry');
    const rows = entries.map(
      (it) => `${it.children_percent.toFixed(2)}% ${it.self_percent.toFixed(2)}% ${it.symbol} ${it.dso}`,
    );
    assert.ok(rows.length > 3);
    await shows(page, '#found', [`${rows.length} entries`]);
    await page.evaluate(() => {
      for (let more; (more = document.querySelector('.more')); ) /** @type {HTMLElement} */ (more).click();
    });
    assert.deepEqual((await texts(page, '#rows .entry')).toSorted(), rows.toSorted());
  }
  /* oxlint-enable no-await-in-loop */
});

testInBrowsers('thousands of threads share a lane, and a range of many samples is a fair estimate', async (open) => {
  // One stack takes 30% of the first half's samples, and 70% of the second's.
  const samples = Array.from({ length: 160_000 }, (_, at) => {
    const isHot = (at * 0.618_033_988_75) % 1 < (at < 80_000 ? 0.3 : 0.7);
    return /** @type {Sample} */ (['pool', 1 + (at % 2003), 1000, isHot ? 'hot:app' : 'cold:app', 1 + at / 40_000]);
  });
  const text = script(samples);
  assert.ok(statSync(write('report --format html', text)).size < 2_500_000);
  const page = await open('report --format html', text);
  const lanes = await texts(page, '.lane:has(.track) .thread');
  assert.deepEqual([lanes.length, lanes[0], lanes.at(-1)], [202, 'all 2,003 threads', '1,803 more']);
  assert.match(await selectByKeys(page, 10, 20), /^2s to 4s: about .* estimates, in steps of/);
  await shows(page, '#flags', ['--time 3,4.999999999']);
  const [hot] = await texts(page, '#rows .entry');
  assert.ok(hot.includes('hot') && Math.abs(parseFloat(hot) - 70) < 1, hot);
  await press(page, 'Escape');
  await click(page, '.thread', 'more');
  await eventually(async () => (await texts(page, '#selected')).join().match(/1,803 more: [\d,]+, 90\.0/) !== null, true);
});

testInBrowsers('the timeline fits a narrow window', async (open) => {
  const page = await open('report --format html', PHASES);
  await page.setViewport({ width: 375, height: 700 });
  await shows(page, '.ruler span', ['0s', '1s']);
  await drag(page, 0.25, 0.75);
  await shows(page, '#unselect', ['Clear the selection']);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth), true);
});
