// The page of a report that perf or simpleperf printed.

import assert from 'node:assert/strict';

import { testInBrowsers } from './browser.js';
import { click, shows, startsWith, texts } from './screen.js';

const HTML = 'report --format html';

const SIMPLEPERF = `Cmdline: simpleperf record -g ./app
Arch: arm64
Event: cpu-cycles (type 0, config 0)
Samples: 10
Event count: 1000

Children  Self    Symbol
100.00%   10.00%  main
       |
       -- main
          |--10.00%-- [hit in function]
          |
          |--60.00%-- parse
          |           lex
          |
           --30.00%-- eval
               |--25.00%-- [hit in function]
               |
                --75.00%-- apply

Event: page-faults (type 1, config 2)
Samples: 2
Event count: 2

Children  Self     Symbol
100.00%   100.00%  touch
`;

const PERF = `# Samples: 10  of event 'cycles'
# Event count (approx.): 1000
#
# Overhead        Period  Command  Shared Object      Symbol
# ........  ............  .......  .................  ..........
#
    40.00%           400  a        [kernel.kallsyms]  [k] fault
    35.00%           350  a        libc.so            [.] memcpy
    25.00%           250  b        libc.so            [.] memcpy
`;

testInBrowsers("simpleperf's report keeps its events, its trees and [hit in function]", async (open) => {
  const page = await open(HTML, SIMPLEPERF);
  assert.deepEqual(await texts(page, '#origin'), ['cmdline: simpleperf record -g ./app \u00b7 arch: arm64']);
  assert.match((await texts(page, '.note'))[0], /no flame graph.* shares of the parent/);
  assert.deepEqual(await texts(page, '#graph'), []);
  await click(page, 'summary', 'main');
  await click(page, '.below summary', 'parse');
  await click(page, '.below summary', 'eval');
  await shows(page, '.below .line', [
    'main',
    '10.00% [hit in function]',
    '60.00% parse',
    'lex',
    '30.00% eval',
    '25.00% [hit in function]',
    '75.00% apply',
  ]);
  await click(page, '#tabs button', 'page-faults');
  await shows(page, '#rows .name', ['touch']);
});

testInBrowsers("perf's report keeps its titles, its periods and its marks, and its rows merge", async (open) => {
  const page = await open(HTML, PERF);
  await shows(page, '#titles button', ['Overhead', 'Period', 'Symbol', 'Command', 'Shared Object']);
  await startsWith(page, '#rows .entry', ['40.00% 400 fault a [kernel.kallsyms]', '35.00% 350 memcpy a libc.so']);
  const marks = await page.$$eval('#rows .name', (names) =>
    names.map((name) => getComputedStyle(name, '::before').content.slice(1, 4)),
  );
  assert.deepEqual(marks, ['[k]', '[.]', '[.]']);
  await page.select('#grouping', 'function');
  await startsWith(page, '#rows .entry', ['60.00% 600 memcpy libc.so']);
});
