// The page's flame graph and search.

import assert from 'node:assert/strict';

import { testInBrowsers } from './browser.js';
import { STACKS, THREADS, script } from './program.js';
import { click, eventually, press, shows, texts } from './screen.js';

/** @import { Page } from 'puppeteer-core' */

const HTML = 'report --format html';

/**
 * The name and the width in percent of each box.
 * @param {Page} page
 */
function widths(page) {
  return page.$$eval('div.box', (boxes) => boxes.map((box) => `${box.textContent} ${parseInt(box.style.width)}`));
}

/**
 * The names of the marked boxes that the graph has scrolled into its frame.
 * @param {Page} page
 */
function foundInSight(page) {
  return page.$eval('#flame', (flame) => {
    const { top, bottom } = flame.getBoundingClientRect();
    const isInSight = (/** @type {Element} */ box) => {
      const rectangle = box.getBoundingClientRect();
      return rectangle.top >= top && rectangle.bottom <= bottom;
    };
    return [...flame.querySelectorAll('.found')].filter(isInSight).map((box) => box.textContent);
  });
}

testInBrowsers('the flame graph zooms in and out', async (open) => {
  const page = await open(HTML, STACKS);
  const whole = await widths(page);
  await click(page, '.box', 'parse');
  await eventually(() => widths(page), ['all 100', 'main 100', 'parse 100', 'lex 88', 'memcpy 22']);
  await page.click('#unzoom');
  await eventually(() => widths(page), whole);
});

testInBrowsers('the flame graph is used from the keyboard', async (open) => {
  const page = await open(HTML, STACKS);
  const whole = await widths(page);
  await press(page, '/', 'Tab', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  await shows(page, '#pointed', ['45.00% (45) parse']);
  await press(page, 'ArrowDown', 'ArrowRight');
  await shows(page, '#pointed', ['10.00% (10) load']);
  await press(page, 'ArrowUp', 'ArrowLeft', 'Enter');
  await eventually(() => widths(page), ['all 100', 'main 100', 'parse 100', 'lex 88', 'memcpy 22']);
  await press(page, 'ArrowDown');
  await shows(page, '#flame:focus #current', ['lex']);
  await press(page, 'Escape');
  await eventually(() => widths(page), whole);
});

testInBrowsers('a search narrows the table, marks the graph and counts a stack once', async (open) => {
  const page = await open(HTML, STACKS);
  await page.keyboard.type('/EVAL');
  await shows(page, '#found', ['1 entry, on the stack in 45.00%, self 20.00%']);
  await shows(page, '#rows .name', ['eval']);
  await shows(page, '.box.found', ['eval', 'eval']);
  await press(page, 'Escape');
  await page.keyboard.type('/^l/');
  await shows(page, '#rows .name', ['lex', 'load']);
});

testInBrowsers('a search finds libraries, and the commands that are shown', async (open) => {
  const page = await open(HTML, THREADS);
  await page.keyboard.type('/libui');
  await shows(page, '#found', ['1 entry, on the stack in 60.00%, self 40.00%']);
  await shows(page, '.box.found', ['draw', 'draw']);
  await page.select('#grouping', 'command');
  await press(page, 'Escape');
  await page.keyboard.type('work');
  await shows(page, '#found', ['1 entry, on the stack in 50.00%, self 50.00%']);
});

testInBrowsers('a search leads to matches that are deep or too narrow to draw', async (open) => {
  const page = await open(HTML, `main${';f'.repeat(60)};wanted_deep 100000\nmain;g;wanted_thin 1\nmain;g 4\n`);
  await page.keyboard.type('/wanted');
  await eventually(() => foundInSight(page), ['wanted_deep']);
  await shows(page, '#position', ['2 boxes']);
  await press(page, 'Enter', 'Enter');
  await shows(page, '#position', ['2 of 2 boxes']);
  await eventually(() => widths(page), ['all 100', 'main 100', 'g 100', 'wanted_thin 20']);
  await page.click('#next');
  await eventually(() => foundInSight(page), ['wanted_deep']);
});

testInBrowsers('the deepest stack opens and is drawn', async (open) => {
  const page = await open(HTML, `main${';again'.repeat(16_382)};last 1\n`);
  await click(page, 'summary', 'main');
  await shows(page, '.below .more', ['Show more (16,284 left)']);
  await page.$eval('#flame', (flame) => flame.scrollTo(0, flame.scrollHeight));
  await eventually(async () => (await texts(page, '.box')).at(-1), 'last');
});

testInBrowsers('a box keeps the own name of a long function, and says its time', async (open) => {
  const name = `app<${'Argument,'.repeat(40)}>.(*T).insert(int,char)`;
  const page = await open(HTML, script([['app', 1, 35_000_000, `${name}:app`]], 'cpu-clock'));
  const [, label] = await texts(page, '.box');
  assert.match(label, /^app<Argument,.*\u2026.*\.insert\(\u2026\)$/);
  await page.hover('.box:last-child');
  await eventually(async () => (await texts(page, '#pointed'))[0].slice(0, 15), '100.00% (35 ms)');
});
