// The page's flame graph. Only boxes that can be seen are made, so zooming in brings out more.

import { byId, formatCount, formatPercent, make } from './elements.js';

/** @import { Branch } from './calls.js' */

const NARROWEST_PIXELS = 1.5;
const NARROWEST_NAMED_PIXELS = 22;
const MOST_BOXES = 6000;
const HINT = 'Click a box to zoom in.';

/** @typedef {{branch: Branch, above: ?Box, depth: number, start: number, width: number}} Box */

export class Flame {
  /** @type {?(name: string) => boolean} */
  #matches = null;

  /**
   * @param {Branch} root
   * @param {number} total
   */
  constructor(root, total) {
    this.total = total;
    /** @type {Box} */
    this.top = { branch: root, above: null, depth: 0, start: 0, width: 1 };
    this.zoomed = this.top;
  }

  /** @param {Box} box */
  zoom(box = this.top) {
    this.zoomed = box;
    this.draw(this.#matches);
    const boxes = byId('flame').querySelectorAll('.box');
    // What was clicked stays in sight, with room for what it calls.
    const { offsetTop } = /** @type {HTMLElement} */ (boxes[Math.max(0, box.depth - 3)]);
    byId('flame').scrollTop = offsetTop;
  }

  /** @param {?(name: string) => boolean} matches */
  draw(matches) {
    this.#matches = matches;
    const pixels = byId('flame').clientWidth;
    const canvas = make('div', matches ? 'searched' : '');
    const boxes = this.#boxes(NARROWEST_PIXELS / pixels);
    for (const box of boxes) canvas.append(this.#element(box, box.width * pixels));
    canvas.style.setProperty('--rows', String(boxes[boxes.length - 1].depth + 1));
    const hint = boxes.length > MOST_BOXES ? `${HINT} Deeper levels appear as you do.` : HINT;
    const showHint = () => byId('pointed').replaceChildren(hint);
    canvas.addEventListener('pointerleave', showHint);
    showHint();
    byId('flame').replaceChildren(canvas);
    byId('unzoom').hidden = this.zoomed.depth === 0;
  }

  /**
   * Level by level: the callers of the zoomed box, the box, and what it calls.
   * @param {number} narrowest
   */
  #boxes(narrowest) {
    /** @type {Box[]} */
    const boxes = [];
    for (let box = this.zoomed.above; box; box = box.above) {
      boxes[box.depth] = { ...box, start: 0, width: 1 };
    }
    const first = boxes.push({ ...this.zoomed, start: 0, width: 1 }) - 1;
    for (let next = first; next < boxes.length && boxes.length - first <= MOST_BOXES; next++) {
      const above = boxes[next];
      let { start } = above;
      for (const branch of above.branch.below()) {
        const width = branch.weight / this.zoomed.branch.weight;
        if (width < narrowest) break;
        boxes.push({ branch, above, depth: above.depth + 1, start, width });
        start += width;
      }
    }
    return boxes;
  }

  /**
   * @param {Box} box
   * @param {number} pixels
   */
  #element(box, pixels) {
    const { name, colour } = box.branch;
    const element = make('div', 'box', pixels < NARROWEST_NAMED_PIXELS ? '' : name);
    element.classList.toggle('caller', box.depth < this.zoomed.depth);
    element.classList.toggle('found', box.depth > 0 && Boolean(this.#matches?.(name)));
    element.style.cssText = `left: ${100 * box.start}%; width: ${100 * box.width}%; --depth: ${box.depth}`;
    element.style.setProperty('--colour', colour);
    element.addEventListener('click', () => this.zoom(box));
    element.addEventListener('pointerenter', () => {
      element.title = this.#describe(box.branch);
      byId('pointed').replaceChildren(element.title);
    });
    return element;
  }

  /** @param {Branch} branch */
  #describe({ name, library, weight }) {
    const amount = `${formatPercent((100 * weight) / this.total)} (${formatCount(weight)})`;
    return `${amount} ${name}${library && ` in ${library}`}`;
  }
}
