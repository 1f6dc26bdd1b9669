// An event's stacks as one tree of numbered calls, and the branches that are worked out from it.

import { cached } from './cache.js';

/** @import { Stacks, Text } from './data.js' */
/** @import { Pattern } from './pattern.js' */

/**
 * How a function, or a context such as a thread, is shown.
 * @typedef {object} Look
 * @property {string} name
 * @property {string} library
 * @property {string} colour
 * @property {string[]} words What a search looks in.
 */

/**
 * A frame of a tree or a box of the flame graph.
 * @typedef {object} Branch
 * @property {Look} look
 * @property {number} weight
 * @property {?Branch} above
 * @property {() => Branch[]} below The heaviest first. They are worked out once.
 */

/**
 * @typedef {object} Matches
 * @property {Set<Look>} looks
 * @property {number[]} calls The outermost matching call of each stack, the heaviest first.
 * @property {number} weight That of the stacks with a match, each counted once.
 * @property {number} self That of the samples that fell in a match.
 */

/** @typedef {Map<string, Text>} Cells A row's cells, by sort key. */
/** @typedef {{cells: Cells, mode: string, self: number, children: number}} Totals A row's weights. */
/** @typedef {Map<number, number>} Flow Calls, each with the weight of some of its samples. */
/** @typedef {{call: number, inlined: number, weight: number}} End The last call of some samples. */

/** In place of a site, for the calls that stand for all stacks or for a context. */
const NO_SITE = -1;

/** Call 0 is above all the stacks. Every other call has a greater number than its parent. */
export class Calls {
  #stacks;
  #keys;
  /** @type {Look[]} By label. */
  #labels;
  /** @type {{look: Look, cells: Text[]}[]} The contexts that `#keys` tell apart. */
  #groups = [];

  // By call.
  #parents = [0];
  #sites = [NO_SITE];
  #groupOf = [0];
  #weights = [0];
  #firstChildren = [0];
  #nextSiblings = [0];

  /** @type {{call: number, self: number, weight: number}[]} `self` is the innermost not inlined. */
  #ends = [];

