// The page: its tabs and controls.

import { cached } from './cache.js';
import { readData } from './data.js';
import { byId, make } from './elements.js';
import { Flame } from './flame.js';
import { bindSearch } from './keys.js';
import { patternOf } from './pattern.js';
import { describeSelection, narrowedTab } from './selection.js';
import { Sheet } from './sheet.js';
import { STATES, Timeline } from './timeline.js';

/** @import { Entries, Page, Tab } from './data.js' */
/** @import { Selection } from './selection.js' */
/** @import { Direction } from './sheet.js' */

/** @type {Page} */
const page = readData();
const search = /** @type {HTMLInputElement} */ (byId('search'));
const [groupingMenu, directionMenu, shareMenu, colouringMenu] = ['grouping', 'direction', 'share', 'colouring'].map(
  (id) => /** @type {HTMLSelectElement} */ (byId(id)),
);

/** What the user chose. A sheet that cannot show a choice leaves it as it is for the next. */
const chosen = {
  tab: page.events.find(({ tables }) => tables[0].columns[0].cells.length > 0) ?? page.events[0],
  grouping: '',
  direction: /** @type {Direction} */ (page.showsCallers ? 'callers' : 'callees'),
};

/** @type {Selection} */
const selection = { range: null, threads: new Map() };
/** @type {Map<Tab, Tab>} What the selection leaves of each tab. */
const narrowedTabs = new Map();
/** @type {WeakMap<Tab, Map<Entries, Sheet>>} Each is made when it is first shown. */
const sheets = new WeakMap();
/** @type {Map<Tab, Timeline>} */
const timelines = new Map();
/** Whether the selection has changed since the sheet was shown. */
let isStale = false;

function shownTab() {
  return cached(narrowedTabs, chosen.tab, () => narrowedTab(chosen.tab, selection));
}

function timeline() {
  const { times, isTime } = chosen.tab;
  return times && cached(timelines, chosen.tab, () => new Timeline(times, isTime, selection, followSelection));
}

/** Keys that are pressed while a large profile is narrowed come before the timer, and need that done once. */
function followSelection() {
  isStale = true;
  setTimeout(() => {
    if (!isStale) return;
    isStale = false;
    narrowedTabs.clear();
    showSheet();
  });
}

function chosenEntries() {
  return chosen.tab.tables.find(({ name }) => name === chosen.grouping) ?? chosen.tab.tables[0];
}

function sheet() {
  const known = cached(sheets, shownTab(), () => new Map());
  return cached(known, chosenEntries(), () => new Sheet(shownTab(), chosenEntries(), page.texts));
}

/** @param {Tab} tab */
function showTab(tab) {
  chosen.tab = tab;
  [...byId('tabs').children].forEach((button, at) => button.setAttribute('aria-pressed', `${page.events[at] === tab}`));
  groupingMenu.replaceChildren(...tab.tables.map(({ name }) => new Option(name)));
  groupingMenu.value = chosenEntries().name;
  byId('groupings').hidden = tab.tables.length < 2;
  byId('timeline').hidden = !tab.times;
  timeline()?.show();
  const colourings = tab.colourings.map((it) => new Option(it.title, it.title, false, it.chosen));
  colouringMenu.replaceChildren(new Option('the kind of code'), ...colourings);
  showSheet();
}

/**
 * @param {string} id
 * @param {[meaning: string, colour: string][] | string[][]} legend
 */
function showLegend(id, legend) {
  byId(id).replaceChildren();
  for (const [meaning, colour] of legend) {
    byId(id).appendChild(make('span', '', meaning)).style.setProperty('--colour', colour);
  }
}

function showSheet() {
  const isWhole = shownTab() === chosen.tab;
  byId('unselect').hidden = byId('selection').hidden = isWhole;
  const [description, flags] = isWhole ? ['', ''] : describeSelection(chosen.tab, shownTab(), selection);
  byId('selected').replaceChildren(description);
  byId('flags').replaceChildren(flags);
  // The metrics are those of the whole profile.
  const colourings = isWhole ? chosen.tab.colourings : [];
  const colouring = colourings[colouringMenu.selectedIndex - 1];
  byId('colourings').hidden = colourings.length === 0;
  Flame.colourBy(colouring, page.texts);
  showLegend('legend', colouring?.legend ?? page.legend);
  sheet().show(patternOf(search.value), chosen.direction);
}

function showShares() {
  byId('table').dataset.share = shareMenu.value;
}

function zoomOut() {
  sheet().flame?.zoom();
}

for (const tab of page.events) {
  byId('tabs').appendChild(make('button', '', tab.name)).addEventListener('click', () => showTab(tab));
}
showLegend('states', STATES);
colouringMenu.addEventListener('change', showSheet);
groupingMenu.addEventListener('change', () => {
  chosen.grouping = groupingMenu.value;
  showSheet();
});
directionMenu.addEventListener('change', () => {
  chosen.direction = /** @type {Direction} */ (directionMenu.value);
  sheet().turn(chosen.direction);
});
shareMenu.addEventListener('change', showShares);

bindSearch(search, {
  search: () => sheet().search(patternOf(search.value)),
  step: (direction) => sheet().step(direction),
  zoomOut,
});
byId('previous').addEventListener('click', () => sheet().step(-1));
byId('next').addEventListener('click', () => sheet().step(1));

byId('unzoom').addEventListener('click', () => {
  zoomOut();
  byId('flame').focus();
});
byId('flame').addEventListener('keydown', (event) => sheet().flame?.press(event));
byId('flame').addEventListener('scroll', () => sheet().flame?.reveal());

byId('lanes').addEventListener('keydown', (event) => timeline()?.press(event));
byId('lanes').addEventListener('blur', () => timeline()?.describe());
byId('unselect').addEventListener('click', () => {
  timeline()?.clear();
  byId('lanes').focus();
});
window.addEventListener('resize', () => {
  timeline()?.drawRuler();
  sheet().flame?.draw();
});

shareMenu.value = page.ofParent ? 'parent' : 'total';
showShares();
byId('report').hidden = false;
showTab(chosen.tab);
