// The dashboard in Chromium, as a person would use it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { openPage, settled, startBrowser, waitFor } from './chromium.js';
import { HOSTILE, HOSTILE_SHOWN, serve, synthetic, until, workload } from './servers.js';

let browser;
before(async () => { browser = await startBrowser(); });
after(() => browser.close());

/** Runs `walk` on a page of `server`, which must log no error. */
async function visit(server, walk, options) {
  const page = await openPage(browser, server.address, options);
  try {
    await walk(page, server);
    assert.deepEqual(page.errors, []);
  } finally {
    await page.close();
    await server.kill();
  }
}

const read = (page, key) => page.evaluate((name) => window.state[name], key);
const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/**
 * The one click from the URL to the cause. Returns the finding, once it is framed. A scenario may
 * repeat its trouble just as the click lands, and then it takes another.
 */
const openFinding = (page, wanted) => until(async () => {
  const fits = (finding) => Object.entries(wanted).every(([key, value]) => finding[key] === value);
  const listed = (await read(page, 'findings'))?.findings.find(fits);
  if (!listed) return null;
  await page.locator(`[data-finding="${listed.id}"]`).click();
  await waitFor(page, (state) => !state.following && state.reveal);
  await settled(page);
  const finding = await read(page, 'finding');
  if (fits(finding)) return finding;
  await page.keyboard.press('Escape');
  return null;
});

/** How many of the timeline's pixels have the colour of a CSS variable. */
const pixelsOf = (page, variable) => page.evaluate((name) => {
  const canvas = document.getElementById('canvas');
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
  copy.fillStyle = getComputedStyle(canvas).getPropertyValue(name);
  copy.fillRect(0, 0, 1, 1);
  copy.drawImage(canvas, 0, 1);
  const pixels = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  return pixels.filter((pixel) => pixel === pixels[0]).length - 1;
}, variable);

test('slow-broadcast: one click names the late worker and its function', async () => {
  await visit(await serve('examples/scenario', ['slow-broadcast']), async (page) => {
    const finding = await openFinding(page, { kind: 'slow_broadcast', open: false,
      function: 'compact_segment' });
    await shows(page, '.finding.selected .summary', `Worker ${finding.worker}`);
    await shows(page, '.step.culprit', 'compact_segment');
    await shows(page, '.waterfall tr.critical', 'compact_segment');
    await shows(page, '#status', 'Frozen');
    assert.equal(await page.locator('.waterfall tbody tr').count(), 4);
    assert.ok(await page.locator('.bar.slow').count() >= 1);
    const view = await read(page, 'view');
    assert.ok(view.from < finding.from && view.to > finding.to);
    assert.ok(view.to - view.from < 3 * finding.duration_ns);
    assert.ok(await pixelsOf(page, '--alarm') > 1000);
  });
});

test('lost-wakeup: the chain shows the interleaving, step by step', async () => {
  await visit(await serve('examples/scenario', ['lost-wakeup']), async (page) => {
    const { chain } = await openFinding(page, { kind: 'lost_wakeup' });
    const order = ['push', 'notify', 'last_look', 'park'];
    assert.deepEqual(chain.map((step) => step.what).filter((what) => order.includes(what)), order);
    assert.equal(await page.locator('.step').count(), chain.length);
    assert.ok(await pixelsOf(page, '--alarm') > 3000);
    for (let i = 0; i <= chain.findIndex((step) => step.what === 'notify'); i++) {
      await page.keyboard.press(']');
    }
    await shows(page, '.step[aria-current="true"]', /notif/i);
    await waitFor(page, ({ timeline, view }) => timeline.arrows.some((arrow) =>
      arrow.kind === 'noop' && arrow.from > view.from && arrow.from < view.to));
  });
});