  /**
   * @param {Stacks} stacks
   * @param {string[]} texts
   * @param {string[]} keys Those of `stacks.contextKeys` by which the stacks are kept apart.
   */
  constructor(stacks, texts, keys) {
    this.#stacks = stacks;
    this.#keys = keys;
    this.#labels = stacks.labels.map(([name, library, colour]) => {
      const words = library === null ? [texts[name]] : [texts[name], texts[library]];
      return { name: words[0], library: words[1] ?? '', colour: texts[colour], words };
    });
    const { parents, sites, groups } = unpack(stacks, keys);
    const copies = new Int32Array(parents.length);
    for (const { cells, ends } of groups) {
      const words = cells.map((cell) => texts[cell]);
      this.#groups.push({ look: { name: words.join(' '), library: '', colour: '', words }, cells });
      this.#addGroup(ends, parents, sites, copies);
    }
    for (let call = this.#parents.length - 1; call > 0; call--) {
      this.#weights[this.#parents[call]] += this.#weights[call];
    }
    const look = { name: 'all', library: '', colour: '', words: [] };
    /** The root of the tree of all the stacks. */
    this.root = this.#branch(look, new Map([[0, this.#weights[0]]]), null, false);
  }

  /**
   * Copies the stacks of the latest group out of the tree that all groups share.
   * @param {End[]} ends
   * @param {number[]} parents
   * @param {number[]} sites
   * @param {Int32Array} copies By call of that tree: its latest copy, which may be another group's.
   */
  #addGroup(ends, parents, sites, copies) {
    const top = this.#keys.length > 0 ? this.#add(0, NO_SITE) : 0;
    for (const end of ends) {
      const missing = [];
      let known = end.call;
      for (; known > 0 && copies[known] <= top; known = parents[known]) missing.push(known);
      let call = known > 0 ? copies[known] : top;
      for (let at = missing.length - 1; at >= 0; at--) {
        call = copies[missing[at]] = this.#add(call, sites[missing[at]]);
      }
      let self = call;
      for (let left = end.inlined; left > 0; left--) self = this.#parents[self];
      this.#ends.push({ call, self, weight: end.weight });
      this.#weights[call] += end.weight;
    }
  }

  /**
   * @param {number} parent
   * @param {number} site
   */
  #add(parent, site) {
    const call = this.#parents.push(parent) - 1;
    this.#sites.push(site);
    this.#groupOf.push(this.#groups.length - 1);
    this.#weights.push(0);
    this.#firstChildren.push(0);
    this.#nextSiblings.push(this.#firstChildren[parent]);
    this.#firstChildren[parent] = call;
    return call;
  }

  /**
   * The roots of the tree of what a row calls: its outermost call in each stack.
   * @param {Cells} row
   */
  callees(row) {
    const calls = this.#outermost(this.#countsFor(row));
    return this.#fork(new Map(calls.map((call) => [call, this.#weights[call]])), null, false);
  }

  /**
   * The roots of the tree of a row's callers: its innermost call in each stack.
   * @param {Cells} row
   */
  callers(row) {
    const counts = this.#countsFor(row);
    const nearest = new Int32Array(this.#parents.length);
    for (let call = 1; call < nearest.length; call++) {
      nearest[call] = counts(call) ? call : nearest[this.#parents[call]];
    }
    /** @type {Flow} */
    const flow = new Map();
    for (const { call, weight } of this.#ends) this.#pour(flow, nearest[call], weight);
    return this.#fork(flow, null, true);
  }

  /**
   * The roots of the tree of the callers of the samples that fell in a row's own code.
   * @param {Cells} row
   */
  callersOfSelf(row) {
    const counts = this.#countsFor(row);
    /** @type {Flow} */
    const flow = new Map();
    for (const { self, weight } of this.#ends) if (counts(self)) this.#pour(flow, self, weight);
    return this.#fork(flow, null, true);
  }

  /**
   * The rows of a table, as these stacks give them.
   * @param {string[]} keys The table's sort keys.
   */
  totals(keys) {
    const { rows, rowOf } = this.#rows(keys);
    for (const { self, weight } of this.#ends) if (rowOf[self] >= 0) rows[rowOf[self]].self += weight;
    // By row: how many of its calls are on the way to the current one. A negative call is being left.
    const open = new Int32Array(rows.length);
    for (let pending = [0], call = pending.pop(); call !== undefined; call = pending.pop()) {
      if (call < 0) {
        open[rowOf[-call]]--;
        continue;
      }
      if (rowOf[call] >= 0) {
        if (open[rowOf[call]]++ === 0) rows[rowOf[call]].children += this.#weights[call];
        pending.push(-call);
      }
      for (let child = this.#firstChildren[call]; child; child = this.#nextSiblings[child]) pending.push(child);
    }
    return rows;
  }

  /**
   * Rows with no weight yet, and by call the one that it counts for, or -1.
   * @param {string[]} keys
   */
  #rows(keys) {
    const { sites, siteKeys, labels } = this.#stacks;
    /** @type {Map<string, number>} */
    const firstSites = new Map();
    // By site: the first that these keys do not tell from it.
    const places = sites.map(([, cells], site) =>
      cells ? cached(firstSites, String(cells.filter((_, at) => keys.includes(siteKeys[at]))), () => site) : NO_SITE,
    );
    /** @type {Totals[]} */
    const rows = [];
    /** @type {Map<number, number>} */
    const known = new Map();
    const rowOf = this.#sites.map((site, call) => {
      const [place, group] = [site === NO_SITE ? NO_SITE : places[site], this.#groupOf[call]];
      if (place === NO_SITE) return -1;
      return cached(known, group * sites.length + place, () => {
        const values = [...(sites[place][1] ?? []), ...this.#groups[group].cells];
        const cells = new Map([...siteKeys, ...this.#keys].map((key, at) => [key, values[at]]));
        return rows.push({ cells, mode: labels[sites[place][0]][3], self: 0, children: 0 }) - 1;
      });
    });
    return { rows, rowOf };
  }

  /**
   * Finds the functions, libraries and contexts that match.
   * @param {Pattern} pattern
   * @returns {Matches}
   */
  search(pattern) {
    const groups = this.#groups.map(({ look }) => look);
    const looks = new Set([...this.#labels, ...groups].filter(({ words }) => words.some(pattern)));
    const calls = this.#outermost((call) => looks.has(this.#look(call)));
    calls.sort((a, b) => this.#weights[b] - this.#weights[a]);
    let self = 0;
    for (const end of this.#ends) {
      if (looks.has(this.#look(end.self)) || looks.has(groups[this.#groupOf[end.self]])) self += end.weight;
    }
    return { looks, calls, weight: sumOf(calls.map((call) => this.#weights[call])), self };
  }

  /**
   * The branch below `root` that holds a call.
   * @param {number} call
   */
  branchOf(call) {
    const path = [];
    for (let at = call; at > 0; at = this.#parents[at]) path.push(this.#look(at));
    return path.reduceRight((above, look) => above.below().find((it) => it.look === look) ?? above, this.root);
  }

  /** @param {number} call Any but 0. */
  #look(call) {
    const site = this.#sites[call];
    return site === NO_SITE ? this.#groups[this.#groupOf[call]].look : this.#labels[this.#stacks.sites[site][0]];
  }

  /**
   * The test of whether a call counts for a row.
   * @param {Cells} row
   * @returns {(call: number) => boolean}
   */
  #countsFor(row) {
    /** @type {(keys: string[], cells: ?Text[]) => boolean} */
    const agree = (keys, cells) => cells?.every((cell, at) => cell === (row.get(keys[at]) ?? cell)) ?? false;
    const sites = this.#stacks.sites.map(([, cells]) => agree(this.#stacks.siteKeys, cells));
    const groups = this.#groups.map(({ cells }) => agree(this.#keys, cells));
    return (call) => this.#sites[call] !== NO_SITE && sites[this.#sites[call]] && groups[this.#groupOf[call]];
  }

  /** @param {(call: number) => boolean} isWanted */
  #outermost(isWanted) {
    const isInside = new Uint8Array(this.#parents.length);
    const calls = [];
    for (let call = 1; call < isInside.length; call++) {
      isInside[call] = isInside[this.#parents[call]];
      if (!isInside[call] && isWanted(call)) {
        isInside[call] = 1;
        calls.push(call);
      }
    }
    return calls;
  }

  /**
   * One branch for each look.
   * @param {Flow} flow
   * @param {?Branch} above
   * @param {boolean} goesUp
   * @returns {Branch[]}
   */
  #fork(flow, above, goesUp) {
    /** @type {Map<Look, Flow>} */
    const parts = new Map();
    for (const [call, weight] of flow) {
      const look = this.#look(call);
      parts.set(look, (parts.get(look) ?? new Map()).set(call, weight));
    }
    const branches = [...parts].map(([look, part]) => this.#branch(look, part, above, goesUp));
    branches.sort((a, b) => b.weight - a.weight || (a.look.name < b.look.name ? -1 : 1));
    return branches;
  }

  /**
   * @param {Look} look
   * @param {Flow} flow
   * @param {?Branch} above
   * @param {boolean} goesUp
   */
  #branch(look, flow, above, goesUp) {
    /** @type {Branch[] | undefined} */
    let known;
    const below = () => (known ??= this.#fork(this.#step(flow, goesUp), branch, goesUp));
    /** @type {Branch} */
    const branch = { look, weight: sumOf([...flow.values()]), above, below };
    return branch;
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
        this.#pour(next, this.#parents[call], weight);
        continue;
      }
      for (let child = this.#firstChildren[call]; child; child = this.#nextSiblings[child]) {
        next.set(child, this.#weights[child]);
      }
    }
    return next;
  }

  /**
   * Adds weight to a call of a flow, unless the call is no frame.
   * @param {Flow} flow
   * @param {number} call
   * @param {number} weight
   */
  #pour(flow, call, weight) {
    if (this.#sites[call] !== NO_SITE) flow.set(call, (flow.get(call) ?? 0) + weight);
  }
}

/**
 * The stacks as one tree, and their ends in groups that have the same cells for `keys`.
 * @param {Stacks} stacks
 * @param {string[]} keys
 */
function unpack(stacks, keys) {
  /** @type {Map<string, {cells: Text[], ends: End[]}>} */
  const groups = new Map();
  const endsByContext = stacks.contexts.map((context) => {
    const cells = keys.map((key) => context[stacks.contextKeys.indexOf(key)]);
    const group = groups.get(String(cells)) ?? { cells, ends: [] };
    groups.set(String(cells), group);
    return group.ends;
  });
  const [parents, sites, path] = [[0], [NO_SITE], [0]];
  for (const [at, [shared, added, inlined, context, whole]] of stacks.list.entries()) {
    path.length = shared + 1;
    for (const site of added) {
      sites.push(site);
      path.push(parents.push(path[path.length - 1]) - 1);
    }
    const weight = stacks.weights?.[at] ?? whole ?? stacks.step ?? 0;
    if (weight > 0 || !stacks.weights) endsByContext[context].push({ call: path[path.length - 1], inlined, weight });
  }
  return { parents, sites, groups: [...groups.values()].filter(({ ends }) => ends.length > 0) };
}

/** @param {number[]} weights */
function sumOf(weights) {
  return weights.reduce((sum, weight) => sum + weight, 0);
}
