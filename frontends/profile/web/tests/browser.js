// Running the program, and opening what it wrote in headless Chromium.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';

import { launch } from 'puppeteer-core';

/** @import { TestContext } from 'node:test' */
/** @import { Page } from 'puppeteer-core' */

const TARGET = process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL('../../../../target', import.meta.url));

export const STACKS = `main;parse;lex 30
main;parse;lex;memcpy 10
main;parse 5
main;eval;eval;memcpy 25
main;eval 20
main;start;load;read 10
`;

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

const folder = mkdtempSync(join(tmpdir(), 'pmuscope-web-'));
const browser = await launch({
  executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
  pipe: true,
  // Chromium has no sandbox for root, which CI is.
  args: process.getuid?.() === 0 ? ['--no-sandbox'] : [],
  defaultViewport: { width: 1280, height: 900 },
  timeout: 120_000,
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * The test fails if the page has an error or asks for any other file.
 * @param {TestContext} test
 * @param {string} command The program's arguments, to which the inputs' files are added.
 * @param {...string} inputs
 */
export async function open(test, command, ...inputs) {
  const files = inputs.map((text, number) => {
    writeFileSync(join(folder, `input${number}`), text);
    return `input${number}`;
  });
  const output = join(folder, command.includes('html') ? 'page.html' : 'picture.svg');
  execFileSync(join(TARGET, 'debug/pmuscope'), [...command.split(' '), ...files, '-o', output], { cwd: folder });

  const [page, url] = [await browser.newPage(), pathToFileURL(output).href];
  /** @type {string[]} */
  const faults = [];
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('console', (message) => faults.push(message.text()));
  page.on('request', (request) => request.url() === url || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/**
 * The text of each element that is shown, with a space between its parts.
 * @param {Page} page
 * @param {string} selector
 */
export function texts(page, selector) {
  return page.$$eval(selector, (elements) =>
    elements
      .filter((element) => element.checkVisibility())
      .map((element) => [...element.childNodes].map((part) => part.textContent?.trim()).filter(Boolean).join(' ')),
  );
}

/**
 * Clicks the last such element whose text holds `text`.
 * @param {Page} page
 * @param {string} selector
 * @param {string} text
 */
export async function click(page, selector, text) {
  const contents = await page.$$eval(selector, (elements) => elements.map((it) => it.textContent ?? ''));
  const element = (await page.$$(selector))[contents.map((it) => it.includes(text)).lastIndexOf(true)];
  assert.ok(element, `no ${selector} has ${text}`);
  await element.click();
  await settle(page);
}

/**
 * A row is filled in a task that follows its opening.
 * @param {Page} page
 */
export function settle(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}
