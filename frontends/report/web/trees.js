// The call tree under a row. A run of frames with no fork opens as one.

import { appendSome, gauge, make } from './elements.js';
import { formatCount } from './pattern.js';

/** @import { Branch } from './calls.js' */
/** @import { PrintedTree } from './data.js' */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} library
 * @property {() => Node[]} share
 * @property {boolean} isWhole Whether it has all of its parent's samples.
 * @property {() => Frame[]} below
 */

/** What adding up weights in another order can do to a sum, as a share of it. */
const ROUNDING = 1e-12;

/**
 * @param {Branch[]} branches
 * @param {number} total
 * @returns {Frame[]}
 */
export function sampledFrames(branches, total, parent = branches.reduce((sum, it) => sum + it.weight, 0)) {
  return branches.map(({ look, weight, below }) => ({
    name: look.name,
    library: look.library,
    // The style sheet shows one of the two, so that choosing the other rebuilds nothing.
    share: () => [shareOf('of-total', weight, total), shareOf('of-parent', weight, parent)],
    isWhole: branches.length === 1 && weight >= parent * (1 - ROUNDING),
    below: () => sampledFrames(below(), total, weight),
  }));
}

/**
 * @param {string} className
 * @param {number} weight
 * @param {number} whole
 */
function shareOf(className, weight, whole) {
  const element = amount(whole > 0 ? (100 * weight) / whole : null, weight);
  element.classList.add(className);
  return element;
}

/**
 * A percentage, or else a period.
 * @param {?number} percent
 * @param {?number} period
 */
function amount(percent, period) {
  if (percent !== null) return gauge(percent);
  return make('span', 'count', period === null ? '' : formatCount(period));
}

/**
 * @param {PrintedTree} tree
 * @param {string[]} texts
 */
export function printedFrames(tree, texts) {
  /** @type {Frame[][]} */
  const levels = [[]];
  for (const [depth, name, percent, period, hit] of tree.frames) {
    const below = hit === null ? [] : [printedFrame('[hit in function]', hit, null, [])];
    levels[depth].push(printedFrame(texts[name], percent, period, below));
    levels[depth + 1] = below;
  }
  return levels[0];
}

/**
 * @param {string} name
 * @param {?number} percent
 * @param {?number} period
 * @param {Frame[]} below
 * @returns {Frame}
 */
function printedFrame(name, percent, period, below) {
  const isWhole = percent === null && period === null;
  return { name, library: '', share: () => [amount(percent, period)], isWhole, below: () => below };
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

/**
 * A frame's line. What is under it is built when it first opens.
 * @param {Frame} frame
 */
function branchLine(frame) {
  const [cells, below] = [[...frame.share(), frameName(frame)], frame.below()];
  if (below.length === 0) return make('div', 'line', ...cells);
  const details = make('details', '', make('summary', 'line', ...cells));
  const build = () => appendFrames(details.appendChild(make('div', 'below')), below);
  details.addEventListener('toggle', build, { once: true });
  return details;
}

/** @param {Frame} frame */
function frameName({ name, library }) {
  const element = make('span', 'name', name, ' ', make('small', '', library.slice(library.lastIndexOf('/') + 1)));
  element.title = library ? `${name}\n${library}` : name;
  return element;
}
