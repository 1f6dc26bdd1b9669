// What is shown of one event in one grouping. It keeps its open rows and its zoom.

import { cached } from './cache.js';
import { Calls } from './calls.js';
import { byId, make } from './elements.js';
import { Flame } from './flame.js';
import { MatchCursor, formatCount, formatShare } from './pattern.js';
import { narrowedEntries } from './selection.js';
import { Table } from './table.js';
import { appendFrames, printedFrames, sampledFrames } from './trees.js';

/** @import { Matches } from './calls.js' */
/** @import { Entries, Stacks, Tab } from './data.js' */
/** @import { Pattern } from './pattern.js' */

/** @typedef {'callees' | 'callers' | 'callersOfSelf'} Direction */

/** @type {WeakMap<Stacks, Map<string, Calls>>} By context keys, which several groupings share. */
const knownCalls = new WeakMap();

export class Sheet {
  #tab;
  #entries;
  #texts;
  #calls;
  #table;
  /** @type {Direction} */
  #direction = 'callees';
  /** @type {Map<string, HTMLElement>} By direction and row. */
  #trees = new Map();
  /** @type {?Matches} */
  #matches = null;
  #cursor = new MatchCursor(0);
  #rowsFound = 0;

  /**
   * @param {Tab} tab
   * @param {Entries} entries For a narrowed tab, they only give the columns.
   * @param {string[]} texts
   */
  constructor(tab, entries, texts) {
    this.#tab = tab;
    this.#texts = texts;
    this.#calls = tab.stacks && callsFor(tab.stacks, entries, texts);
    const totals = tab.stacks?.weights && this.#calls?.totals(entries.columns.flatMap(({ key }) => key ?? []));
    this.#entries = totals ? narrowedEntries(entries, totals, tab.total ?? 0) : entries;
    this.#table = new Table(this.#entries, texts, {
      has: (row) => this.#hasTree(row),
      of: (row) => cached(this.#trees, `${this.#direction} ${row}`, () => this.#tree(row)),
    });
    this.flame = this.#calls?.root.weight && tab.total ? new Flame(this.#calls.root, tab.total, tab.isTime) : null;
  }

  /**
   * @param {?Pattern} pattern
   * @param {Direction} direction
   */
  show(pattern, direction) {
    const { facts, notes, hasTrees } = this.#tab;
    byId('facts').replaceChildren(facts.join(' \u00b7 '));
    byId('notes').replaceChildren(...[...notes, ...this.#entries.notes].map((note) => make('p', 'note', note)));
    byId('graph').hidden = !this.flame;
    byId('trees').hidden = !hasTrees || this.#entries.columns[0].cells.length === 0;
    this.turn(direction);
    this.search(pattern);
  }

  /**
   * Makes the trees run as the user chose. Without children, they can only be of a row's own samples.
   * @param {Direction} direction
   */
  turn(direction) {
    const menu = /** @type {HTMLSelectElement} */ (byId('direction'));
    menu.disabled = !this.#entries.hasChildren;
    menu.value = this.#direction = menu.disabled ? 'callersOfSelf' : direction;
    this.#table.showTrees();
  }

  /** @param {?Pattern} pattern */
  search(pattern) {
    this.#rowsFound = this.#table.draw(pattern);
    this.#matches = (pattern && this.flame && this.#calls?.search(pattern)) ?? null;
    this.#cursor = new MatchCursor(this.#matches?.calls.length ?? 0);
    this.flame?.draw(this.#matches?.looks ?? null);
    this.flame?.scrollToFound();
    this.#showResult();
  }

  /**
   * Goes to the next match in the flame graph, or to the one before.
   * @param {1 | -1} direction
   */
  step(direction) {
    const position = this.#cursor.step(direction);
    if (position === null || !this.#calls || !this.#matches) return;
    this.flame?.goTo(this.#calls.branchOf(this.#matches.calls[position]));
    this.#showResult();
  }

  #showResult() {
    const { total, stacks } = this.#tab;
    const parts = [`${formatCount(this.#rowsFound)} ${this.#rowsFound === 1 ? 'entry' : 'entries'}`];
    if (this.#matches && total) {
      const [onStack, self] = [this.#matches.weight, this.#matches.self].map((it) => formatShare(it, total));
      const about = stacks?.step ? 'about ' : '';
      parts.push(`on the stack in ${about}${onStack}`, `self ${about}${self}`);
    }
    byId('found').replaceChildren(parts.join(', '));
    byId('matches').hidden = this.#cursor.count === 0;
    byId('position').replaceChildren(String(this.#cursor));
  }

  /** @param {number} row */
  #hasTree(row) {
    const printed = this.#entries.printed.at(row);
    return printed ? printed.skipped || printed.frames.length > 0 : this.#tab.hasTrees;
  }

  /** @param {number} row */
  #tree(row) {
    const printed = this.#entries.printed.at(row);
    const frames = printed ? printedFrames(printed, this.#texts) : this.#sampledFrames(row);
    if (frames.length === 0) return make('div', 'below', make('p', 'remark', this.#whyNoTree(row)));
    const tree = make('div', 'below');
    appendFrames(tree, frames);
    return tree;
  }

  /** @param {number} row */
  #sampledFrames(row) {
    const cells = new Map(this.#entries.columns.map((column) => [column.key ?? '', column.cells[row]]));
    return sampledFrames(this.#calls?.[this.#direction](cells) ?? [], this.#tab.total ?? 0);
  }

  /** @param {number} row */
  #whyNoTree(row) {
    if (this.#entries.printed.at(row)) return 'simpleperf left this tree out. Its --full-callgraph prints it.';
    const self = this.#entries.columns.find(({ title }) => title === 'Self')?.cells[row];
    if (this.#direction === 'callersOfSelf' && self === 0) return 'No samples fell in its own code.';
    return 'Its stacks are too light to be on this page.';
  }
}

/**
 * The stacks, kept apart by those of a table's keys that belong to a sample, such as its thread.
 * @param {Stacks} stacks
 * @param {Entries} entries
 * @param {string[]} texts
 */
function callsFor(stacks, { columns }, texts) {
  const keys = stacks.contextKeys.filter((key) => columns.some((column) => column.key === key));
  const known = cached(knownCalls, stacks, () => new Map());
  return /** @type {Calls} */ (cached(known, String(keys), () => new Calls(stacks, texts, keys)));
}
