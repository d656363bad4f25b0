// Takes a picture of every view, to be looked at:  node tests/web/screenshots.js FOLDER [FILTER]
// FILTER is a regular expression for names such as "lost-wakeup-dark-wide".
// With LTTNG_TRACE set to what `rouse record` made of a slow broadcast, it pictures that too.
import { join } from 'node:path';
import { openPage, settled, startBrowser, waitFor } from './chromium.js';
import { serve, synthetic, workload } from './servers.js';

const [folder, filter = ''] = process.argv.slice(2);
const SIZES = { laptop: { width: 1366, height: 768 }, wide: { width: 2200, height: 1200 } };

async function openFinding(page) {
  await page.locator('[data-finding]').first().click();
  await waitFor(page, (state) => !state.following && state.reveal);
}

async function busy(workers) {
  const server = await workload(workers, 'cache');
  await server.say('threshold 50', 'tasks 120', 'traffic 3000');
  await new Promise((done) => setTimeout(done, 900));
  await server.say('slow');
  return server;
}

async function tour(page, shoot) {
  await page.locator('[data-finding]').first().waitFor();
  await shoot('live');
  await openFinding(page);
  await shoot('finding');
  await page.keyboard.press('l');
  await waitFor(page, (state) => state.fixed || !state.broadcasts.snapshot);
  await page.locator('.bar:not(.slow)').last().click();
  await settled(page);
  await page.keyboard.press('s');
  await page.keyboard.press('s');
  await shoot('broadcast');
  await page.locator('#search').fill('reload_config');
  await page.keyboard.press('Enter');
  await waitFor(page, (state) => state.inspection?.events.length);
  await page.locator('#search').fill('');
  const { x, y, width } = await page.locator('#canvas').boundingBox();
  await page.mouse.move(x + width / 2, y + 62);
  await shoot('details');
  await page.locator('#tasks-tab').click();
  await waitFor(page, (state) => state.tasks);
  await shoot('tasks');
}

const scenario = (name) => [() => serve('examples/scenario', [name]), async (page, shoot) => {
  await waitFor(page, (state, kind) => state.findings?.findings[0]?.kind === kind,
    name.replace('-', '_'));
  await openFinding(page);
  await shoot('finding');
  await page.locator('.step').nth(1).click();
  await shoot('step');
}];

async function attached() {
  const target = await busy(2);
  return { ...await serve('bin/rouse', ['attach', target.pid]), target };
}

async function stopAndExit(page, shoot, { target }) {
  await settled(page);
  process.kill(target.pid, 'SIGSTOP');
  await waitFor(page, (state) => state.process.status === 'stopped');
  await shoot('stopped');
  await target.kill();
  await waitFor(page, (state) => state.process.status === 'exited');
  await shoot('exited');
}

async function searchSteps(page, shoot) {
  await shoot('whole');
  await openFinding(page);
  await shoot('finding');
  await page.locator('#search').fill('find_work');
  await page.keyboard.press('Enter');
  await waitFor(page, (state) => state.inspection?.events.length);
  await shoot('steps');
}

const { LTTNG_TRACE } = process.env;
const SCENES = {
  two: [() => busy(2), tour],
  many: [() => busy(64), tour],
  trace: [() => synthetic(1e6, 64), tour],
  'slow-broadcast': scenario('slow-broadcast'),
  'lost-wakeup': scenario('lost-wakeup'),
  deadlock: scenario('deadlock'),
  attached: [attached, stopAndExit],
  ...LTTNG_TRACE && { lttng: [() => serve('bin/rouse', ['open', LTTNG_TRACE]), searchSteps] },
  empty: [() => workload(0, 'cache'), async (page, shoot, server) => {
    await shoot('start');
    await page.keyboard.press('?');
    await shoot('help');
    await page.keyboard.press('Escape');
    await server.kill();
    await waitFor(page, (state) => state.connection === 'lost');
    await shoot('disconnected');
  }],
};

const browser = await startBrowser();
for (const [scene, [start, walk]] of Object.entries(SCENES)) {
  for (const colorScheme of ['light', 'dark']) {
    for (const [size, viewport] of Object.entries(SIZES)) {
      const name = `${scene}-${colorScheme}-${size}`;
      if (!new RegExp(filter).test(name)) continue;
      const server = await start();
      const page = await openPage(browser, server.address, { viewport, colorScheme });
      await walk(page, async (view) => {
        await settled(page);
        await page.screenshot({ path: join(folder, `${name}-${view}.png`) });
      }, server);
      console.log(name, ...page.errors);
      await page.close();
      await server.kill();
    }
  }
}
await browser.close();
