// The metrics of each function, in the table and in the flame graph.

import assert from 'node:assert/strict';

import { testInBrowsers } from './browser.js';
import { script } from './program.js';
import { click, eventually, shows, texts } from './screen.js';

/** @import { Sample } from './program.js' */

/**
 * @param {number} count
 * @param {number} period
 * @param {string} name
 * @returns {Sample[]}
 */
function samples(count, period, name) {
  return Array.from({ length: count }, () => ['app', 1, period, `main:app ${name}:app`]);
}

/** `rare` has too few samples for its value to be believed. */
const INPUT =
  script([...samples(100, 1000, 'fast'), ...samples(300, 1000, 'slow'), ...samples(2, 1000, 'rare')]) +
  script([...samples(100, 3000, 'fast'), ...samples(300, 500, 'slow'), ...samples(2, 9000, 'rare')], 'instructions');
const NAMES = '#rows .entry .name';

testInBrowsers('a metric sorts the rows and colours the boxes', async (open) => {
  const page = await open('report --format html -M insn_per_cycle --by insn_per_cycle', INPUT);
  await shows(page, NAMES, ['fast', 'main', 'slow', 'rare']);
  const cells = await texts(page, '#rows .metric');
  assert.deepEqual([cells[0].split(' ')[0], cells[3]], ['3.00', '9.00?']);
  await click(page, '#titles button', 'insn_per_cycle (instructions)');
  await shows(page, NAMES, ['slow', 'main', 'fast', 'rare']);

  const colour = () =>
    page.$$eval('.box', (boxes) => {
      const box = /** @type {HTMLElement} */ (boxes.find((it) => it.textContent === 'fast'));
      return box.style.getPropertyValue('--colour');
    });
  await eventually(colour, '#fa695a');
  await page.select('#colouring', 'the kind of code');
  await shows(page, '#legend span', ['user', 'inlined', 'kernel']);
  assert.notEqual(await colour(), '#fa695a');
});
