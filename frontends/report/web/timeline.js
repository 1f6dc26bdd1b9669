// The lanes of the threads over time, in which a range and some threads can be selected.

import { byId, make } from './elements.js';
import { formatSeconds } from './selection.js';

/** @import { Lane, Times } from './data.js' */
/** @import { Selection } from './selection.js' */

/** The states, from the foot of a lane up. Their colours read on a light page and on a dark one. */
export const STATES = [
  ['running', '#f08a3c'],
  ['runnable', '#c556d6'],
  ['waiting', '#8ba3bd73'],
];
/** The level of a state that fills its column. */
const FULL = 15;
/** How far the pointer must move for a click to become a drag. */
const DRAG_PIXELS = 4;
const TICK_PIXELS = 110;
const HINT = 'Drag over a range or click a thread, or use the arrow keys with Shift, and Enter.';

export class Timeline {
  #times;
  #isTime;
  #selection;
  #changed;
  #ruler = make('span', 'ruler');
  #rows;
  /** The column boundary and the lane that the keys act on. */
  #edge = 0;
  #lane = 0;
  /** @type {?number} The end of the range that stays while the other is moved. */
  #anchor = null;

  /**
   * @param {Times} times
   * @param {boolean} isTime Only a time tells what a thread was doing.
   * @param {Selection} selection It is shared by the tabs, and is changed in place.
   * @param {() => void} changed
   */
  constructor(times, isTime, selection, changed) {
    this.#times = times;
    this.#isTime = isTime;
    this.#selection = selection;
    this.#changed = changed;
    this.#rows = times.lanes.map((lane, at) => this.#row(lane, at));
  }

