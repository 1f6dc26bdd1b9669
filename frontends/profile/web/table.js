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
    const counts = columns.filter(({ kind }) => kind === 'count').flatMap(({ cells }) => cells);
    this.digits = formatCount(counts.reduce((a, b) => Math.max(a, b), 0)).length + 1;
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
    byId('table').style.setProperty('--digits', `${this.digits}ch`);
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

  /**
   * @param {Column} column
   * @param {number} row
   */
  #cell({ kind, cells }, row) {
    if (kind === 'percent') return gauge(cells[row]);
    if (kind === 'count') return make('span', kind, formatCount(cells[row]));
    const cell = make('span', kind, make('bdi', '', this.texts[cells[row]]));
    cell.title = this.texts[cells[row]];
    return cell;
  }

  /** @param {number} row */
  #row(row) {
    const cells = this.columns.map((column) => this.#cell(column, row));
    const fill = this.treeOf(row);
    if (!fill) return make('div', 'line', ...cells);
    const details = folding(cells, fill);
    details.open = this.#open.has(row);
    details.addEventListener('toggle', () => this.#open[details.open ? 'add' : 'delete'](row));
    return details;
  }
}
