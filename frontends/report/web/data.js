// The data in a page or an SVG, as `src/write` writes it. A `Text` is a position in `texts`.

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
 * @typedef {object} Picture
 * @property {string[]} texts
 * @property {[stacks: Stacks, total: number][]} panels
 */

/**
 * @typedef {object} Tab
 * @property {string} name
 * @property {string[]} facts
 * @property {string[]} notes
 * @property {?number} total The period that percentages are of.
 * @property {boolean} isTime Whether periods are nanoseconds.
 * @property {boolean} hasTrees Whether the stacks have callers.
 * @property {Entries[]} tables One for each grouping, starting with the one to show first.
 * @property {?Stacks} stacks A printed report has none.
 */

/**
 * @typedef {object} Entries
 * @property {string} name What the entries are grouped by.
 * @property {string[]} notes
 * @property {boolean} hasChildren
 * @property {Column[]} columns
 * @property {string} modes By row: perf's `k` for the kernel or `.` for user code, or a space.
 * @property {PrintedTree[]} printed By row, in a printed report.
 */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {?string} key The sort key that it stands for.
 * @property {'percent' | 'count' | 'time' | 'name' | 'detail'} kind The cells of the last two are texts.
 * @property {number[]} cells By row.
 */

/**
 * @typedef {object} PrintedTree
 * @property {[depth: number, name: Text, percent: ?number, period: ?number, hit: ?number][]} frames
 *   `hit` is the percentage that simpleperf prints as `[hit in function]`.
 * @property {boolean} skipped
 */

/**
 * A frame counts for a row if its site and its stack's context have all of the row's cells.
 * @typedef {object} Stacks
 * @property {[name: Text, library: ?Text, colour: Text][]} labels
 * @property {string[]} siteKeys
 * @property {[label: number, cells: ?Text[]][]} sites One that a filter leaves out has no cells.
 * @property {string[]} contextKeys
 * @property {Text[][]} contexts
 * @property {[shared: number, sites: number[], inlined: number, context: number, weight: ?number][]} list
 *   Each starts with so many frames of the one before it.
 * @property {?number} step The weight of a stack that has none, and stands for others.
 */

/** A `Page` or a `Picture`. */
export function readData() {
  return JSON.parse(document.getElementById('data')?.textContent ?? '');
}
