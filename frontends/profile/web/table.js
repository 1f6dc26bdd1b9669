// The table of entries: sorted by any column, narrowed by a search, and drawn a batch at a time.

import { appendSome, byId, folding, formatCount, gauge, make } from './elements.js';

/** @import { Column } from './data.js' */

const COLLATOR = new Intl.Collator('en', { numeric: true });

/** @param {Column} column */
function holdsText({ kind }) {
  return kind === 'name' || kind === 'detail';
}

export class Table {
  /** @type {?(name: string) => boolean} */
  #matches = null;
  /** @type {Set<number>} Rows stay open when the table is drawn again. */
  #open = new Set();

  /**
   * @param {Column[]} columns
   * @param {string[]} texts
   * @param {(row: number) => ?(body: HTMLElement) => void} treeOf What fills a row, if it opens.
   */
  constructor(columns, texts, treeOf) {
    this.columns = columns;
    this.texts = texts;
    this.treeOf = treeOf;
    this.rows = [...columns[0].cells.keys()];
    this.sortedBy = columns[0];
    this.descends = true;
  }

  /**
   * Returns how many rows there are.
   * @param {?(name: string) => boolean} matches
   */
  draw(matches) {
    this.#matches = matches;
    const named = this.columns.filter(holdsText);
    const rows = this.rows.filter(
      (row) => !matches || named.some(({ cells }) => matches(this.texts[cells[row]])),
    );
    byId('titles').replaceChildren(...this.columns.map((column) => this.#title(column)));
    byId('rows').replaceChildren(...(rows.length > 0 ? [] : [make('p', 'remark', 'No entries.')]));
    appendSome(byId('rows'), rows, (row) => this.#row(row));
    return rows.length;
  }

  /** @param {Column} column */
  #title(column) {
    const button = make('button', column.kind, column.title);
    if (column === this.sortedBy) button.dataset.order = this.descends ? 'falling' : 'rising';
    button.addEventListener('click', () => {
      this.#sort(column);
      this.draw(this.#matches);
      /** @type {HTMLElement} */ (byId('titles').querySelector('[data-order]')).focus();
    });
    return button;
  }

  /** @param {Column} column */
  #sort(column) {
    this.descends = column === this.sortedBy ? !this.descends : !holdsText(column);
    this.sortedBy = column;
    const [{ cells }, sign] = [column, this.descends ? -1 : 1];
    /** @type {(a: number, b: number) => number} */
    const compare = holdsText(column)
      ? (a, b) => COLLATOR.compare(this.texts[a], this.texts[b])
      : (a, b) => a - b;
    this.rows.sort((a, b) => sign * compare(cells[a], cells[b]) || a - b);
  }

  /** @param {number} row */
  #row(row) {
    const cells = this.columns.map(({ kind, cells: { [row]: value } }) => {
      if (kind === 'percent') return gauge(value);
      return make('span', kind, kind === 'count' ? formatCount(value) : this.texts[value]);
    });
    const fill = this.treeOf(row);
    if (!fill) return make('div', 'line', ...cells);
    const details = folding(cells, fill);
    details.open = this.#open.has(row);
    details.addEventListener('toggle', () => this.#open[details.open ? 'add' : 'delete'](row));
    return details;
  }
}
