// Zoom and search for the SVG, which is complete without them. `src/profile/flame/svg.rs` writes it.

import { Calls } from './calls.js';
import { readData } from './data.js';
import { LEGIBLE_PIXELS, bindSearch, pressInGraph, spans } from './keys.js';
import { abridged } from './names.js';
import { MatchCursor, formatShare, patternOf } from './pattern.js';

/** @import { Picture, Stacks } from './data.js' */
/** @import { Pattern } from './pattern.js' */

const SVG = 'http://www.w3.org/2000/svg';
const HINT = 'click or Enter to zoom, Escape to go back';
/** The height of a box, and how far its text's baseline is below its top. */
const [BOX_HEIGHT, BASELINE] = [17, 12];

const picture = /** @type {SVGSVGElement} */ (document.querySelector('svg'));
const [margin, span, advance, padding] = ['margin', 'span', 'advance', 'padding'].map((name) =>
  Number(picture.dataset[name]),
);

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function add(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * A text, shortened to what fits in so many pixels. It is empty if too little would be left.
 * @param {string} text
 * @param {number} room
 */
function fitted(text, room) {
  const most = Math.floor(room / advance);
  return most < Math.min(4, text.length) ? '' : abridged(text, most);
}

/**
 * A box. Its title is `NAME (DETAILS)`, and a second line has its library.
 * @param {SVGGElement} group
 */
function readBox(group) {
  const [depth, start, width] = (group.dataset.box ?? '').split(' ').map(Number);
  const [title, ...library] = (group.children[0].textContent ?? '').split('\n');
  const name = title.slice(0, title.lastIndexOf(' ('));
  return { group, rect: group.children[1], depth, start, width, title, name, words: [name, ...library] };
}

/** @typedef {ReturnType<typeof readBox>} Block */

/**
 * @param {Block} inner
 * @param {Block} outer
 */
function isWithin(inner, outer) {
  return inner.depth >= outer.depth && spans(outer, inner);
}

/**
 * @param {Block} box
 * @param {number} start
 * @param {number} width
 */
function place({ group, rect, name }, start, width) {
  const [x, room] = [margin + start * span, width * span];
  rect.setAttribute('x', String(x));
  rect.setAttribute('width', String(room - Math.min(room / 4, 1)));
  group.children[2]?.remove();
  const label = fitted(name, room - 2 * padding);
  if (label) add(group, 'text', { x: x + padding, y: Number(rect.getAttribute('y')) + BASELINE }).append(label);
}

/** The title of the box that a key or a search went to. */
const pointed = add(picture, 'g', { id: 'pointed', 'aria-live': 'polite' });

/** The flame graph of one profile. */
class Panel {
  #stacks;
  #total;
  #texts;
  /** Each comes before those below it. */
  #boxes;
  #current;
  /** @type {Block[][]} By depth: the boxes that the zoom leaves. */
  #levels = [];
  /** @type {Calls | undefined} Made for the first search. */
  #calls;

  /**
   * @param {SVGGElement} element
   * @param {[Stacks, number]} data
   * @param {string[]} texts
   */
  constructor(element, [stacks, total], texts) {
    this.#stacks = stacks;
    this.#total = total;
    this.#texts = texts;
    this.#boxes = [...element.querySelectorAll('g')].map(readBox);
    this.#current = this.#boxes[0];
    this.#current.group.classList.add('current');
    this.#setLevels(this.#boxes);
    for (const box of this.#boxes) box.group.addEventListener('click', () => this.zoom(box));
    const actions = { select: this.#point.bind(this), zoom: this.zoom.bind(this) };
    element.tabIndex = 0;
    element.addEventListener('keydown', (event) => pressInGraph(event, this.#levels, this.#current, actions));
    element.addEventListener('blur', () => pointed.replaceChildren());
  }

  /** @param {Block} chosen */
  zoom(chosen = this.#boxes[0]) {
    const shown = [];
    for (const box of this.#boxes) {
      const isBelow = isWithin(box, chosen);
      const isCaller = !isBelow && isWithin(chosen, box);
      box.group.style.display = isBelow || isCaller ? '' : 'none';
      box.group.classList.toggle('caller', isCaller);
      if (isCaller) place(box, 0, 1);
      if (isBelow) place(box, (box.start - chosen.start) / chosen.width, box.width / chosen.width);
      if (isBelow || isCaller) shown.push(box);
    }
    this.#setLevels(shown);
    this.#select(chosen);
  }

  /**
   * Goes to a box, and zooms in just as far as it takes to read its name.
   * @param {Block} box
   */
  goTo(box) {
    const widest = (box.width * span) / LEGIBLE_PIXELS;
    this.zoom(this.#boxes.find((outer) => isWithin(box, outer) && outer.width <= widest));
    this.#point(box);
  }

  /**
   * Marks the boxes that match, and returns the outermost of them.
   * @param {?Pattern} pattern
   */
  mark(pattern) {
    /** @type {Block[]} */
    const outermost = [];
    for (const box of this.#boxes) {
      const isFound = box.group.classList.toggle('found', pattern !== null && box.depth > 0 && box.words.some(pattern));
      const last = outermost.at(-1);
      if (isFound && !(last && isWithin(box, last))) outermost.push(box);
    }
    return outermost;
  }

  /**
   * The share of the total that has a match on its stack, in boxes that are drawn or not.
   * @param {Pattern} pattern
   */
  share(pattern) {
    this.#calls ??= new Calls(this.#stacks, this.#texts, []);
    return `${this.#stacks.step ? 'about ' : ''}${formatShare(this.#calls.search(pattern).weight, this.#total)}`;
  }

  /** @param {Block[]} boxes */
  #setLevels(boxes) {
    this.#levels = [];
    for (const box of boxes) (this.#levels[box.depth] ??= []).push(box);
  }

  /** @param {Block} box */
  #select(box) {
    this.#current.group.classList.remove('current');
    this.#current = box;
    box.group.classList.add('current');
    pointed.replaceChildren();
  }

  /**
   * Selects a box, and shows its title under it.
   * @param {Block} box
   */
  #point(box) {
    this.#select(box);
    const title = fitted(box.title, span - 2 * padding);
    const width = title.length * advance + 2 * padding;
    const x = Math.min(Number(box.rect.getAttribute('x')), margin + span - width);
    const y = Number(box.rect.getAttribute('y')) + BOX_HEIGHT + 1;
    add(pointed, 'rect', { class: 'paper', fill: '#fff', x, y, width, height: BOX_HEIGHT });
    add(pointed, 'text', { class: 'ink', x: x + padding, y: y + BASELINE }).append(title);
    for (const element of [pointed, box.rect]) element.scrollIntoView({ block: 'nearest' });
  }
}

/** @type {Picture} */
const data = readData();
const panels = [.../** @type {NodeListOf<SVGGElement>} */ (picture.querySelectorAll('.panel'))].map(
  (element, at) => new Panel(element, data.panels[at], data.texts),
);

const right = margin + span;
const message = add(picture, 'text', { class: 'ink', id: 'found', x: right, y: 50, 'text-anchor': 'end' });
const field = /** @type {HTMLInputElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'input'));
field.placeholder = 'Search for text or /regex/';
const frame = add(picture, 'foreignObject', { x: right - 220, y: 10, width: 220, height: 22 });
frame.append(field);
// Tab goes to the search first, as it is above the graphs.
picture.querySelector('.panel')?.before(frame);

/** @type {{panel: Panel, box: Block}[]} By panel, the widest first. */
let matches = [];
let cursor = new MatchCursor(0);
let shares = '';

function showResult() {
  message.textContent = shares ? `${shares} \u00b7 ${cursor}` : HINT;
}

function search() {
  const pattern = patternOf(field.value);
  const widestFirst = panels.map((panel) => panel.mark(pattern).toSorted((a, b) => b.width - a.width));
  matches = widestFirst.flatMap((boxes, at) => boxes.map((box) => ({ panel: panels[at], box })));
  cursor = new MatchCursor(matches.length);
  const [after, before] = pattern ? panels.map((panel) => panel.share(pattern)) : [];
  shares = after ? `on the stack in ${before ? `${after} after, ${before} before` : after}` : '';
  picture.classList.toggle('searched', pattern !== null);
  pointed.replaceChildren();
  showResult();
}

/** @param {1 | -1} direction */
function step(direction) {
  const position = cursor.step(direction);
  if (position !== null) matches[position].panel.goTo(matches[position].box);
  showResult();
}

bindSearch(field, { search, step, zoomOut: () => panels.forEach((panel) => panel.zoom()) });
showResult();
picture.classList.add('live');
