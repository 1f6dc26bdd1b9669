// All the tests in one process, so that each browser starts once.

/* oxlint-disable import/no-unassigned-import -- each module adds its tests */
import './firefox.js';
import './flame.js';
import './metrics.js';
import './picture.js';
import './printed.js';
import './recording.js';
import './table.js';
import './timeline.js';
import './topdown.js';
