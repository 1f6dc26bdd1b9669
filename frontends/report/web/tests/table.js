// The page's table and call trees.

import assert from 'node:assert/strict';

import { testInBrowsers } from './browser.js';
import { NAMES, SHOWN_NAMES, STACKS, THREADS, script } from './program.js';
import { click, eventually, press, shows, startsWith, texts } from './screen.js';

const HTML = 'report --format html';
const ROWS = '#rows .entry';
const ROW_NAMES = '#rows .entry .name';
const FRAMES = '.below .line';

testInBrowsers('a row unfolds into a tree that is built as it opens', async (open) => {
  const page = await open(HTML, STACKS);
  assert.equal(await page.$('.below'), null);
  await click(page, 'summary', 'main');
  await shows(page, FRAMES, ['main', '45.00% eval', '45.00% parse', '10.00% start']);
  await click(page, '.below summary', 'start');
  await shows(page, '.below .below .line', ['load', 'read']);
});

testInBrowsers('open branches stay open for another share, order, search or direction', async (open) => {
  const page = await open(HTML, STACKS);
  await click(page, 'summary', 'main');
  await click(page, '.below summary', 'parse');
  const ofTotal = ['main', '45.00% eval', '45.00% parse', '40.00% lex', '10.00% start'];
  await shows(page, FRAMES, ofTotal);
  await page.select('#share', 'parent');
  const ofParent = ofTotal.with(3, '88.89% lex');
  await shows(page, FRAMES, ofParent);
  await click(page, '#titles button', 'Self');
  await page.keyboard.type('/mai');
  await shows(page, ROW_NAMES, ['main']);
  await shows(page, FRAMES, ofParent);
  await page.select('#direction', 'callers');
  await shows(page, FRAMES, ['main']);
  await page.select('#direction', 'callees');
  await shows(page, FRAMES, ofParent);
});

testInBrowsers('a row opens into the callers of all its samples, or of its self time', async (open) => {
  const page = await open(HTML, 'main;a;copy 30\nmain;b;copy 10\nmain;b;copy;fault 60\n');
  await page.select('#direction', 'callers');
  await click(page, 'summary', 'copy');
  await shows(page, FRAMES, ['copy', '70.00% b', '30.00% a']);
  await page.select('#direction', 'callersOfSelf');
  await shows(page, FRAMES, ['copy', '30.00% a', '10.00% b']);
  await page.select('#share', 'parent');
  await shows(page, FRAMES, ['copy', '75.00% a', '25.00% b']);
  await click(page, 'summary', 'main');
  await shows(page, '.remark', ['No samples fell in its own code.']);
});

testInBrowsers('without children a row opens into the callers of its self time', async (open) => {
  const page = await open(`${HTML} --no-children`, STACKS);
  await click(page, 'summary', 'eval');
  await shows(page, FRAMES, ['eval', 'main']);
});

testInBrowsers('the tab of an event with no entries leaves the direction of the trees', async (open) => {
  const page = await open(`${HTML} --comms ui`, THREADS + script([['other', 4, 1, 'idle:app']], 'faults'));
  await click(page, 'summary', 'draw');
  await shows(page, FRAMES, ['draw libui.so', '20.00% memcpy libc.so']);
  await click(page, '#tabs button', 'faults');
  await shows(page, '#rows > *', ['No entries.']);
  assert.deepEqual(await texts(page, '#direction'), []);
  await click(page, '#tabs button', 'cycles');
  await shows(page, FRAMES, ['draw libui.so', '20.00% memcpy libc.so']);
  assert.equal(await page.$eval('select#direction', (menu) => menu.value), 'callees');
});

testInBrowsers('the table is by function at first, and groups in other ways', async (open) => {
  const page = await open(HTML, THREADS);
  await click(page, '#titles button', 'Self');
  await startsWith(page, ROWS, ['60.00% 40.00% 2 draw libui.so', '35.00% 35.00% 3 memcpy libc.so']);
  await page.select('#grouping', 'library');
  await shows(page, ROWS, ['60.00% 40.00% 2 libui.so', '35.00% 35.00% 3 libc.so', '100.00% 25.00% 1 app']);
  await page.select('#grouping', 'thread');
  await shows(page, ROWS, ['50.00% 50.00% 2 1 ui', '30.00% 30.00% 2 2 worker', '20.00% 20.00% 2 3 worker']);
  await startsWith(page, '.box', ['all', 'ui 1', 'worker 2', 'worker 3']);

  await page.select('#grouping', 'command and function');
  await page.keyboard.type('/draw');
  await shows(page, ROWS, ['50.00% 30.00% 1 draw ui libui.so', '10.00% 10.00% 1 draw worker libui.so']);
  await page.select('#direction', 'callers');
  await click(page, 'summary', 'worker');
  await shows(page, FRAMES, ['draw libui.so', 'run app']);
});

testInBrowsers('--sort chooses the first grouping, and a filter holds in the others', async (open) => {
  const page = await open(`${HTML} --sort tid,symbol --dsos libc.so`, THREADS);
  await shows(page, ROWS, ['20.00% 20.00% 1 memcpy 1', '10.00% 10.00% 1 memcpy 3', '5.00% 5.00% 1 memcpy 2']);
  await page.select('#grouping', 'command');
  await shows(page, ROWS, ['20.00% 20.00% 1 ui', '15.00% 15.00% 2 worker']);
  await click(page, 'summary', 'worker');
  await shows(page, FRAMES, ['memcpy libc.so']);
});

testInBrowsers('the table sorts by any column, both ways', async (open) => {
  const page = await open(HTML, STACKS);
  await click(page, '#titles button', 'Self');
  await startsWith(page, ROW_NAMES, ['memcpy', 'lex', 'eval']);
  await click(page, '#titles button', 'Symbol');
  await press(page, 'Enter');
  await startsWith(page, ROW_NAMES, ['start', 'read', 'parse']);
});

testInBrowsers('a name keeps its room at any width, and nothing is wider than the window', async (open) => {
  const library = `${'long/'.repeat(9)}lib${'x'.repeat(40)}.so`;
  const input = script([['a-long-command-name', 1, 1, `main:${library}`]]);
  const page = await open(`${HTML} --sort comm,pid,tid,dso,symbol --show-total-period`, input);
  const measure = () =>
    page.$eval(ROW_NAMES, (name) => ({
      window: innerWidth,
      hasRoom: name.getBoundingClientRect().width >= 300,
      overflows: document.documentElement.scrollWidth > innerWidth,
    }));
  /* oxlint-disable no-await-in-loop -- there is one window */
  for (const width of [1280, 1024, 900, 800, 720, 600, 375]) {
    await page.setViewport({ width, height: 700 });
    await eventually(measure, { window: width, hasRoom: true, overflows: false });
  }
  /* oxlint-enable no-await-in-loop */
});

testInBrowsers('names stay text', async (open) => {
  const page = await open(HTML, `${NAMES.join(';')} 1\n`);
  await click(page, 'summary', 'taken');
  await shows(page, '.below .name', SHOWN_NAMES);
  assert.deepEqual(await texts(page, '.box'), ['all', ...SHOWN_NAMES]);
  assert.equal(await page.title(), 'input0');
});
