import assert from 'node:assert/strict';
import { test } from 'node:test';

import { NAMES, SHOWN_NAMES, STACKS, click, open, settle, texts } from './browser.js';

const HTML = 'report --format html';
const ROW_NAMES = '#rows > details > summary .name';

const TWO_EVENTS = `Event: cpu-cycles (type 0, config 0)
Samples: 10
Event count: 1000

Children  Self    Symbol
100.00%   10.00%  main
       |
       -- main
          |--60.00%-- parse
          |           lex
          |
           --30.00%-- eval

Event: page-faults (type 1, config 2)
Samples: 2
Event count: 2

Children  Self     Symbol
100.00%   100.00%  touch
`;

test('a row unfolds into a tree that is built as it opens', async (t) => {
  const page = await open(t, HTML, STACKS);
  assert.equal(await page.$('.below'), null);
  await click(page, 'summary', 'main');
  assert.deepEqual(await texts(page, '.below .line'), ['main', '45.00% eval', '45.00% parse', '10.00% start']);
  await click(page, '.below summary', 'start');
  assert.deepEqual(await texts(page, '.below .below .line'), ['load', 'read']);
});

test('an open row turns to its callers, and to shares of the parent', async (t) => {
  const page = await open(t, HTML, STACKS);
  await click(page, 'summary', 'memcpy');
  await page.select('#direction', 'callers');
  await settle(page);
  assert.deepEqual(await texts(page, '.below .line'), ['memcpy', '25.00% eval', '10.00% lex']);
  await page.select('#share', 'parent');
  await settle(page);
  assert.deepEqual(await texts(page, '.below .line'), ['memcpy', '71.43% eval', '28.57% lex']);
});

test('without children a row opens into the callers of its own samples', async (t) => {
  const page = await open(t, `${HTML} --no-children`, STACKS);
  await click(page, 'summary', 'eval');
  assert.deepEqual(await texts(page, '.below .line'), ['eval', 'main']);
});

test('the table sorts by any column, both ways', async (t) => {
  const page = await open(t, HTML, STACKS);
  await click(page, '#titles button', 'Self');
  assert.deepEqual((await texts(page, ROW_NAMES)).slice(0, 3), ['memcpy', 'lex', 'eval']);
  await click(page, '#titles button', 'Symbol');
  await click(page, '#titles button', 'Symbol');
  assert.deepEqual((await texts(page, ROW_NAMES)).slice(0, 3), ['start', 'read', 'parse']);
});

test('a search narrows the table, marks the graph and counts a stack once', async (t) => {
  const page = await open(t, HTML, STACKS);
  await page.keyboard.type('/EVAL');
  assert.deepEqual(await texts(page, ROW_NAMES), ['eval']);
  assert.deepEqual(await texts(page, '.box.found'), ['eval', 'eval']);
  assert.deepEqual(await texts(page, '#found'), ['1 entry, on the stack in 45.00%']);
  await page.keyboard.press('Escape');
  await page.keyboard.type('/^l/');
  assert.deepEqual(await texts(page, ROW_NAMES), ['lex', 'load']);
});

test('the flame graph zooms in and out', async (t) => {
  const page = await open(t, HTML, STACKS);
  const widths = () =>
    page.$$eval('div.box', (boxes) => boxes.map((box) => `${box.textContent} ${parseInt(box.style.width)}`));
  const whole = await widths();
  await click(page, '.box', 'parse');
  assert.deepEqual(await widths(), ['all 100', 'main 100', 'parse 100', 'lex 88', 'memcpy 22']);
  await page.click('#unzoom');
  assert.deepEqual(await widths(), whole);
});

test('a printed report has a tab for each event, its own trees, and no flame graph', async (t) => {
  const page = await open(t, HTML, TWO_EVENTS);
  assert.match((await texts(page, '.note'))[0], /printed report .* no flame graph/);
  assert.deepEqual(await texts(page, '#graph'), []);
  await click(page, 'summary', 'main');
  await click(page, '.below summary', 'parse');
  assert.deepEqual(await texts(page, '.below .line'), ['main', '60.00% parse', 'lex', '30.00% eval']);
  await click(page, '#tabs button', 'page-faults');
  assert.deepEqual(await texts(page, '#rows .name'), ['touch']);
});

test('names stay text', async (t) => {
  const page = await open(t, HTML, `${NAMES.join(';')} 1\n`);
  await click(page, 'summary', 'taken');
  assert.deepEqual(await texts(page, '.below .name'), SHOWN_NAMES);
  assert.deepEqual(await texts(page, '.box'), ['all', ...SHOWN_NAMES]);
  assert.equal(await page.title(), 'input0');
});

test('the deepest stack opens and is drawn', async (t) => {
  const page = await open(t, HTML, `main${';again'.repeat(16_382)};last 1\n`);
  await click(page, 'summary', 'main');
  assert.deepEqual(await texts(page, '.below .more'), ['Show more (16,284 left)']);
  await page.$eval('#flame', (flame) => flame.scrollTo(0, flame.scrollHeight));
  await settle(page);
  assert.equal((await texts(page, '.box')).at(-1), 'last');
});
