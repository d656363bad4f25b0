// The Chromium on PATH, or the one that CHROMIUM names, driven by Playwright.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const PATIENCE = Number(process.env.PATIENCE ?? 60e3);

export function startBrowser() {
  const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error('install chromium, or set CHROMIUM to its path');
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking',
    '--disable-component-update', '--disable-sync', '--enable-precise-memory-info'];
  return chromium.launch({ executablePath, args, ignoreDefaultArgs: ['--hide-scrollbars'] });
}

/** Opens a page. `page.errors` collects whatever it logs as an error or fails to catch. */
export async function openPage(browser, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(PATIENCE);
  page.errors = [];
  page.on('console', (message) => message.type() === 'error' && page.errors.push(message.text()));
  page.on('pageerror', (error) => page.errors.push(error.stack));
  await page.goto(address);
  await page.evaluate(async () => { window.state = (await import('./store.js')).state; });
  return page;
}

/** Waits until `test`, which runs in the page, is true of the dashboard's state. */
export async function waitFor(page, test, arg = null) {
  const expression = `(${test})(window.state, ${JSON.stringify(arg)})`;
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline;) {
    const result = await page.evaluate(expression);
    if (result) return result;
    await page.waitForTimeout(15);
  }
  throw new Error(`never came true: ${test}\n${page.errors.join('\n')}`);
}

/** Waits until the timeline's data is the data for its view, and has been drawn. */
export async function settled(page) {
  await waitFor(page, ({ timeline, view, following, viewport }) => timeline && (following
    || (Math.abs(timeline.to - (view.to + (view.to - view.from) / 4)) < 2
      && (viewport.threads ?? []).every((thread) => timeline.lanes.has(thread)))));
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}
