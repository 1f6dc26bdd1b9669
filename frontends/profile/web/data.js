// The data in a page, as `src/write/page` writes it. A `Text` is a position in `Page.texts`.

/** @typedef {number} Text */

/**
 * @typedef {object} Page
 * @property {string[]} texts
 * @property {Tab[]} events
 * @property {[meaning: string, colour: string][]} legend
 * @property {boolean} showsCallers How the trees run at first.
 * @property {boolean} ofParent What their percentages are of at first.
 */

/**
 * @typedef {object} Tab
 * @property {string} name
 * @property {string[]} facts
 * @property {string[]} notes
 * @property {?number} total The period that percentages are of.
 * @property {boolean} hasChildren
 * @property {boolean} hasTrees Whether the stacks have callers.
 * @property {{columns: Column[], printed: PrintedTree[]}} table
 * @property {?Stacks} stacks A printed report has none.
 */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {'percent' | 'count' | 'name' | 'detail'} kind The cells of the last two are texts.
 * @property {number[]} cells By row.
 */

/**
 * @typedef {object} PrintedTree
 * @property {[depth: number, name: Text, percent: ?number, period: ?number][]} frames
 * @property {boolean} skipped
 */

/**
 * @typedef {object} Stacks
 * @property {[name: Text, library: ?Text, colour: Text][]} labels
 * @property {[label: number, row: ?number][]} sites
 * @property {[shared: number, sites: number[], inlined: number, weight: ?number][]} list
 *   Each starts with so many frames of the one before it.
 * @property {?number} step The weight of a stack that has none, and stands for others.
 */

/** @returns {Page} */
export function readPage() {
  return JSON.parse(document.getElementById('data')?.textContent ?? '');
}
