// Running each test in the system's Chromium and Firefox, headless and with no network.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { launch } from 'puppeteer-core';

import { need, write } from './program.js';

/** @import { TestContext } from 'node:test' */
/** @import { LaunchOptions, Page } from 'puppeteer-core' */

/** How long anything may take, in milliseconds. It is generous, for a machine that is busy. */
export const DEADLINE = 120_000;

/** @type {Record<string, LaunchOptions>} */
const BROWSERS = {
  Chromium: {
    browser: 'chrome',
    executablePath: process.env.CHROMIUM ?? findProgram('chromium', 'chromium-browser'),
    pipe: true,
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-gpu',
      '--disable-quic',
      '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND',
      // Chromium has no sandbox for root, which CI is.
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ],
  },
  Firefox: {
    browser: 'firefox',
    executablePath: process.env.FIREFOX ?? findProgram('firefox-esr', 'firefox'),
    extraPrefsFirefox: {
      'app.normandy.enabled': false,
      'browser.region.network.url': '',
      'dom.push.connection.enabled': false,
      'media.gmp-manager.updateEnabled': false,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
      'network.dns.disabled': true,
      'network.proxy.type': 0,
      'network.trr.mode': 5,
      'services.settings.server': 'data:,#remote-settings-dummy/v1',
      'toolkit.telemetry.server': '',
    },
  },
};

/** @param {...string} names */
function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

/** @type {Map<string, Promise<Page>>} By browser. The tests share a tab, since a new one is slow to open. */
const tabs = new Map();
after(() => Promise.allSettled([...tabs.values()].map(async (tab) => (await tab).browser().close())));

/** @param {string} name */
async function tabOf(name) {
  const options = { ...BROWSERS[name], timeout: DEADLINE, protocolTimeout: DEADLINE };
  // In the tab that Firefox starts with, the address bar has the focus.
  const tab = tabs.get(name) ?? launch(options).then((browser) => browser.newPage());
  tabs.set(name, tab);
  await (await tab).setViewport({ width: 1280, height: 900 });
  return tab;
}

let visits = 0;

/** @typedef {(command: string, ...inputs: string[]) => Promise<Page>} Open */

/**
 * Adds a test for each browser. Its `open` runs the program, as `run` does, and opens what that wrote.
 * The test fails if the page has an error, logs a message or asks for any other file.
 * @param {string} title
 * @param {(open: Open, context: TestContext) => Promise<void>} body
 */
export function testInBrowsers(title, body) {
  for (const [name, { executablePath }] of Object.entries(BROWSERS)) {
    test(`${name}: ${title}`, { timeout: 5 * DEADLINE }, async (context) => {
      if (!need(context, executablePath !== undefined, name)) return;
      const page = await tabOf(name);
      context.after(() => ['pageerror', 'console', 'request'].forEach((event) => page.removeAllListeners(event)));
      /** @type {string[]} */
      const faults = [];
      let url = '';
      page.on('pageerror', (error) => faults.push(String(error)));
      page.on('console', (message) => faults.push(message.text()));
      page.on('request', (request) => request.url() === url || faults.push(request.url()));
      await body(async (command, ...inputs) => {
        // An address of its own keeps a browser from restoring the fields of an earlier visit.
        url = `${pathToFileURL(write(command, ...inputs)).href}?${++visits}`;
        await page.goto(url, { timeout: DEADLINE });
        return page;
      }, context);
      assert.deepEqual(faults, []);
    });
  }
}