test('deadlock: the cycle is listed, and the stuck worker leads the table', async () => {
  await visit(await serve('examples/scenario', ['deadlock']), async (page) => {
    const finding = await openFinding(page, { kind: 'deadlock' });
    await shows(page, '.finding.selected .badge', 'ongoing');
    await shows(page, '.chain', 'mutex');
    await page.locator('#workers-tab').click();
    await shows(page, '#workers tr.critical', finding.function);
    await shows(page, '#workers tr.critical', 'waits for mutex');
    assert.ok(await pixelsOf(page, '--alarm') > 1000);
  });
});

test('keys, pointer, search and the URL', async () => {
  await visit(await synthetic(100e3, 5), async (page) => {
    await shows(page, '#status', 'LTTng trace');
    await waitFor(page, (state) => !state.following);
    const length = async () => {
      const { from, to } = await read(page, 'view');
      return to - from;
    };
    const whole = await length();
    await page.keyboard.press('w');
    assert.ok(await length() < whole);
    const { from } = await read(page, 'view');
    await page.keyboard.press('d');
    assert.ok((await read(page, 'view')).from > from);

    await page.keyboard.press('/');
    await page.keyboard.type('COMPACT');
    await page.keyboard.press('Enter');
    await shows(page, '.inspection', 'compact_segment');
    await waitFor(page, ({ view }) => Math.round(view.to - view.from) === 120e6);
    await page.keyboard.press('Escape');
    await page.keyboard.press('f');
    assert.equal(Math.round(await length()), 48e6);

    const { x, y, width } = await page.locator('#canvas').boundingBox();
    const across = (share) => x + 150 + (width - 150) * share;
    await settled(page);
    await page.mouse.move(across(0.5), y + 82);
    await shows(page, '#tooltip', 'store.c:30');
    await page.mouse.down();
    await page.mouse.move(across(0.75), y + 82, { steps: 3 });
    await page.mouse.up();
    const measure = await read(page, 'measure');
    assert.ok(Math.abs(measure.to - measure.from - 12e6) < 0.2e6);
    await page.mouse.wheel(0, -200);
    await waitFor(page, ({ view }) => view.to - view.from < 40e6);

    const view = await read(page, 'view');
    assert.ok(Math.abs(view.from + 0.75 * (view.to - view.from) - measure.to) < 0.2e6);
    await page.waitForURL((url) => url.hash.includes(`from=${Math.round(view.from)}`));
    const copy = await openPage(browser, page.url());
    await settled(copy);
    assert.equal((await read(copy, 'view')).to, Math.round(view.to));
    assert.equal(await copy.locator('#search').inputValue(), 'COMPACT');
    await copy.close();

    await page.keyboard.press('?');
    await shows(page, 'dialog[open]', 'Frame the selection');
  });
});

test('"woken by" leads to the notify that ended a sleep', async () => {
  const server = await synthetic(10e3, 3);
  await visit({ ...server, address: `${server.address}#from=900000&to=1200000` }, async (page) => {
    await settled(page);
    const { x, y } = await page.locator('#canvas').boundingBox();
    await page.mouse.click(x + 200, y + 62);
    await shows(page, '.inspection', 'park: epoll');
    await page.locator('dt:text("Woken by") + dd button').click();
    await shows(page, '.inspection .caption', /notify_worker_latch_is_set on main/);
    await page.keyboard.press(']');
    await shows(page, '.inspection .caption', 'on cache worker 0');
  });
});

