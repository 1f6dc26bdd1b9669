// The SVG.

import assert from 'node:assert/strict';

import { testInBrowsers } from './browser.js';
import { NAMES, SHOWN_NAMES, STACKS, THREADS } from './program.js';
import { click, press, shows, texts } from './screen.js';

/** @import { Page } from 'puppeteer-core' */

const SVG = 'report --format flamegraph';
const LABELS = '.panel g:not([style*=none]) text';

/**
 * Each box's title, with the meaning that the legend gives its colour.
 * @param {Page} page
 */
function meanings(page) {
  return page.$$eval('.panel g', (boxes) =>
    boxes.map(({ children: [title, rect] }) => {
      const swatch = document.querySelector(`svg > rect[fill="${rect.getAttribute('fill')}"]`);
      return `${title.textContent}: ${swatch?.nextSibling?.textContent}`;
    }),
  );
}

testInBrowsers('the picture zooms in and out', async (open) => {
  const page = await open(SVG, STACKS);
  const whole = await texts(page, LABELS);
  await click(page, '.panel g', 'parse');
  await shows(page, LABELS, ['all', 'main', 'parse', 'lex', 'memcpy']);
  await press(page, 'Escape');
  await shows(page, LABELS, whole);
});

testInBrowsers('the picture is used from the keyboard', async (open) => {
  const page = await open(SVG, STACKS);
  await press(page, '/', 'Tab', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  await shows(page, '#pointed', ['parse (45, 45.00%)']);
  await press(page, 'Enter');
  await shows(page, LABELS, ['all', 'main', 'parse', 'lex', 'memcpy']);
});

testInBrowsers('under a filter, a search gives the share that the boxes have', async (open) => {
  const page = await open(`${SVG} --comms worker`, THREADS);
  await page.keyboard.type('/memcpy');
  await shows(page, '#found', ['on the stack in 15.00% \u00b7 1 box']);
  await press(page, 'Enter');
  await shows(page, '#pointed', ['memcpy (15, 15.00%)']);

  await open(`${SVG} --comms worker --percentage relative`, THREADS);
  await page.keyboard.type('/libc.so');
  await shows(page, '#found', ['on the stack in 30.00% \u00b7 1 box']);
});

testInBrowsers('a search counts the boxes that are left out, and leads to those that are drawn', async (open) => {
  const scattered = Array.from({ length: 100 }, (_, number) => `main;caller${number};memcpy 1\n`).join('');
  const page = await open(`${SVG} --percent-limit 0.5`, `${scattered}main;copy;memcpy 10\nmain;copy 10\nmain 880\n`);
  await page.keyboard.type('/memcpy');
  await shows(page, '#found', ['on the stack in 11.00% \u00b7 1 box']);
  await press(page, 'Enter');
  await shows(page, LABELS, ['all', 'main', 'copy', 'memcpy']);
});

testInBrowsers('a search of two profiles gives the share in each', async (open) => {
  const page = await open('diff --format flamegraph', STACKS, 'main;eval;eval 3\nmain 1\n');
  await page.keyboard.type('/eval');
  await shows(page, '#found', ['on the stack in 75.00% after, 45.00% before \u00b7 2 boxes']);
});

testInBrowsers('beside a huge gain, code that is gone or has doubled keeps its colour', async (open) => {
  const [before, after] = ['old 40\nsame 50\ntwice 10\n', 'huge 77699930\nsame 50\ntwice 20\n'];
  const page = await open('diff --format flamegraph', before, after);
  assert.deepEqual((await meanings(page)).filter((it) => !it.startsWith('all')), [
    'huge (0 before, 77,699,930 after, new): new',
    'old (40 before, 0 after, gone): gone',
    'same (50 before, 50 after, +0.00%): unchanged',
    'twice (10 before, 20 after, +100.00%): doubled',
  ]);
  assert.match((await texts(page, '.remark')).join(), /after is 777,000 times the total before;.* --normalize$/);
});

testInBrowsers('names stay text in the picture, which is well-formed', async (open) => {
  const page = await open(SVG, `${NAMES.join(';')} 1\n`);
  assert.equal(await page.$('parsererror'), null);
  assert.deepEqual(await texts(page, LABELS), ['all', ...SHOWN_NAMES]);
  await click(page, '.panel g', 'operator');
  await shows(page, '.caller text', ['all', ...SHOWN_NAMES.slice(0, 4)]);
  await page.keyboard.type('/]]><a>&amp');
  await shows(page, '#found', ['on the stack in 100.00% \u00b7 1 box']);
});
