// Making the page's elements. Names only ever become text nodes and tooltips, never markup.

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

/** @param {number} value */
export function formatCount(value) {
  return value.toLocaleString('en-US');
}

/** @param {number} value */
export function formatPercent(value) {
  return `${value.toFixed(2)}%`;
}

/**
 * A percentage, on a bar of that length.
 * @param {number} percent
 */
export function gauge(percent) {
  const element = make('span', 'percent', formatPercent(percent));
  element.style.setProperty('--share', `${percent}%`);
  return element;
}

/**
 * A line that opens. What is under it is built when it first does.
 * @param {(Node | string)[]} cells
 * @param {(body: HTMLElement) => void} fill
 */
export function folding(cells, fill) {
  const details = make('details', '', make('summary', 'line', ...cells));
  const build = () => fill(details.appendChild(make('div', 'below')));
  details.addEventListener('toggle', build, { once: true });
  return details;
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