test('live: hostile names, the tables, pausing, downloads and a lost server', async () => {
  const server = await workload(2, HOSTILE);
  await server.say('threshold 100', 'tasks 70', 'slow 1');
  await visit(server, async (page) => {
    await shows(page, '#status', 'Live');
    await shows(page, '#workers', HOSTILE_SHOWN);
    await page.locator('#tasks-tab').click();
    await shows(page, '#tasks-pager', '1–50 of 70');
    await page.getByLabel('Next page').click();
    await shows(page, '#tasks-pager', '51–70 of 70');
    await page.locator('#tasks-filter').fill('onerror');
    await shows(page, '#tasks-pager', '1–24 of 24');
    await page.locator('[data-sort="id"]').click();
    await waitFor(page, ({ tasks }) => tasks.tasks[0].id > tasks.tasks[1].id);

    await page.locator('#follow').click();
    await waitFor(page, (state) => state.snapshot);
    const { end } = await page.evaluate(() => ({ end: window.state.timeline.end }));
    await waitFor(page, (state, paused) => state.process.now > paused + 4e8, end);
    assert.equal(await page.evaluate(() => window.state.timeline.end), end);
    await page.locator('#follow').click();
    await waitFor(page, (state, paused) => state.timeline.end > paused, end);

    await openFinding(page, { function: 'compact_segment', kind: 'slow_broadcast' });
    await shows(page, '.waterfall', HOSTILE_SHOWN);
    assert.equal(await page.locator('main img').count(), 0);

    for (const [id, start] of [['#save-capture', 'ROUSECAP'], ['#save-perfetto', '{"displa']]) {
      const [download] = await Promise.all([page.waitForEvent('download'), page.click(id)]);
      assert.equal(readFileSync(await download.path(), 'latin1').slice(0, 8), start);
    }

    assert.equal(await read(page, 'theme'), 'dark');
    await page.locator('#theme').click();
    await settled(page);
    assert.equal(await read(page, 'theme'), 'light');
    assert.ok(await pixelsOf(page, '--surface') > 10e3);

    assert.deepEqual(page.errors, []);
    await server.stop();
    await shows(page, '#banner', 'does not answer');
    await shows(page, '.waterfall', HOSTILE_SHOWN);
    page.removeAllListeners('console');
    page.errors = page.errors.filter((error) => !error.includes('net::ERR_'));
  }, { colorScheme: 'dark' });
});

test('attached: stopped, then exited with its last moments on view', async () => {
  const target = await workload(2, 'cache');
  await target.say('rounds 20');
  await visit(await serve('bin/rouse', ['attach', target.pid]), async (page) => {
    await shows(page, '#status', 'Live');
    process.kill(target.pid, 'SIGSTOP');
    await shows(page, '#banner', 'is stopped');
    await target.kill();
    await shows(page, '#banner', 'has exited');
    await settled(page);
    assert.ok(await pixelsOf(page, '--running') > 0);
  });
});

test('a repeat of the trouble does not replace the finding that is being studied', async () => {
  const server = await workload(1, 'cache');
  await server.say('block');
  await visit(server, async (page) => {
    const { broadcast } = await openFinding(page, { kind: 'slow_broadcast' });
    await server.say('release', 'rounds 1', 'block');
    await waitFor(page, ({ findings }, first) => findings.findings.some((each) =>
      each.open && each.broadcast > first), broadcast);
    await shows(page, '.finding.selected .summary', `Broadcast ${broadcast} `);
  });
});

test('a server that falls silent is not called live', async () => {
  await visit(await workload(1, 'cache'), async (page, server) => {
    await page.clock.install();
    await waitFor(page, (state, seen) => state.process?.now > seen,
      await waitFor(page, (state) => state.process?.now));
    process.kill(server.pid, 'SIGSTOP');
    await until(async () => {
      await page.clock.fastForward(13e3);
      return await read(page, 'connection') === 'lost';
    });
    process.kill(server.pid, 'SIGCONT');
    await waitFor(page, (state) => state.connection === 'open');
  });
});

test('with no pool yet, each part says what will appear', async () => {
  await visit(await workload(0, 'none'), async (page) => {
    await shows(page, '#findings', 'No findings');
    await shows(page, '#lanes', 'Nothing has been recorded yet');
    await shows(page, '#workers', 'no pool yet');
    for (const key of 'wasdf0[]jl') await page.keyboard.press(key);
    await shows(page, '#status', /Live|Paused/);
  });
});
