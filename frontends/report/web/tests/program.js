// Running the program, and the inputs that several tests give it.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @import { TestContext } from 'node:test' */

/** @typedef {[comm: string, tid: number, period: number, stack: string, seconds?: number]} Sample */

const WORKSPACE = fileURLToPath(new URL('../../../..', import.meta.url));
const PROGRAM = join(process.env.CARGO_TARGET_DIR ?? join(WORKSPACE, 'target'), 'debug/pmuscope');
const SHARED = join(WORKSPACE, '../shared');

export const STACKS = `main;parse;lex 30
main;parse;lex;memcpy 10
main;parse 5
main;eval;eval;memcpy 25
main;eval 20
main;start;load;read 10
`;

/** Two commands in three threads. `memcpy` is the heaviest function, but not in any one command. */
export const THREADS = script([
  ['ui', 1, 30, 'main:app draw:libui.so'],
  ['ui', 1, 20, 'main:app draw:libui.so memcpy:libc.so'],
  ['worker', 2, 25, 'run:app decode:app'],
  ['worker', 2, 5, 'run:app decode:app memcpy:libc.so'],
  ['worker', 3, 10, 'run:app decode:app memcpy:libc.so'],
  ['worker', 3, 10, 'run:app draw:libui.so'],
]);

/** Each would do harm as markup. The last two cannot be shown as they are. */
export const NAMES = [
  '</script><script>document.title="taken"</script>',
  '<img src=x onerror="document.title=1">',
  '<!--<script>',
  ']]><a>&amp',
  'operator<<(std::ostream&, char const*)',
  '\u001b[2J\u202ename',
  'end\uffff',
];
export const SHOWN_NAMES = [...NAMES.slice(0, -2), '\\u{1b}[2J\\u{202e}name', 'end\\u{ffff}'];

/**
 * What `perf script` prints for these samples. A stack is `FUNCTION:LIBRARY ...`, from the outermost.
 * @param {Sample[]} samples
 */
export function script(samples, event = 'cycles') {
  const texts = samples.map(([comm, tid, period, stack, seconds = 1]) => {
    const frames = stack.split(' ').map((frame) => `\t1000 ${frame.replace(':', ' (/')})\n`);
    return `${comm} 1/${tid} ${seconds.toFixed(6)}: ${period} ${event}:\n${frames.toReversed().join('')}\n`;
  });
  return texts.join('');
}

const folder = mkdtempSync(join(tmpdir(), 'pmuscope-web-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

/** @type {Map<string, string>} By command and inputs. Both browsers open the same file. */
const written = new Map();

/**
 * Runs the program, and returns what it printed.
 * @param {string} command Its arguments, to which a file for each of the inputs is added.
 * @param {...string} inputs
 */
export function run(command, ...inputs) {
  const files = inputs.map((text, number) => {
    writeFileSync(join(folder, `input${number}`), text);
    return `input${number}`;
  });
  const options = { cwd: folder, maxBuffer: Infinity, timeout: 300_000 };
  return execFileSync(PROGRAM, [...command.split(' '), ...files], { ...options, stdio: 'pipe', encoding: 'utf8' });
}

/** @type {Map<string, Record<string, any>[]>} */
const reports = new Map();

/**
 * The rows of one kind that `report` prints.
 * @param {string} flags
 * @param {string} kind
 */
export function jsonl(flags, kind) {
  const lines = () => run(`report --format jsonl ${flags}`).trim().split('\n');
  const rows = reports.get(flags) ?? lines().map((line) => JSON.parse(line));
  reports.set(flags, rows);
  return rows.filter((row) => row.kind === kind);
}

/**
 * Like `run`, but returns the path of a file that holds the page or the picture.
 * @param {string} command
 * @param {...string} inputs
 */
export function write(command, ...inputs) {
  const key = JSON.stringify([command, inputs]);
  const path = written.get(key) ?? join(folder, `${written.size}.${command.includes('html') ? 'html' : 'svg'}`);
  if (!written.has(key)) writeFileSync(path, run(command, ...inputs));
  written.set(key, path);
  return path;
}

/**
 * Returns `isPresent`. If that is false the test is skipped, or with `CI=true` it fails.
 * @param {TestContext} context
 * @param {boolean} isPresent
 * @param {string} what
 */
export function need(context, isPresent, what) {
  if (isPresent) return true;
  assert.notEqual(process.env.CI, 'true', `CI must provide ${what}`);
  context.skip(`it needs ${what}`);
  return false;
}

/**
 * A name by which commands can read a file of the workspace.
 * @param {string} path
 */
export function inWorkspace(path) {
  return linked(WORKSPACE, 'workspace', path);
}

/**
 * The same for a profile of the reference data. It is `null` if the test is skipped for want of that.
 * @param {TestContext} context
 * @param {string} path
 */
export function sharedProfile(context, path) {
  const isPresent = need(context, existsSync(SHARED), 'the reference data in ../shared');
  return isPresent ? linked(SHARED, 'shared', join('profiles', path)) : null;
}

/**
 * Commands are split at spaces, which a link keeps out of a file's name.
 * @param {string} target
 * @param {string} link
 * @param {string} path
 */
function linked(target, link, path) {
  if (!existsSync(join(folder, link))) symlinkSync(target, join(folder, link));
  return join(link, path);
}
