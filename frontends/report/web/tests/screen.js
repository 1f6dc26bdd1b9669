// Reading a page and acting on it as a user does. Whatever may come late is waited for.

import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

import { DEADLINE } from './browser.js';

/** @import { KeyInput, Page } from 'puppeteer-core' */

const POLL_MILLISECONDS = 20;

/**
 * The text of each element that is shown, with a space between its parts.
 * @param {Page} page
 * @param {string} selector
 */
export function texts(page, selector) {
  return page.$$eval(selector, (elements) =>
    elements
      .filter((element) => element.checkVisibility())
      .map((element) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        const parts = [];
        while (walker.nextNode()) {
          if (walker.currentNode.parentElement?.checkVisibility()) parts.push(walker.currentNode.textContent?.trim());
        }
        return parts.filter(Boolean).join(' ');
      }),
  );
}

/**
 * Waits for `read` to give what is expected, and fails with the difference if it never does.
 * @template Value
 * @param {() => Promise<Value>} read
 * @param {Value} expected
 * @returns {Promise<void>}
 */
export async function eventually(read, expected, deadline = Date.now() + DEADLINE) {
  const value = await read();
  if (isDeepStrictEqual(value, expected) || Date.now() > deadline) return assert.deepEqual(value, expected);
  await setTimeout(POLL_MILLISECONDS);
  return eventually(read, expected, deadline);
}

/**
 * Waits for the elements that are shown to have these texts.
 * @param {Page} page
 * @param {string} selector
 * @param {string[]} expected
 */
export function shows(page, selector, expected) {
  return eventually(() => texts(page, selector), expected);
}

/**
 * Like `shows`, but more elements may follow.
 * @param {Page} page
 * @param {string} selector
 * @param {string[]} expected
 */
export function startsWith(page, selector, expected) {
  return eventually(async () => (await texts(page, selector)).slice(0, expected.length), expected);
}

/**
 * Clicks the first such element whose text holds `text`, once there is one.
 * @param {Page} page
 * @param {string} selector
 * @param {string} text
 */
export async function click(page, selector, text) {
  const found = await page.waitForFunction(
    (wanted, held) => [...document.querySelectorAll(wanted)].find((it) => it.textContent?.includes(held)),
    { timeout: DEADLINE, polling: POLL_MILLISECONDS },
    selector,
    text,
  );
  const element = /** @type {import('puppeteer-core').ElementHandle} */ (found);
  // At the top of the window, the table's header could cover it.
  await element.evaluate((it) => it.scrollIntoView({ block: 'center' }));
  await element.click();
}

/**
 * @param {Page} page
 * @param {...KeyInput} keys
 */
export async function press(page, ...keys) {
  // oxlint-disable-next-line no-await-in-loop -- keys are pressed in turn
  for (const key of keys) await page.keyboard.press(key);
}
