// The top-down page.

import assert from 'node:assert/strict';

import { testInBrowsers } from './browser.js';
import { inWorkspace } from './program.js';
import { texts } from './screen.js';

testInBrowsers('the top-down page explains "scaled", and the other grades that it shows', async (open) => {
  const page = await open(`topdown --format html --import ${inWorkspace('examples/topdown.jsonl.gz')} -o -`);
  assert.deepEqual(await texts(page, '.bottleneck .standing'), ['bottleneck, scaled from 14.3% of the time']);
  assert.equal((await texts(page, 'li'))[0], 'tma_dram_bound: 30.6%, in tma_memory_bound (scaled)');
  assert.deepEqual(await texts(page, '.grade strong'), ['exact', 'scaled', 'mixed']);
  assert.match((await texts(page, '.grade'))[1], /more events than counters.* part of the time and scaled up/);
});
