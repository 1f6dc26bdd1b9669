// The page's flame graph. Only boxes that can be seen are made, so zooming in brings out more.

import { byId, make } from './elements.js';
import { LEGIBLE_PIXELS, pressInGraph } from './keys.js';
import { abridged } from './names.js';
import { formatCount, formatShare, formatTime } from './pattern.js';

/** @import { Branch, Look } from './calls.js' */
/** @import { Colouring } from './data.js' */

const ROW_PIXELS = 19;
const NARROWEST_PIXELS = 1.5;
const NARROWEST_NAMED_PIXELS = 26;
/** The width of a character of a name, and the room before the first. */
const [CHARACTER_PIXELS, INDENT_PIXELS] = [7, 3];
/** How many of its callers stay in sight above a box that the graph scrolls to. */
const CALLERS_IN_SIGHT = 3;

/** @typedef {{branch: Branch, depth: number, start: number, width: number, element?: HTMLElement}} Box */

export class Flame {
  /** @type {?Map<string, {colour: string, value: string}>} If a metric colours the boxes, by function. */
  static #heat = null;

  /**
   * Colours every graph by a metric from its next drawing on, or by the kinds of code.
   * @param {Colouring | undefined} colouring
   * @param {string[]} texts
   */
  static colourBy(colouring, texts) {
    Flame.#heat = colouring ? new Map() : null;
    for (const [name, library, colour, value] of colouring?.functions ?? []) {
      const key = `${texts[name]}\n${library === null ? '' : texts[library]}`;
      Flame.#heat?.set(key, { colour: texts[colour], value: `, ${colouring?.title} ${value}` });
    }
  }

  #root;
  #total;
  #formatWeight;
  #zoomed;
  #zoomedDepth = 0;
  /** The branch that the keys act on. */
  #current;
  /** @type {?Set<Look>} What a search found. */
  #found = null;
  /** @type {Box[][]} By depth, from left to right. */
  #levels = [];
  #canvas = make('div', '');
  #pixels = 0;
  #scrollTop = 0;

  /**
   * @param {Branch} root
   * @param {number} total
   * @param {boolean} isTime Whether the weights are nanoseconds.
   */
  constructor(root, total, isTime) {
    this.#root = this.#zoomed = this.#current = root;
    this.#total = total;
    this.#formatWeight = isTime ? formatTime : formatCount;
  }

