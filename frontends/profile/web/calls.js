// An event's stacks as one tree of numbered calls, and the branches that are worked out from it.

/** @import { Stacks } from './data.js' */

/**
 * A frame of a tree or a box of the flame graph.
 * @typedef {object} Branch
 * @property {string} name
 * @property {string} library
 * @property {string} colour
 * @property {number} weight
 * @property {() => Branch[]} below The heaviest first. They are worked out once.
 */

/** @typedef {Map<number, number>} Flow Calls, each with the weight of some of its samples. */

/** Call 0 is above all the stacks. Every other call has a greater number than its parent. */
export class Calls {
  parents = [0];
  labels = [-1];
  /** @type {(?number)[]} The row of the table that each counts for. */
  rows = [null];
  weights = [0];
  firstChildren = [0];
  nextSiblings = [0];
  /** @type {{call: number, own: number, weight: number}[]} `own` is the innermost not inlined. */
  ends = [];

  /**
   * @param {Stacks} stacks
   * @param {string[]} texts
   */
  constructor(stacks, texts) {
    this.looks = stacks.labels.map(([name, library, colour]) => ({
      name: texts[name],
      library: library === null ? '' : texts[library],
      colour: texts[colour],
    }));
    const path = [0];
    for (const [shared, sites, inlined, ownWeight] of stacks.list) {
      path.length = shared + 1;
      for (const site of sites) {
        path.push(this.#add(path[path.length - 1], ...stacks.sites[site]));
      }
      const [call, weight] = [path[path.length - 1], ownWeight ?? stacks.step ?? 0];
      this.ends.push({ call, own: path[path.length - 1 - inlined], weight });
      this.weights[call] += weight;
    }
    for (let call = this.parents.length - 1; call > 0; call--) {
      this.weights[this.parents[call]] += this.weights[call];
    }
  }

  /**
   * @param {number} parent
   * @param {number} label
   * @param {?number} row
   */
  #add(parent, label, row) {
    const call = this.parents.push(parent) - 1;
    this.labels.push(label);
    this.rows.push(row);
    this.weights.push(0);
    this.firstChildren.push(0);
    this.nextSiblings.push(this.firstChildren[parent]);
    this.firstChildren[parent] = call;
    return call;
  }

  /** The root of the tree of all the stacks. */
  all() {
    const look = { name: 'all', library: '', colour: '' };
    return this.#branch(look, new Map([[0, this.weights[0]]]), false);
  }

  /**
   * The roots of the tree of what a row calls: its outermost call in each stack.
   * @param {number} row
   */
  callees(row) {
    return this.#fork(this.#outermost((call) => this.rows[call] === row), false);
  }

  /**
   * The roots of the tree of a row's callers: its innermost call in each stack that counts for it.
   * @param {number} row
   * @param {boolean} hasChildren
   */
  callers(row, hasChildren) {
    const nearest = new Int32Array(this.parents.length);
    this.parents.forEach((parent, call) => {
      const inherited = hasChildren ? nearest[parent] : 0;
      nearest[call] = this.rows[call] === row ? call : inherited;
    });
    /** @type {Flow} */
    const flow = new Map();
    for (const { call, own, weight } of this.ends) {
      pour(flow, nearest[hasChildren ? call : own], weight);
    }
    return this.#fork(flow, true);
  }

  /**
   * The weight of the stacks that have such a name, each counted once.
   * @param {(name: string) => boolean} matches
   */
  weightOf(matches) {
    const found = this.looks.map((look) => matches(look.name));
    return sumOf(this.#outermost((call) => found[this.labels[call]]));
  }

  /** @param {(call: number) => boolean} isWanted */
  #outermost(isWanted) {
    const isInside = new Uint8Array(this.parents.length);
    /** @type {Flow} */
    const flow = new Map();
    for (let call = 1; call < isInside.length; call++) {
      isInside[call] = isInside[this.parents[call]];
      if (!isInside[call] && isWanted(call)) {
        isInside[call] = 1;
        flow.set(call, this.weights[call]);
      }
    }
    return flow;
  }

  /**
   * One branch for each label.
   * @param {Flow} flow
   * @param {boolean} goesUp
   * @returns {Branch[]}
   */
  #fork(flow, goesUp) {
    /** @type {Map<number, Flow>} */
    const parts = new Map();
    for (const [call, weight] of flow) {
      const label = this.labels[call];
      parts.set(label, (parts.get(label) ?? new Map()).set(call, weight));
    }
    const branches = [...parts].map(([label, part]) => this.#branch(this.looks[label], part, goesUp));
    branches.sort((a, b) => b.weight - a.weight || (a.name < b.name ? -1 : 1));
    return branches;
  }

  /**
   * @param {{name: string, library: string, colour: string}} look
   * @param {Flow} flow
   * @param {boolean} goesUp
   * @returns {Branch}
   */
  #branch(look, flow, goesUp) {
    /** @type {Branch[] | undefined} */
    let known;
    const below = () => (known ??= this.#fork(this.#step(flow, goesUp), goesUp));
    return { ...look, weight: sumOf(flow), below };
  }

  /**
   * @param {Flow} flow
   * @param {boolean} goesUp
   */
  #step(flow, goesUp) {
    /** @type {Flow} */
    const next = new Map();
    for (const [call, weight] of flow) {
      if (goesUp) {
        pour(next, this.parents[call], weight);
        continue;
      }
      for (let child = this.firstChildren[call]; child; child = this.nextSiblings[child]) {
        next.set(child, this.weights[child]);
      }
    }
    return next;
  }
}

/**
 * Call 0 is no frame, and takes nothing.
 * @param {Flow} flow
 * @param {number} call
 * @param {number} weight
 */
function pour(flow, call, weight) {
  if (call > 0) flow.set(call, (flow.get(call) ?? 0) + weight);
}

/** @param {Flow} flow */
function sumOf(flow) {
  return [...flow.values()].reduce((sum, weight) => sum + weight, 0);
}
