// What a search looks for, and how its result is put.

/** @typedef {(text: string) => boolean} Pattern */

/**
 * The pattern for the texts that hold `text`, in any letter case. Between slashes, it is a regular
 * expression. Otherwise it is not, since names are full of `*`, `(` and `[`.
 * @param {string} text
 * @returns {?Pattern} `null` if there is nothing to look for.
 */
export function patternOf(text) {
  const wanted = text.trim();
  if (wanted.length > 2 && wanted.startsWith('/') && wanted.endsWith('/')) {
    try {
      const expression = new RegExp(wanted.slice(1, -1), 'i');
      return (name) => expression.test(name);
    } catch {
      // It is not a valid expression, so it is text.
    }
  }
  const lower = wanted.toLowerCase();
  return wanted ? (name) => name.toLowerCase().includes(lower) : null;
}

/** A place in a list of matches, which wraps around at both ends. */
export class MatchCursor {
  /** @type {?number} `null` until the first step. */
  position = null;

  /** @param {number} count */
  constructor(count) {
    this.count = count;
  }

  /**
   * Returns the new position, or `null` if there are no matches.
   * @param {1 | -1} direction
   */
  step(direction) {
    const from = this.position ?? (direction > 0 ? -1 : 0);
    this.position = this.count > 0 ? (from + direction + this.count) % this.count : null;
    return this.position;
  }

  toString() {
    const boxes = `${formatCount(this.count)} ${this.count === 1 ? 'box' : 'boxes'}`;
    return this.position === null ? boxes : `${formatCount(this.position + 1)} of ${boxes}`;
  }
}

/** @param {number} value */
export function formatCount(value) {
  return value.toLocaleString('en-US');
}

/**
 * A time to three digits, in the unit that suits it.
 * @param {number} nanoseconds
 */
export function formatTime(nanoseconds) {
  let [value, unit] = [nanoseconds, 'ns'];
  for (const larger of ['us', 'ms', 's']) {
    if (value >= 999.5) [value, unit] = [value / 1000, larger];
  }
  const decimals = unit === 'ns' || value >= 99.95 ? 0 : value < 9.995 ? 2 : 1;
  return `${value.toFixed(decimals).replace(/\.0$/, '')} ${unit}`;
}

/**
 * A weight as a percentage of a total.
 * @param {number} weight
 * @param {number} total
 */
export function formatShare(weight, total) {
  return `${(total > 0 ? (100 * weight) / total : 0).toFixed(2)}%`;
}