  show() {
    byId('lanes').replaceChildren(make('div', 'lane', make('span', 'thread'), this.#ruler), ...this.#rows);
    [this.#anchor, this.#edge] = this.#selection.range ?? [null, this.#edge];
    byId('states').hidden = !this.#isTime;
    this.drawRuler();
    this.#mark();
    this.describe();
  }

  drawRuler() {
    const { columns } = this.#times;
    const least = (columns * TICK_PIXELS) / this.#ruler.clientWidth;
    const step = [10, 20, 50, 100, 200].find((it) => it >= least) ?? columns;
    this.#ruler.replaceChildren();
    for (let edge = 0; edge + least / 2 < columns; edge += step) {
      this.#ruler.appendChild(make('span', '', formatSeconds(this.#times, edge))).style.left = this.#share(edge);
    }
  }

  /** Says where the keys' cursor is, or how to use the timeline. */
  describe() {
    const hasMoved = this.#edge > 0 || this.#lane > 0;
    const isInUse = hasMoved && byId('lanes').matches(':focus-visible');
    byId('moment').replaceChildren(isInUse ? this.#moment(this.#lane, this.#edge) : HINT);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { columns } = this.#times;
    const stride = Math.ceil(columns / 20);
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -stride, PageDown: stride, Home: -columns, End: columns };
    const step = new Map(Object.entries(steps)).get(event.key);
    if (step) {
      this.#anchor = event.shiftKey ? (this.#anchor ?? this.#edge) : null;
      this.#edge = clamp(this.#edge + step, columns);
      if (this.#anchor !== null) {
        this.#selectRange(this.#anchor);
        this.#changed();
      }
    } else if (event.key === 'ArrowUp' || event.key === 'ArrowDown') {
      this.#lane = clamp(this.#lane + (event.key === 'ArrowUp' ? -1 : 1), this.#rows.length - 1);
      this.#rows[this.#lane].scrollIntoView({ block: 'nearest' });
    } else if (event.key === 'Enter' || event.key === ' ') {
      this.#selectThread(event.shiftKey || event.key === ' ');
    } else if (event.key === 'Escape' && (this.#selection.range || this.#selection.threads.size > 0)) {
      this.clear();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    this.#mark();
    this.describe();
  }

  clear() {
    this.#selection.range = this.#anchor = null;
    this.#selection.threads.clear();
    this.#mark();
    this.#changed();
  }

  /** @param {number} anchor */
  #selectRange(anchor) {
    const [from, to] = [Math.min(anchor, this.#edge), Math.max(anchor, this.#edge)];
    this.#selection.range = from < to ? [from, to] : null;
  }

  /**
   * Selects the current lane's thread, or drops it if it is selected already.
   * @param {boolean} keepsOthers
   */
  #selectThread(keepsOthers) {
    const [{ threads }, lane] = [this.#selection, this.#times.lanes[this.#lane]];
    if (lane.thread === null) {
      threads.clear();
    } else if (threads.has(lane.thread) && (keepsOthers || threads.size === 1)) {
      threads.delete(lane.thread);
    } else {
      if (!keepsOthers) threads.clear();
      threads.set(lane.thread, lane);
    }
    this.#changed();
  }

  /** Shows the selection and the cursor. */
  #mark() {
    const { range, threads } = this.#selection;
    const [from, to] = range ?? [0, this.#times.columns];
    for (const [name, edge] of Object.entries({ from, to, cursor: this.#edge })) {
      byId('lanes').style.setProperty(`--${name}`, this.#share(edge));
    }
    this.#times.lanes.forEach(({ thread }, at) => {
      const { classList } = this.#rows[at];
      classList.toggle('current', at === this.#lane);
      classList.toggle('chosen', thread !== null && threads.has(thread));
      classList.toggle('passed', thread !== null && threads.size > 0 && !threads.has(thread));
    });
  }

  /** @param {number} edge */
  #share(edge) {
    return `${(100 * edge) / this.#times.columns}%`;
  }

  /**
   * What a lane has in the column that starts at an edge.
   * @param {number} at
   * @param {number} edge
   */
  #moment(at, edge) {
    const { name, levels } = this.#times.lanes[at];
    const column = Math.min(edge, this.#times.columns - 1);
    const states = STATES.filter((_, state) => levelOf(levels[state], column) > 0).map(([meaning]) => meaning);
    const activity = states.length === 0 ? 'no samples' : this.#isTime ? states.join(', ') : 'sampled';
    return [formatSeconds(this.#times, edge), name, activity].join(' \u00b7 ');
  }

  /**
   * @param {Lane} lane
   * @param {number} at
   */
  #row(lane, at) {
    const [name, track] = [make('span', 'thread', lane.name), make('span', 'track', this.#picture(lane))];
    name.title = lane.name;
    /** @param {MouseEvent} event */
    const choose = (event) => {
      this.#lane = at;
      this.#selectThread(event.shiftKey || event.ctrlKey || event.metaKey);
      this.#mark();
    };
    /** @param {MouseEvent} event */
    const edgeAt = ({ clientX }) => {
      const { left, width } = track.getBoundingClientRect();
      return clamp(((clientX - left) / width) * this.#times.columns, this.#times.columns);
    };
    /** @type {?{x: number, edge: number, isDrag: boolean}} */
    let held = null;
    name.addEventListener('click', choose);
    track.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      held = { x: event.clientX, edge: Math.round(edgeAt(event)), isDrag: false };
      track.setPointerCapture(event.pointerId);
    });
    track.addEventListener('pointermove', (event) => {
      byId('moment').replaceChildren(this.#moment(at, Math.floor(edgeAt(event))));
      if (!held || !(held.isDrag ||= Math.abs(event.clientX - held.x) >= DRAG_PIXELS)) return;
      [this.#anchor, this.#edge] = [held.edge, Math.round(edgeAt(event))];
      this.#selectRange(held.edge);
      this.#mark();
    });
    track.addEventListener('pointerup', (event) => held && !held.isDrag && choose(event));
    track.addEventListener('lostpointercapture', () => {
      if (held?.isDrag) this.#changed();
      held = null;
    });
    track.addEventListener('pointerleave', () => this.describe());
    return make('div', 'lane', name, track);
  }

  /**
   * A pixel for each column and level, which the style sheet stretches.
   * @param {Lane} lane
   */
  #picture({ levels }) {
    const canvas = Object.assign(make('canvas', ''), { width: this.#times.columns, height: FULL });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    const tops = new Int8Array(canvas.width).fill(FULL);
    levels.forEach((digits, state) => {
      pen.fillStyle = STATES[state][1];
      for (let column = 0; column < digits.length; column++) {
        const level = levelOf(digits, column);
        if (level > 0) pen.fillRect(column, (tops[column] -= level), 1, level);
      }
    });
    return canvas;
  }
}

/**
 * @param {string} digits
 * @param {number} column
 */
function levelOf(digits, column) {
  return parseInt(digits[column] ?? '0', 16);
}

/**
 * @param {number} value
 * @param {number} most
 */
function clamp(value, most) {
  return Math.max(0, Math.min(value, most));
}
