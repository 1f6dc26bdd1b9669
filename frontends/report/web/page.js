// The page: its tabs and controls.

import { readData } from './data.js';
import { byId, cached, make } from './elements.js';
import { bindSearch } from './keys.js';
import { patternOf } from './pattern.js';
import { Sheet } from './sheet.js';

/** @import { Entries, Page, Tab } from './data.js' */
/** @import { Direction } from './sheet.js' */

/** @type {Page} */
const page = readData();
const search = /** @type {HTMLInputElement} */ (byId('search'));
const [groupingMenu, directionMenu, shareMenu] = ['grouping', 'direction', 'share'].map(
  (id) => /** @type {HTMLSelectElement} */ (byId(id)),
);

/** What the user chose. A sheet that cannot show a choice leaves it as it is for the next. */
const chosen = {
  tab: page.events.find(({ tables }) => tables[0].columns[0].cells.length > 0) ?? page.events[0],
  grouping: '',
  direction: /** @type {Direction} */ (page.showsCallers ? 'callers' : 'callees'),
};

/** @type {Map<Entries, Sheet>} Each is made when it is first shown. */
const sheets = new Map();

function chosenEntries() {
  return chosen.tab.tables.find(({ name }) => name === chosen.grouping) ?? chosen.tab.tables[0];
}

function sheet() {
  return cached(sheets, chosenEntries(), () => new Sheet(chosen.tab, chosenEntries(), page.texts));
}

/** @param {Tab} tab */
function showTab(tab) {
  chosen.tab = tab;
  [...byId('tabs').children].forEach((button, at) => button.setAttribute('aria-pressed', `${page.events[at] === tab}`));
  groupingMenu.replaceChildren(...tab.tables.map(({ name }) => new Option(name)));
  groupingMenu.value = chosenEntries().name;
  byId('groupings').hidden = tab.tables.length < 2;
  showSheet();
}

function showSheet() {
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
for (const [meaning, colour] of page.legend) {
  byId('legend').appendChild(make('span', '', meaning)).style.setProperty('--colour', colour);
}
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
window.addEventListener('resize', () => sheet().flame?.draw());

shareMenu.value = page.ofParent ? 'parent' : 'total';
showShares();
byId('report').hidden = false;
showTab(chosen.tab);
