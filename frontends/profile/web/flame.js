// The page's flame graph. Only boxes that can be seen are made, so zooming in brings out more.

import { byId, formatCount, formatPercent, make } from './elements.js';

/** @import { Branch } from './calls.js' */

const ROW_PIXELS = 19;
const NARROWEST_PIXELS = 1.5;
const NARROWEST_NAMED_PIXELS = 26;

/** @typedef {{branch: Branch, above: ?Box, depth: number, start: number, width: number}} Box */

export class Flame {
  /** @type {?(name: string) => boolean} */
  #matches = null;
  /** @type {Box[][]} By depth: the boxes that have not yet been scrolled to. */
  #unmade = [];
  #canvas = make('div', '');
  #pixels = 0;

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
    // What was clicked stays in sight, with room for what it calls.
    byId('flame').scrollTop = (box.depth - 3) * ROW_PIXELS;
    this.draw(this.#matches);
  }

  /** @param {?(name: string) => boolean} matches */
  draw(matches) {
    const frame = byId('flame');
    this.#matches = matches;
    this.#pixels = frame.clientWidth;
    this.#unmade = this.#levels(NARROWEST_PIXELS / this.#pixels);
    this.#canvas = make('div', matches ? 'searched' : '');
    this.#canvas.style.cssText = `--row: ${ROW_PIXELS}px; --rows: ${this.#unmade.length}`;
    frame.replaceChildren(this.#canvas);
    this.reveal();

    const deeper = frame.scrollHeight > frame.clientHeight ? ` Scroll for all ${this.#unmade.length} levels.` : '';
    const showHint = () => byId('pointed').replaceChildren(`Click a box to zoom.${deeper}`);
    this.#canvas.addEventListener('pointerleave', showHint);
    showHint();
    byId('unzoom').hidden = this.zoomed.depth === 0;
  }

  /** Makes the boxes that are in sight, or nearly. */
  reveal() {
    const { scrollTop, clientHeight } = byId('flame');
    const [from, to] = [scrollTop - clientHeight / 2, scrollTop + 1.5 * clientHeight];
    for (const level of this.#unmade.slice(Math.max(0, from / ROW_PIXELS), to / ROW_PIXELS + 1)) {
      this.#canvas.append(...level.splice(0).map((box) => this.#element(box)));
    }
  }

  /**
   * The callers of the zoomed box, the box, and what it calls.
   * @param {number} narrowest
   */
  #levels(narrowest) {
    /** @type {Box[][]} */
    const levels = [];
    for (let box = this.zoomed.above; box; box = box.above) {
      levels[box.depth] = [{ ...box, start: 0, width: 1 }];
    }
    let level = [{ ...this.zoomed, start: 0, width: 1 }];
    for (; level.length > 0; level = level.flatMap((box) => this.#below(box, narrowest))) {
      levels.push(level);
    }
    return levels;
  }

  /**
   * @param {Box} above
   * @param {number} narrowest
   */
  #below(above, narrowest) {
    const boxes = [];
    let { start } = above;
    for (const branch of above.branch.below()) {
      const width = branch.weight / this.zoomed.branch.weight;
      if (width < narrowest) break;
      boxes.push({ branch, above, depth: above.depth + 1, start, width });
      start += width;
    }
    return boxes;
  }

  /** @param {Box} box */
  #element(box) {
    const { name, colour } = box.branch;
    const element = make('div', 'box', box.width * this.#pixels < NARROWEST_NAMED_PIXELS ? '' : name);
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
