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
 * @property {?Times} times Only if the samples have them.
 * @property {Colouring[]} colourings
 */

/**
 * The flame graph's colours by one metric.
 * @typedef {object} Colouring
 * @property {string} title
 * @property {boolean} chosen Whether it is shown first.
 * @property {[meaning: string, colour: string][]} legend
 * @property {[name: Text, library: ?Text, colour: Text, value: string][]} functions Those that have a value.
 */

/**
 * When the stacks were sampled, in columns of equal length.
 * @typedef {object} Times
 * @property {string} start The nanoseconds of the recording's clock at the first column. A number could lose digits.
 * @property {number} columnTime The nanoseconds of a column.
 * @property {number} columns
 * @property {Lane[]} lanes
 * @property {number[]} threads By context of the stacks. A thread has the same number in every tab.
 * @property {number[]} stretches Four numbers each: how far down the list its stack is from the one before;
 *   its first column; how many columns; and its weight in each, or 0 if together they weigh the step.
 * @property {?number} step The weight of a stretch that stands for others.
 */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {?number} thread `null` for the sum of all, and -1 for that of those without a lane.
 * @property {?number} tid
 * @property {string[]} levels For running, runnable and waiting: a hex digit for each column, but for the last zeros.
 */

/**
 * @typedef {object} Entries
 * @property {string} name What the entries are grouped by.
 * @property {string[]} notes
 * @property {boolean} hasChildren
 * @property {Column[]} columns
 * @property {?[column: number, descends: boolean]} order What the rows come sorted by, if not by the first column.
 * @property {string} modes By row: perf's `k` for the kernel or `.` for user code, or a space.
 * @property {PrintedTree[]} printed By row, in a printed report.
 */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {?string} key The sort key that it stands for.
 * @property {'percent' | 'count' | 'time' | 'metric' | 'bar' | 'name' | 'detail'} kind The last two hold texts.
 * @property {number[]} cells By row. That of a metric is `null` if it cannot be believed.
 * @property {Text[]} [shown] For a metric or a bar, by row. Its cells are only for sorting.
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
 * @property {[name: Text, library: ?Text, colour: Text, mode: string][]} labels
 * @property {string[]} siteKeys
 * @property {[label: number, cells: ?Text[]][]} sites One that a filter leaves out has no cells.
 * @property {string[]} contextKeys
 * @property {Text[][]} contexts
 * @property {[shared: number, sites: number[], inlined: number, context: number, weight: ?number][]} list
 *   Each starts with so many frames of the one before it.
 * @property {?number} step The weight of a stack that has none, and stands for others.
 * @property {number[]} [weights] In a selection, by stack: what it weighs there.
 */

/** A `Page` or a `Picture`. */
export function readData() {
  return JSON.parse(document.getElementById('data')?.textContent ?? '');
}
