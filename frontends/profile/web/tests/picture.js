import assert from 'node:assert/strict';
import { test } from 'node:test';

import { NAMES, SHOWN_NAMES, STACKS, click, open, texts } from './browser.js';

const SVG = 'report --format flamegraph';
const LABELS = '.panel g:not([style*=none]) text';

test('the picture zooms in and out', async (t) => {
  const page = await open(t, SVG, STACKS);
  const whole = await texts(page, LABELS);
  await click(page, '.panel g', 'parse');
  assert.deepEqual(await texts(page, LABELS), ['all', 'main', 'parse', 'lex', 'memcpy']);
  await page.keyboard.press('Escape');
  assert.deepEqual(await texts(page, LABELS), whole);
});

test('a search of two profiles gives the share in each', async (t) => {
  const page = await open(t, 'diff --format flamegraph', STACKS, 'main;eval;eval 3\nmain 1\n');
  await page.keyboard.type('/eval');
  assert.deepEqual(await texts(page, '#found'), ['found in 75.00% after, 45.00% before']);
});

test('names stay text in the picture, which is well-formed', async (t) => {
  const page = await open(t, SVG, `${NAMES.join(';')} 1\n`);
  assert.equal(await page.$('parsererror'), null);
  assert.deepEqual(await texts(page, LABELS), ['all', ...SHOWN_NAMES]);
  await click(page, '.panel g', 'operator');
  assert.deepEqual(await texts(page, LABELS), ['all', ...SHOWN_NAMES]);
});
