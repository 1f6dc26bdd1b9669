// Making the page's elements. Names only ever become text nodes and tooltips, never markup.

import { formatCount } from './pattern.js';

const BATCH = 100;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} id One that `page.html` has. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A percentage, on a bar of that length.
 * @param {number} percent
 */
export function gauge(percent) {
  const element = make('span', 'percent', `${percent.toFixed(2)}%`);
  element.style.setProperty('--share', `${percent}%`);
  return element;
}

/**
 * Appends the first items, and a button for more.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item, position: number) => Node} render
 */
export function appendSome(parent, items, render, from = 0) {
  const to = from + Math.max(BATCH, Math.min(from, 10 * BATCH));
  parent.append(...items.slice(from, to).map((item, at) => render(item, from + at)));
  if (to < items.length) {
    const more = make('button', 'more', `Show more (${formatCount(items.length - to)} left)`);
    more.addEventListener('click', () => {
      more.remove();
      appendSome(parent, items, render, to);
    });
    parent.append(more);
  }
}
