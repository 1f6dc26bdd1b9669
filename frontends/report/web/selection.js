// A range of time and some threads, and what is left of a tab when only their samples count.

import { formatCount, formatShare, formatTime } from './pattern.js';

/** @import { Totals } from './calls.js' */
/** @import { Column, Entries, Lane, Stacks, Tab, Times } from './data.js' */

/**
 * @typedef {object} Selection
 * @property {?[from: number, to: number]} range Boundaries between columns. All the tabs have the same.
 * @property {Map<number, Lane>} threads With none, every thread counts.
 */

/** The thread of the lane that stands for all that have no lane of their own. */
const OTHER_THREADS = -1;

/**
 * The time of a boundary between columns, to the last digit.
 * @param {Times} times
 * @param {number} edge
 */
export function formatSeconds({ columnTime }, edge) {
  return `${((edge * columnTime) / 1e9).toFixed(9).replace(/\.?0+$/, '')}s`;
}

/**
 * A range as `--time` takes it, with both ends included. By the recording's clock it holds even if the page
 * is of a part of the recording.
 * @param {Times} times
 * @param {[from: number, to: number]} range
 */
function onClock({ start, columnTime }, range) {
  const ends = range.map((edge, isEnd) => BigInt(start) + BigInt(edge) * BigInt(columnTime) - BigInt(isEnd));
  return ends.map((it) => `${it}`.padStart(10, '0').replace(/\d{9}$/, '.$&').replace(/\.?0*$/, '')).join();
}

/**
 * The tab with the weights that its stacks have in the selection. It is the same tab if nothing is selected.
 * @param {Tab} tab
 * @param {Selection} selection
 * @returns {Tab}
 */
export function narrowedTab(tab, { range, threads }) {
  const { stacks, times } = tab;
  if (!stacks || !times || (!range && threads.size === 0)) return tab;
  const withLanes = new Set(times.lanes.map(({ thread }) => thread));
  const isWanted = times.threads.map(
    (thread) => threads.size === 0 || threads.has(thread) || (threads.has(OTHER_THREADS) && !withLanes.has(thread)),
  );
  const all = range ? weightsIn(range, stacks, times) : stacks.list.map((stack) => stack[4] ?? stacks.step ?? 0);
  const weights = all.map((weight, at) => (isWanted[stacks.list[at][3]] ? weight : 0));
  const step = Math.max(stacks.step ?? 0, (range && times.step) ?? 0) || null;
  return { ...tab, total: weights.reduce((sum, it) => sum + it, 0), stacks: { ...stacks, weights, step } };
}

/**
 * By stack.
 * @param {[from: number, to: number]} range
 * @param {Stacks} stacks
 * @param {Times} times
 */
function weightsIn([from, to], { list }, { stretches, step }) {
  const weights = list.map(() => 0);
  for (let [at, stack] = [0, 0]; at < stretches.length; at += 4) {
    const [first, columns, weight] = [stretches[at + 1], stretches[at + 2], stretches[at + 3]];
    const inside = Math.min(to, first + columns) - Math.max(from, first);
    stack += stretches[at];
    if (inside > 0) weights[stack] += inside * (weight || (step ?? 0) / columns);
  }
  return weights;
}

/**
 * A table with the same keys and other rows. Stacks have neither counts of samples nor metrics, so those are left out.
 * @param {Entries} entries
 * @param {Totals[]} totals
 * @param {number} total
 * @returns {Entries}
 */
export function narrowedEntries(entries, totals, total) {
  const { hasChildren } = entries;
  const rows = totals.filter(({ self }) => hasChildren || self > 0);
  rows.sort((a, b) => (hasChildren ? b.children - a.children || a.self - b.self : b.self - a.self));
  /** @type {(column: Column, row: Totals) => number} */
  const cell = ({ key, kind, title }, { cells, self, children }) => {
    if (key) return cells.get(key) ?? 0;
    const weight = title === 'Children' ? children : self;
    return kind === 'percent' ? (100 * weight) / total : Math.round(weight);
  };
  const columns = entries.columns.filter(({ title, shown }) => title !== 'Samples' && !shown);
  const hadMetrics = entries.columns.some(({ shown }) => shown);
  return {
    ...entries,
    notes: hadMetrics ? ['A selection has no metrics. With its flags, report gives them.'] : [],
    order: null,
    columns: columns.map((column) => Object.assign({}, column, { cells: rows.map((row) => cell(column, row)) })),
    modes: entries.modes && rows.map(({ mode }) => mode).join(''),
  };
}

/**
 * What is selected, how much it weighs and whether the values are estimates; and the flags that select it.
 * @param {Tab} tab
 * @param {Tab} narrowed
 * @param {Selection} selection
 */
export function describeSelection({ times, total, isTime }, narrowed, { range, threads }) {
  const lanes = [...threads.values()];
  const edges = range && times ? range.map((edge) => formatSeconds(times, edge)) : [];
  const names = lanes.length > 3 ? `${lanes.length} lanes` : lanes.map(({ name }) => name).join(', ');
  const what = [edges.join(' to '), names].filter(Boolean).join(' of ');
  const format = (/** @type {number} */ weight) => (isTime ? formatTime(weight) : formatCount(Math.round(weight)));
  const [weight, step] = [narrowed.total ?? 0, narrowed.stacks?.step];
  const share = `${format(weight)}, ${formatShare(weight, total ?? 0)} of the whole`;
  const flags = range && times ? [`--time ${onClock(times, range)}`] : [];
  if (lanes.length > 0 && lanes.every(({ tid }) => tid !== null)) flags.push(`--tid ${lanes.map(({ tid }) => tid)}`);
  const exact = weight > 0 ? `${share}. Percentages are of that.` : 'no samples.';
  const estimate = `about ${share}. Percentages are of that. All values are estimates, in steps of`;
  return [`${what}: ${step ? `${estimate} ${format(step)}.` : exact}`, flags.join(' ')];
}