  /** @param {?Set<Look>} found */
  draw(found = this.#found) {
    const frame = byId('flame');
    this.#found = found;
    this.#pixels = frame.clientWidth;
    this.#levels = this.#layOut(NARROWEST_PIXELS / this.#pixels);
    this.#canvas = make('div', found ? 'searched' : '');
    this.#canvas.style.cssText = `--row: ${ROW_PIXELS}px; --rows: ${this.#levels.length}`;
    this.#canvas.addEventListener('pointerleave', () => this.describe());
    frame.replaceChildren(this.#canvas);
    frame.scrollTop = this.#scrollTop;
    byId('unzoom').hidden = this.#zoomed === this.#root;
    this.#select(this.#currentBox());
  }

  /** Makes the boxes that are in sight, or nearly. */
  reveal() {
    const { scrollTop, clientHeight } = byId('flame');
    this.#scrollTop = scrollTop;
    const [from, to] = [scrollTop - clientHeight / 2, scrollTop + 1.5 * clientHeight];
    for (const level of this.#levels.slice(Math.max(0, from / ROW_PIXELS), to / ROW_PIXELS + 1)) {
      for (const box of level) this.#element(box);
    }
  }

  /** @param {Branch} branch */
  zoom(branch = this.#root) {
    this.#show(branch, branch);
  }

  /**
   * Goes to a branch, and zooms in just as far as it takes to read its name.
   * @param {Branch} branch
   */
  goTo(branch) {
    const heaviest = (branch.weight * this.#pixels) / LEGIBLE_PIXELS;
    let zoomed = branch;
    while (zoomed.above && zoomed.above.weight <= heaviest) zoomed = zoomed.above;
    this.#show(zoomed, branch);
  }

  /** Scrolls to the widest box that the search found, if one is drawn and it is out of sight. */
  scrollToFound() {
    const found = this.#levels.flat().filter(({ branch }) => this.#found?.has(branch.look));
    if (found.length === 0) return;
    const { depth } = found.reduce((best, box) => (box.width > best.width ? box : best));
    const frame = byId('flame');
    const top = depth * ROW_PIXELS - frame.scrollTop;
    if (top < 0 || top + ROW_PIXELS > frame.clientHeight) frame.scrollTop = (depth - CALLERS_IN_SIGHT) * ROW_PIXELS;
    this.reveal();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    pressInGraph(event, this.#levels, this.#currentBox(), {
      select: (box) => {
        this.#element(box).scrollIntoView({ block: 'nearest' });
        this.#select(box);
      },
      zoom: ({ branch }) => this.zoom(branch),
    });
  }

  /** Says what the current box is, or how to use the graph if none was chosen. */
  describe() {
    const frame = byId('flame');
    const deeper = frame.scrollHeight > frame.clientHeight ? ` Scroll for all ${this.#levels.length} levels.` : '';
    const hint = `Click a box to zoom, or use the arrow keys and Enter.${deeper}`;
    byId('pointed').replaceChildren(this.#current === this.#root ? hint : this.#description(this.#current));
  }

  /**
   * @param {Branch} zoomed
   * @param {Branch} current
   */
  #show(zoomed, current) {
    [this.#zoomed, this.#current] = [zoomed, current];
    this.#zoomedDepth = callersOf(zoomed).length;
    this.#scrollTop = (callersOf(current).length - CALLERS_IN_SIGHT) * ROW_PIXELS;
    this.draw();
  }

  /** The box of the current branch, or that of the zoomed one if it has become too narrow. */
  #currentBox() {
    const level = this.#levels[callersOf(this.#current).length];
    return level?.find(({ branch }) => branch === this.#current) ?? this.#levels[this.#zoomedDepth][0];
  }

  /** @param {Box} box */
  #select(box) {
    this.#current = box.branch;
    this.#canvas.querySelector('#current')?.removeAttribute('id');
    this.reveal();
    this.#element(box).id = 'current';
    this.describe();
  }

  /**
   * The callers of the zoomed box, the box, and what it calls.
   * @param {number} narrowest
   */
  #layOut(narrowest) {
    /** @type {Box[][]} */
    const levels = [];
    for (const branch of callersOf(this.#zoomed).toReversed()) {
      levels.push([{ branch, depth: levels.length, start: 0, width: 1 }]);
    }
    let level = [{ branch: this.#zoomed, depth: levels.length, start: 0, width: 1 }];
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
      const width = branch.weight / this.#zoomed.weight;
      if (!(width >= narrowest)) break;
      boxes.push({ branch, depth: above.depth + 1, start, width });
      start += width;
    }
    return boxes;
  }

  /**
   * A box's element, which is made the first time.
   * @param {Box} box
   */
  #element(box) {
    if (box.element) return box.element;
    const { branch, depth, start, width } = box;
    const pixels = width * this.#pixels;
    const most = pixels < NARROWEST_NAMED_PIXELS ? 0 : Math.floor((pixels - INDENT_PIXELS) / CHARACTER_PIXELS);
    const element = make('div', 'box', abridged(branch.look.name, most));
    element.classList.toggle('caller', depth < this.#zoomedDepth);
    element.classList.toggle('found', this.#found?.has(branch.look) ?? false);
    element.style.cssText = `left: ${100 * start}%; width: ${100 * width}%; --depth: ${depth}`;
    const heat = Flame.#heat?.get(`${branch.look.name}\n${branch.look.library}`);
    if (heat || !Flame.#heat) element.style.setProperty('--colour', heat?.colour ?? branch.look.colour);
    element.addEventListener('click', () => this.zoom(branch));
    element.addEventListener('pointermove', () => {
      element.title = this.#description(branch);
      byId('pointed').replaceChildren(element.title);
    });
    box.element = this.#canvas.appendChild(element);
    return element;
  }

  /** @param {Branch} branch */
  #description({ look: { name, library }, weight }) {
    const amount = `${this.#formatWeight(weight)}${Flame.#heat?.get(`${name}\n${library}`)?.value ?? ''}`;
    return `${formatShare(weight, this.#total)} (${amount}) ${name}${library && ` in ${library}`}`;
  }
}

/**
 * The branches above one, the nearest first.
 * @param {Branch} branch
 */
function callersOf(branch) {
  const callers = [];
  for (let caller = branch.above; caller; caller = caller.above) callers.push(caller);
  return callers;
}
