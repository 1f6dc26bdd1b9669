// `report --format firefox`, as the Firefox Profiler's own command-line program reads it.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { jsonl, need, run, script, sharedProfile } from './program.js';
import { eventually } from './screen.js';

/** @import { TestContext } from 'node:test' */

const READER = fileURLToPath(new URL('../node_modules/.bin/profiler-cli', import.meta.url));
/** The reader needs a newer Node than the other tests do. */
const NODE = process.env.NODE24 ?? process.execPath;

/**
 * Has the reader load what `report` writes, and returns a way to ask it. `null` if the test is skipped.
 * @param {TestContext} context
 * @param {string} flags
 * @param {...string} inputs
 */
async function load(context, flags, ...inputs) {
  const version = spawnSync(NODE, ['--print', 'parseInt(process.versions.node)'], { encoding: 'utf8' }).stdout;
  if (!need(context, Number(version) >= 24, 'Node 24, or its path in $NODE24')) return null;
  const folder = mkdtempSync(join(tmpdir(), 'pmuscope-firefox-'));
  const env = { ...process.env, PROFILER_CLI_SESSION_DIR: folder, PROFILER_CLI_NO_SYMBOLICATE: '1' };
  /** @param {string} command */
  const tell = (command) =>
    spawnSync(NODE, [READER, ...command.split(' '), '--session', 'test'], { env, encoding: 'utf8' });
  context.after(() => {
    tell('stop');
    rmSync(folder, { recursive: true });
  });
  run(`report -o ${folder}/profile.json.gz ${flags}`.trim(), ...inputs);
  // It waits only half a second for its daemon, which on a busy machine gets ready later.
  const { status, stderr } = tell(`load ${folder}/profile.json.gz`);
  assert.ok(status === 0 || stderr.includes('still starting'), stderr);
  await eventually(async () => tell('thread list').status, 0);
  return (/** @type {string} */ command) => JSON.parse(tell(`${command} --json`).stdout);
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((total, it) => total + it, 0);
}

/**
 * @param {number} value
 * @param {number} expected
 * @param {number} tolerance
 */
function assertNear(value, expected, tolerance) {
  assert.ok(Math.abs(value - expected) <= tolerance, `${value} is not within ${tolerance} of ${expected}`);
}

test("the Firefox Profiler's reader finds a track for each thread and event, with their shares", async (context) => {
  const cycles = script([
    ['ui', 1, 30, 'main:app draw:libui.so', 1],
    ['ui', 1, 10, 'main:app parse:app', 1.001],
    ['worker', 2, 20, 'run:app', 1.002],
  ]);
  const ask = await load(context, '', cycles + script([['ui', 1, 1, 'main:app', 1.003]], 'page-faults'));
  if (!ask) return;
  /** @type {{threadHandle: string, name: string, pid: string}[]} */
  const threads = ask('thread list --sort index').threads;
  assert.deepEqual(threads.map(({ name, pid }) => `${pid} ${name}`), ['1 ui', '1 worker', '1 ui (page-faults)']);
  /** @type {Record<string, any>[]} */
  const functions = ask(`thread functions --thread ${threads[0].threadHandle}`).functions;
  assert.deepEqual(
    functions.map((it) => `${it.nameWithLibrary} ${it.selfPercentage} ${it.totalPercentage}`),
    ['libui.so!draw 75 75', 'app!parse 25 25', 'app!main 0 100'],
  );
  assert.equal(ask(`thread samples --thread ${threads[2].threadHandle}`).heaviestStack.frames[0].name, 'app!main');
});

test("the Firefox Profiler's reader finds the wall time of each function, the waits and the CPU time", async (context) => {
  const file = sharedProfile(context, 'simpleperf-data/off-cpu.data');
  const ask = file && (await load(context, file));
  if (!ask) return;
  const threads = ask('thread list').threads;
  assert.equal(threads.length, 6);
  const [{ threadHandle, tid, markerCount }, second] = threads;
  /** @type {(event: string, thread: string) => Record<string, any>} */
  const whole = (event, thread) => jsonl(`-e ${event} --tid ${thread} --sort tid ${file}`, 'entry')[0];
  // The first thread's first sample has some of its time before the recording's start.
  assertNear(second.cpuMs, whole('on-cpu', second.tid).self / 1e6, 0.02);
  assert.equal(markerCount, whole('off-cpu', tid).samples);

  ask(`thread select ${threadHandle}`);
  const { weightType, categoryBreakdown } = ask('thread samples --include-idle');
  assert.equal(weightType, 'tracing-ms');
  assertNear(categoryBreakdown.totalSamples, whole('wall-time', tid).self / 1e6, 0.05);
  /** @type {{name: string, samples: number}[]} */
  const categories = categoryBreakdown.categories;
  const waits = categories.filter(({ name }) => name === 'Waiting' || name === 'Runnable');
  assertNear(sum(waits.map(({ samples }) => samples)), whole('off-cpu', tid).self / 1e6, 0.05);

  /** @type {{name: string, totalSamples: number}[]} */
  const functions = ask('thread functions --include-idle --limit 0').functions;
  const entries = jsonl(`-e wall-time --tid ${tid} --sort symbol ${file}`, 'entry');
  assert.ok(entries.length > 100);
  for (const { symbol, children } of entries) {
    const namesakes = functions.filter(({ name }) => name === symbol);
    if (namesakes.length < 2) assertNear(namesakes[0].totalSamples, children / 1e6, 0.02);
  }
});
