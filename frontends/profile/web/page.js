// The page: its tabs and controls.

import { Calls } from './calls.js';
import { readPage } from './data.js';
import { byId, formatCount, formatPercent, make } from './elements.js';
import { Flame } from './flame.js';
import { bindKeys, matcher } from './pattern.js';
import { Table } from './table.js';
import { appendFrames, printedFrames, sampledFrames } from './trees.js';

/** @import { Tab } from './data.js' */

const page = readPage();
const search = /** @type {HTMLInputElement} */ (byId('search'));
const direction = /** @type {HTMLSelectElement} */ (byId('direction'));
const share = /** @type {HTMLSelectElement} */ (byId('share'));

/** What is shown of one event. It keeps its order, its open rows and its zoom. */
class Sheet {
  /** @param {Tab} tab */
  constructor(tab) {
    this.tab = tab;
    this.calls = tab.stacks && new Calls(tab.stacks, page.texts);
    this.table = new Table(tab.table.columns, page.texts, (row) => this.#treeOf(row));
    const root = this.calls?.all();
    this.flame = root?.weight && tab.total ? new Flame(root, tab.total) : null;
  }

  show() {
    const { facts, notes, hasTrees, hasChildren } = this.tab;
    byId('facts').replaceChildren(facts.join(' \u00b7 '));
    byId('notes').replaceChildren(...notes.map((note) => make('p', 'note', note)));
    byId('graph').hidden = !this.flame;
    byId('trees').hidden = !hasTrees;
    // Without children, an entry's samples end in it.
    direction.disabled = !hasChildren;
    if (hasTrees && !hasChildren) direction.value = 'callers';
    this.draw();
  }

  draw() {
    const matches = matcher(search.value);
    const rows = this.table.draw(matches);
    this.flame?.draw(matches);
    const found = [`${formatCount(rows)} ${rows === 1 ? 'entry' : 'entries'}`];
    if (matches && this.calls && this.tab.total) {
      const percent = (100 * this.calls.weightOf(matches)) / this.tab.total;
      found.push(`on the stack in ${formatPercent(percent)}`);
    }
    byId('found').replaceChildren(found.join(', '));
  }

  /**
   * @param {number} row
   * @returns {?(body: HTMLElement) => void}
   */
  #treeOf(row) {
    const { calls, tab } = this;
    const printed = tab.table.printed.at(row);
    if (printed?.skipped) {
      return (body) => remark(body, 'simpleperf left this tree out. Its --full-callgraph prints it.');
    }
    if (printed?.frames.length) return (body) => appendFrames(body, printedFrames(printed, page.texts));
    if (!calls || !tab.hasTrees) return null;
    return (body) => {
      const goesUp = direction.value === 'callers';
      const roots = goesUp ? calls.callers(row, tab.hasChildren) : calls.callees(row);
      if (roots.length === 0) remark(body, 'Its stacks are too light to be on this page.');
      appendFrames(body, sampledFrames(roots, share.value === 'total' ? tab.total : null));
    };
  }
}

/**
 * @param {HTMLElement} parent
 * @param {string} text
 */
function remark(parent, text) {
  parent.append(make('p', 'remark', text));
}

/** @type {Sheet[]} By event. Each is made when it is first shown. */
const sheets = [];
let current = 0;

/** @param {number} event */
function select(event) {
  current = event;
  [...byId('tabs').children].forEach((tab, at) => tab.setAttribute('aria-selected', `${at === event}`));
  sheets[event] ??= new Sheet(page.events[event]);
  sheets[event].show();
}

page.events.forEach(({ name }, event) => {
  const tab = byId('tabs').appendChild(make('button', '', name));
  tab.setAttribute('role', 'tab');
  tab.addEventListener('click', () => select(event));
});
for (const [meaning, colour] of page.legend) {
  byId('legend').appendChild(make('span', '', meaning)).style.setProperty('--colour', colour);
}
direction.value = page.showsCallers ? 'callers' : 'callees';
share.value = page.ofParent ? 'parent' : 'total';
for (const control of [search, direction, share]) {
  control.addEventListener('input', () => sheets[current].draw());
}
const unzoom = () => sheets[current].flame?.zoom();
byId('unzoom').addEventListener('click', unzoom);
bindKeys(search, unzoom);
byId('flame').addEventListener('scroll', () => sheets[current].flame?.reveal());
window.addEventListener('resize', () => sheets[current].flame?.draw(matcher(search.value)));
byId('report').hidden = false;
select(Math.max(0, page.events.findIndex(({ table }) => table.columns[0].cells.length > 0)));
