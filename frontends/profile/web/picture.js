// Zoom and search for the SVG, which is complete without them. `src/write/flame/svg.rs` writes it.

import { bindKeys, matcher } from './pattern.js';

const SVG = 'http://www.w3.org/2000/svg';
const HINT = 'click to zoom, Escape to go back';
/** Starts and widths have seven decimals. */
const SLACK = 5e-7;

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

/** @param {SVGGElement} group */
function readBox(group) {
  const [depth, start, width] = (group.dataset.box ?? '').split(' ').map(Number);
  const title = group.children[0].textContent ?? '';
  const name = title.slice(0, title.lastIndexOf(' ('));
  return { group, depth, start, width, name };
}

/** @typedef {ReturnType<typeof readBox>} Block */

/**
 * @param {Block} inner
 * @param {Block} outer
 */
function isWithin(inner, outer) {
  const fits = inner.start + inner.width <= outer.start + outer.width + SLACK;
  return inner.depth >= outer.depth && inner.start >= outer.start - SLACK && fits;
}

/**
 * @param {Block} box
 * @param {number} start
 * @param {number} width
 */
function place({ group, name }, start, width) {
  const [x, room, rect] = [margin + start * span, width * span, group.children[1]];
  rect.setAttribute('x', String(x));
  rect.setAttribute('width', String(room - Math.min(room / 4, 1)));
  group.children[2]?.remove();
  const [characters, most] = [Array.from(name), Math.floor((room - 2 * padding) / advance)];
  if (characters.length > most && most < 4) return;
  const text = add(group, 'text', { x: x + padding, y: Number(rect.getAttribute('y')) + 12 });
  text.textContent = characters.length > most ? `${characters.slice(0, most - 1).join('')}\u2026` : name;
}

/**
 * @param {Block[]} boxes
 * @param {Block} chosen
 */
function zoom(boxes, chosen) {
  for (const box of boxes) {
    const isBelow = isWithin(box, chosen);
    const isCaller = !isBelow && isWithin(chosen, box);
    box.group.style.display = isBelow || isCaller ? '' : 'none';
    box.group.classList.toggle('caller', isCaller);
    if (isCaller) place(box, 0, 1);
    if (isBelow) place(box, (box.start - chosen.start) / chosen.width, box.width / chosen.width);
  }
}

/**
 * Marks the boxes, and returns the percentage of the width that they cover.
 * @param {Block[]} boxes Each before those below it.
 * @param {?(name: string) => boolean} matches
 */
function mark(boxes, matches) {
  let [covered, end] = [0, 0];
  for (const { group, depth, start, width, name } of boxes) {
    const isFound = group.classList.toggle('found', depth > 0 && Boolean(matches?.(name)));
    if (isFound && start >= end - SLACK) [covered, end] = [covered + width, start + width];
  }
  return `${(100 * covered).toFixed(2)}%`;
}

const panels = [...picture.querySelectorAll('.panel')].map((panel) =>
  [...panel.querySelectorAll('g')].map(readBox),
);
for (const boxes of panels) {
  for (const box of boxes) box.group.addEventListener('click', () => zoom(boxes, box));
}

const right = margin + span;
const message = add(picture, 'text', { class: 'ink', id: 'found', x: right, y: 50, 'text-anchor': 'end' });
message.textContent = HINT;
const field = /** @type {HTMLInputElement} */ (
  document.createElementNS('http://www.w3.org/1999/xhtml', 'input')
);
field.placeholder = 'Search for text or /regex/';
add(picture, 'foreignObject', { x: right - 220, y: 10, width: 220, height: 22 }).append(field);
field.addEventListener('input', () => {
  const matches = matcher(field.value);
  const [after, before] = panels.map((boxes) => mark(boxes, matches));
  const found = before ? `found in ${after} after, ${before} before` : `found in ${after}`;
  message.textContent = matches ? found : HINT;
  picture.classList.toggle('searched', matches !== null);
});
bindKeys(field, () => panels.forEach((boxes) => zoom(boxes, boxes[0])));
picture.classList.add('live');
