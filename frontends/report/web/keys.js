// The keys that the page and the SVG share.

/** @typedef {{depth: number, start: number, width: number}} Extent */

/** How wide a box must be for its name to say something, in pixels. */
export const LEGIBLE_PIXELS = 80;

/**
 * Searches as the user types in a box. `/` goes to the box, Enter there steps through the matches, and
 * Escape clears the search or else zooms out.
 * @param {HTMLInputElement} field
 * @param {{search: () => void, step: (direction: 1 | -1) => void, zoomOut: () => void}} actions
 */
export function bindSearch(field, { search, step, zoomOut }) {
  let searched = field.value;
  const catchUp = () => {
    if (field.value === searched) return;
    searched = field.value;
    search();
  };
  // Keys that are typed while a large profile is searched come before the timer, and need one search.
  field.addEventListener('input', () => setTimeout(catchUp));
  document.addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.isComposing) return;
    if (event.key === '/' && event.target !== field) {
      field.focus();
      field.select();
    } else if (event.key === 'Enter' && event.target === field) {
      catchUp();
      step(event.shiftKey ? -1 : 1);
    } else if (event.key === 'Escape' && field.value) {
      field.value = '';
      catchUp();
    } else if (event.key === 'Escape') {
      zoomOut();
    } else {
      return;
    }
    event.preventDefault();
  });
}

/**
 * Acts on a key in a flame graph: the arrows and Home move to another box, and Enter or Space zooms.
 * @template {Extent} Box
 * @param {KeyboardEvent} event
 * @param {Box[][]} levels By depth: the boxes that are drawn, from left to right.
 * @param {Box} current
 * @param {{select: (box: Box) => void, zoom: (box: Box) => void}} actions
 */
export function pressInGraph(event, levels, current, { select, zoom }) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const level = levels[current.depth];
  /** @type {Record<string, () => Box | undefined>} */
  const moves = {
    ArrowLeft: () => level[level.indexOf(current) - 1],
    ArrowRight: () => level[level.indexOf(current) + 1],
    ArrowUp: () => levels[current.depth - 1]?.find((box) => spans(box, current)),
    ArrowDown: () => widest(levels[current.depth + 1]?.filter((box) => spans(current, box)) ?? []),
    Home: () => levels[0][0],
  };
  if (event.key === 'Enter' || event.key === ' ') {
    zoom(current);
  } else if (event.key in moves) {
    select(moves[event.key]() ?? current);
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * Whether the middle of `inner` is between the sides of `outer`. Their sides may be rounded.
 * @param {Extent} outer
 * @param {Extent} inner
 */
export function spans(outer, inner) {
  const middle = inner.start + inner.width / 2;
  return outer.start <= middle && middle <= outer.start + outer.width;
}

/**
 * @template {Extent} Box
 * @param {Box[]} boxes
 * @returns {Box | undefined}
 */
function widest(boxes) {
  return boxes.reduce((best, box) => (box.width > best.width ? box : best), boxes[0]);
}
