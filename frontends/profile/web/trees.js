// The call tree under a row. A run of frames with no fork opens as one.

import { appendSome, folding, formatCount, gauge, make } from './elements.js';

/** @import { Branch } from './calls.js' */
/** @import { PrintedTree } from './data.js' */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} library
 * @property {?number} percent
 * @property {?number} period
 * @property {boolean} isWhole Whether it has all of its parent's samples.
 * @property {() => Frame[]} below
 */

/** What adding up weights in another order can do to a sum, as a share of it. */
const ROUNDING = 1e-12;

/**
 * @param {Branch[]} branches
 * @param {?number} total What percentages are of, unless it is the parent.
 * @returns {Frame[]}
 */
export function sampledFrames(branches, total, parent = branches.reduce((sum, it) => sum + it.weight, 0)) {
  const whole = total ?? parent;
  return branches.map(({ name, library, weight, below }) => ({
    name,
    library,
    percent: whole > 0 ? (100 * weight) / whole : null,
    period: weight,
    isWhole: branches.length === 1 && weight >= parent * (1 - ROUNDING),
    below: () => sampledFrames(below(), total, weight),
  }));
}

/**
 * @param {PrintedTree} tree
 * @param {string[]} texts
 */
export function printedFrames(tree, texts) {
  /** @type {Frame[][]} */
  const levels = [[]];
  for (const [depth, name, percent, period] of tree.frames) {
    /** @type {Frame[]} */
    const below = [];
    const isWhole = percent === null && period === null;
    levels[depth].push({ name: texts[name], library: '', percent, period, isWhole, below: () => below });
    levels[depth + 1] = below;
  }
  return levels[0];
}

/**
 * @param {HTMLElement} parent
 * @param {Frame[]} first
 */
export function appendFrames(parent, first) {
  const run = [];
  let fork = first;
  for (; fork.length === 1 && fork[0].isWhole; fork = fork[0].below()) run.push(fork[0]);
  appendSome(parent, [...run, ...fork], (frame, position) =>
    position < run.length ? make('div', 'line', make('span', 'percent run'), frameName(frame)) : branchLine(frame),
  );
}

/** @param {Frame} frame */
function branchLine(frame) {
  const [cells, below] = [[frameShare(frame), frameName(frame)], frame.below()];
  return below.length > 0 ? folding(cells, (body) => appendFrames(body, below)) : make('div', 'line', ...cells);
}

/** @param {Frame} frame */
function frameShare({ percent, period }) {
  if (percent !== null) return gauge(percent);
  return make('span', 'count', period === null ? '' : formatCount(period));
}

/** @param {Frame} frame */
function frameName({ name, library }) {
  return make('span', 'name', name, ' ', make('small', '', library));
}
