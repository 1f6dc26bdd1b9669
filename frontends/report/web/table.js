// A table of entries: sorted by any column, narrowed by a search, and drawn a batch at a time.

import { cached } from './cache.js';
import { appendSome, byId, gauge, make } from './elements.js';
import { formatCount, formatTime } from './pattern.js';

/** @import { Column, Entries } from './data.js' */
/** @import { Pattern } from './pattern.js' */

/** @typedef {{title: string, descends: boolean}} Sorting */

const COLLATOR = new Intl.Collator('en', { numeric: true });
/** The most characters that a column beside the name takes. */
const WIDEST_DETAIL = 30;

/** @param {Column} column */
function holdsText({ kind }) {
  return kind === 'name' || kind === 'detail';
}

/**
 * The parts of a top-down bar, from its runs of letters.
 * @param {string} letters
 */
function sharesOf(letters) {
  return [...letters.matchAll(/(\w)\1*/g)].map(([run, letter]) => {
    const part = make('span', `share-${letter}`, letter);
    part.style.width = `${(100 * run.length) / letters.length}%`;
    return part;
  });
}

export class Table {
  /** @type {?Sorting} The user's choice, which holds for every table that has the column. */
  static #sorting = null;

  #entries;
  #texts;
  #trees;
  #rows;
  /** @type {?Sorting} The choice that `#rows` are in the order of. */
  #sortedFor = null;
  /** @type {?Pattern} */
  #pattern = null;
  /** @type {Map<Column, string>} */
  #widths;
  /** @type {Map<number, HTMLElement>} Rows are kept, so that what is open in them stays open. */
  #elements = new Map();

  /**
   * @param {Entries} entries
   * @param {string[]} texts
   * @param {{has: (row: number) => boolean, of: (row: number) => HTMLElement}} trees What rows open into.
   */
  constructor(entries, texts, trees) {
    this.#entries = entries;
    this.#texts = texts;
    this.#trees = trees;
    this.#rows = [...entries.columns[0].cells.keys()];
    this.#widths = new Map(entries.columns.map((column) => [column, `${this.#width(column)}ch`]));
  }

  /**
   * Draws the rows that match, and returns how many there are.
   * @param {?Pattern} pattern
   */
  draw(pattern) {
    this.#pattern = pattern;
    this.#sort();
    const named = this.#entries.columns.filter(holdsText);
    const rows = this.#rows.filter((row) => !pattern || named.some(({ cells }) => pattern(this.#texts[cells[row]])));
    byId('titles').replaceChildren(...this.#line((column) => this.#title(column)));
    byId('rows').replaceChildren(...(rows.length > 0 ? [] : [make('p', 'remark', 'No entries.')]));
    appendSome(byId('rows'), rows, (row) => cached(this.#elements, row, () => this.#row(row)));
    this.showTrees();
    return rows.length;
  }

  /** Gives each open row the tree that it should now have. */
  showTrees() {
    for (const [row, element] of this.#elements) this.#showTree(row, element);
  }

  /**
   * @param {number} row
   * @param {HTMLElement} element
   */
  #showTree(row, element) {
    if (!element.hasAttribute('open')) return;
    const tree = this.#trees.of(row);
    if (element.children[1] === tree) return;
    element.children[1]?.remove();
    element.append(tree);
  }

  /** The column that the rows are sorted by. Unless they were ordered by a metric, the heaviest comes first. */
  #order() {
    const { columns, order } = this.#entries;
    const column = columns.find(({ title }) => title === Table.#sorting?.title);
    const [first, descends] = order ?? [0, true];
    return column ? { column, descends: Table.#sorting?.descends } : { column: columns[first], descends };
  }

  #sort() {
    if (this.#sortedFor === Table.#sorting) return;
    this.#sortedFor = Table.#sorting;
    const { column, descends } = this.#order();
    const [{ cells }, sign] = [column, descends ? -1 : 1];
    /** @type {(a: number, b: number) => number} */
    const compare = holdsText(column) ? (a, b) => COLLATOR.compare(this.#texts[a], this.#texts[b]) : (a, b) => a - b;
    const lacks = (/** @type {number} */ row) => Number(cells[row] === null);
    this.#rows.sort((a, b) => lacks(a) - lacks(b) || sign * compare(cells[a], cells[b]) || a - b);
  }

  /**
   * The characters that a column needs, with room for the arrow beside its title.
   * @param {Column} column
   */
  #width({ kind, title, cells, shown }) {
    let longest = '100.00%'.length;
    if (kind === 'count') longest = formatCount(cells.reduce((a, b) => Math.max(a, b), 0)).length;
    const texts = shown ?? (kind === 'detail' ? cells : null);
    if (texts) longest = texts.reduce((most, cell) => Math.max(most, this.#texts[cell].length), 0);
    return Math.max(title.length + 1, Math.min(longest, WIDEST_DETAIL)) + 0.5;
  }

  /**
   * The parts of a line. The details are one part, which goes below the name where room is short.
   * @param {(column: Column) => HTMLElement} render
   */
  #line(render) {
    const [parts, details] = [/** @type {HTMLElement[]} */ ([]), make('span', 'details')];
    for (const column of this.#entries.columns) {
      const cell = render(column);
      cell.style.setProperty('--width', this.#widths.get(column) ?? '');
      if (column.kind === 'detail') details.append(cell);
      else parts.push(cell);
    }
    return details.hasChildNodes() ? [...parts, details] : parts;
  }

  /** @param {Column} column */
  #title(column) {
    const [button, order] = [make('button', column.shown ? 'metric' : column.kind, column.title), this.#order()];
    if (column === order.column) button.dataset.order = order.descends ? 'falling' : 'rising';
    button.addEventListener('click', () => {
      const descends = column === order.column ? !order.descends : !holdsText(column);
      Table.#sorting = { title: column.title, descends };
      this.draw(this.#pattern);
      /** @type {HTMLElement} */ (byId('titles').querySelector('[data-order]')).focus();
    });
    return button;
  }

  /**
   * @param {Column} column
   * @param {number} row
   */
  #cell({ kind, cells, shown }, row) {
    if (shown && kind === 'bar') return make('span', 'metric shares', ...sharesOf(this.#texts[shown[row]]));
    if (shown) return make('span', cells[row] === null ? 'metric lacking' : 'metric', this.#texts[shown[row]]);
    if (kind === 'percent') return gauge(cells[row]);
    if (kind === 'time') return make('span', kind, formatTime(cells[row]));
    if (kind === 'count') return make('span', kind, formatCount(cells[row]));
    const cell = make('span', kind, make('bdi', '', this.#texts[cells[row]]));
    cell.title = this.#texts[cells[row]];
    const mode = this.#entries.modes.at(row)?.trim();
    if (kind === 'name' && mode) cell.dataset.mode = mode;
    return cell;
  }

  /** @param {number} row */
  #row(row) {
    const parts = this.#line((column) => this.#cell(column, row));
    if (!this.#trees.has(row)) return make('div', 'line entry', ...parts);
    const details = make('details', '', make('summary', 'line entry', ...parts));
    details.addEventListener('toggle', () => this.#showTree(row, details));
    return details;
  }
}
