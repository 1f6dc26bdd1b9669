// The page and the SVG of a real recording, against what `report --format jsonl` gives for it.

import assert from 'node:assert/strict';

import { testInBrowsers } from './browser.js';
import { jsonl, sharedProfile } from './program.js';
import { click, eventually, shows, texts } from './screen.js';

/** @import { Page } from 'puppeteer-core' */

const RECORDING = 'simpleperf-data/app-java-native.data';

/** Each grouping of the recording's page, with its sort keys in the order of the page's columns. */
const GROUPINGS = {
  function: ['symbol', 'dso'],
  library: ['dso'],
  command: ['comm'],
  process: ['pid'],
  thread: ['tid', 'comm'],
  CPU: ['cpu'],
  'command and library': ['dso', 'comm'],
  'command and function': ['symbol', 'comm', 'dso'],
  'thread and function': ['symbol', 'comm', 'tid', 'dso'],
};

/** @param {number} value */
function percent(value) {
  return `${value.toFixed(2)}%`;
}

/**
 * Opens every branch of the open rows, and returns each frame's name with its percentage. A frame that
 * continues a run has the percentage of the line before it.
 * @param {Page} page
 * @param {string} first That of the row.
 */
async function wholeTree(page, first) {
  const openMore = () =>
    page.evaluate(() => {
      const closed = document.querySelectorAll('.below details:not([open]) > summary, .below .more');
      for (const element of closed) /** @type {HTMLElement} */ (element).click();
      return closed.length === 0 && !document.querySelector('[open]:not(:has(> .below))');
    });
  await eventually(openMore, true);
  const lines = await page.$$eval('.below .line', (all) =>
    all.map((line) => ['.of-total', '.name'].map((part) => line.querySelector(part)?.firstChild?.textContent)),
  );
  let last = first;
  return lines.map(([share, name]) => `${(last = share ?? last)} ${name}`);
}

testInBrowsers('by Self, the heaviest function of a recording is first', async (open, context) => {
  const file = sharedProfile(context, RECORDING);
  if (!file) return;
  const page = await open(`report --format html ${file}`);
  await click(page, '#titles button', 'Self');
  const first = async () => (await texts(page, '#rows .entry'))[0].split('(')[0];
  await eventually(first, '3.24% 2.29% 12 art::mirror::Class::FindClassMethod');
  await page.keyboard.type('/libhwui');
  const shares = async () => (await texts(page, '#found'))[0].split(', ').slice(1);
  await eventually(shares, ['on the stack in 52.00%', 'self 4.00%']);
});

testInBrowsers('each grouping has the entries of its --sort', async (open, context) => {
  const file = sharedProfile(context, RECORDING);
  if (!file) return;
  const page = await open(`report --format html ${file}`);
  const names = await page.$$eval('#grouping option', (options) => options.map((it) => it.textContent));
  assert.deepEqual(names, Object.keys(GROUPINGS));
  /* oxlint-disable no-await-in-loop -- there is one menu */
  for (const [name, keys] of Object.entries(GROUPINGS)) {
    const entries = jsonl(`--sort ${[...keys.slice(1), keys[0]]} ${file}`, 'entry');
    const rows = entries.slice(0, 100).map((it) => {
      const cells = keys.map((key) => it[key]);
      return [percent(it.children_percent), percent(it.self_percent), it.samples, ...cells].join(' ');
    });
    await page.select('#grouping', name);
    await shows(page, '#rows .entry', rows);
    assert.equal(parseInt((await texts(page, '#found'))[0].replace(',', '')), entries.length);
  }
  /* oxlint-enable no-await-in-loop */
});

for (const [direction, flags, share] of [
  ['callees', '-g graph,0,caller', 'children_percent'],
  ['callers', '-g graph,0,callee', 'children_percent'],
  ['callersOfSelf', '-g graph,0,callee --no-children', 'self_percent'],
]) {
  testInBrowsers(`a tree has the frames of report ${flags}`, async (open, context) => {
    const file = sharedProfile(context, RECORDING);
    if (!file) return;
    const report = `--sort dso,symbol --symbols je_calloc ${flags} ${file}`;
    const page = await open(`report --format html ${file}`);
    await page.select('#direction', direction);
    await page.keyboard.type('//^je_calloc$/');
    await shows(page, '#rows .entry .name', ['je_calloc']);
    await click(page, 'summary', 'je_calloc');
    const expected = jsonl(report, 'frame').map((frame) => `${percent(frame.percent)} ${frame.name}`);
    assert.ok(expected.length > 2);
    assert.deepEqual(await wholeTree(page, percent(jsonl(report, 'entry')[0][share])), expected);
  });
}

testInBrowsers('the tab of an event with no samples leaves the trees as they were', async (open, context) => {
  const file = sharedProfile(context, 'simpleperf-data/added-counter.data');
  if (!file) return;
  const page = await open(`report --format html ${file}`);
  await click(page, 'summary', '+ffffffffa960008b');
  const callees = ['[kernel.kallsyms][+ffffffffa960008b]', '[kernel.kallsyms][+ffffffffa94cd042]'];
  const frames = async () => (await texts(page, '.below .name')).slice(0, 2).map((it) => it.split(' ')[0]);
  await eventually(frames, callees);
  await click(page, '#tabs button', 'instructions');
  await eventually(async () => (await texts(page, '.note')).includes('This event has no samples.'), true);
  await click(page, '#tabs button', 'cpu-cycles');
  await eventually(frames, callees);
});

testInBrowsers("the SVG's search gives a library's Children", async (open, context) => {
  const file = sharedProfile(context, RECORDING);
  if (!file) return;
  const page = await open(`report --format flamegraph --percent-limit 5 ${file}`);
  await page.keyboard.type('/libart.so');
  const library = jsonl(`--sort dso ${file}`, 'entry').find((entry) => entry.dso.endsWith('/libart.so'));
  const share = async () => (await texts(page, '#found'))[0].split(' \u00b7')[0];
  await eventually(share, `on the stack in ${percent(library?.children_percent)}`);
});
