// Times the server and the dashboard:  node tests/web/bench.js [trace] [browser] [service] [cost]
// It needs the targets web_synthetic and web_workload, and an otherwise idle machine.
import { readFileSync, readdirSync } from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { openPage, settled, startBrowser, waitFor } from './chromium.js';
import { synthetic, workload } from './servers.js';

const EVENTS = Number(process.env.EVENTS ?? 5e6);
const COST_SECONDS = Number(process.env.COST_SECONDS ?? 8);
const agent = new http.Agent({ keepAlive: true });

function report(name, value, unit, target, note = '') {
  const verdict = target ? `${value <= target ? 'within' : 'OVER'} ${target}` : '';
  console.log(`${name.padEnd(62)}${value.toFixed(2).padStart(9)} ${unit.padEnd(3)}`, verdict, note);
}

const quantile = (values, q) =>
  [...values].sort((a, b) => a - b)[Math.floor(q * (values.length - 1))];

/** The whole round trip, as a client sees it. */
async function timeRequest(server, path) {
  const start = performance.now();
  const reply = await server.open(path, { agent });
  let bytes = 0;
  for await (const chunk of reply) bytes += chunk.length;
  if (reply.statusCode !== 200) throw new Error(`${path}: ${reply.statusCode}`);
  return { ms: performance.now() - start, bytes };
}

/** With `gap`, each request comes after the server's cached sample has expired. */
async function timePath(server, label, path, { runs = 5, target, gap = 0 } = {}) {
  const results = [];
  for (let i = 0; i < runs; i++) {
    results.push(await timeRequest(server, path.startsWith('/') ? path : `/api/v1/${path}`));
    if (gap) await sleep(gap);
  }
  report(`${label}: ${path}`, quantile(results.map(({ ms }) => ms), 0.5), 'ms', target,
    `(${Math.ceil(results[0].bytes / 1024)} KiB)`);
}

async function trace() {
  for (const [events, lanes] of [[10e3, 3], [EVENTS, 64]]) {
    const server = await synthetic(events, lanes);
    const label = `${events} events, ${lanes} lanes`;
    await timePath(server, `${label}, indexing`, 'timeline?width=1', { runs: 1 });
    const { end } = await server.json('timeline?width=1');
    const times = [];
    for (let length = end; length > 1e3; length = Math.round(length / 2)) {
      for (const share of [0.1, 0.5, 0.9]) {
        const from = Math.round((end - length) * share);
        const path = `/api/v1/timeline?from=${from}&to=${from + length}&width=3000`;
        times.push((await timeRequest(server, path)).ms);
      }
    }
    report(`${label}: timeline at every zoom, median`, quantile(times, 0.5), 'ms');
    report(`${label}: timeline at every zoom, worst`, quantile(times, 1), 'ms', 50);
    for (const path of ['findings', 'broadcasts', 'broadcasts/3', 'events?limit=1000',
      'events?q=absent', '/metrics']) await timePath(server, label, path);
    for (const path of ['export?format=rouse', 'export']) {
      await timePath(server, label, path, { runs: 1 });
    }
    await server.stop();
  }
}

/** Pans for a while. Reading a pixel back makes the time include the rasterising. */
const timeFrames = (page) => page.evaluate(async () => {
  const { draw } = await import('./timeline.js');
  const { moveTo } = await import('./actions.js');
  const pen = document.getElementById('canvas').getContext('2d');
  const times = [];
  for (let i = 0; i < 45; i++) {
    await new Promise(requestAnimationFrame);
    const { from, to } = window.state.view;
    moveTo({ from: from + (to - from) / 80, to: to + (to - from) / 80 });
    const start = performance.now();
    draw();
    pen.getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
  }
  return times;
});

/** From when the server has the capture, through loading the page, to its first frame. */
async function firstPicture(chromium, label, events, target) {
  const blank = await chromium.newPage({ viewport: { width: 1920, height: 1080 } });
  await sleep(1000); // for the new tab's own start to be over
  let readAt;
  const server = await synthetic(events, 64, { onLine: () => { readAt ??= performance.now(); } });
  const page = await openPage({ newPage: () => blank }, server.address);
  await waitFor(page, (state) => state.timeline);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  report(`first picture, ${events} events${label}`, performance.now() - readAt, 'ms', target);
  return { page, server };
}

async function browser() {
  const chromium = await startBrowser();
  const small = await firstPicture(chromium, ', in a browser just started', 10e3);
  await small.page.close();
  await small.server.stop();
  const { page, server } = await firstPicture(chromium, '', EVENTS, 1000);
  let heap = 0;
  for (const unfolded of [false, true]) {
    const frames = [];
    for (const share of [0.9, 0.1, 0.01, 0.002, 0.0003]) {
      await page.evaluate(async ([part, all]) => {
        const { start, end, threads } = window.state.timeline;
        const { update } = await import('./store.js');
        update({ toggled: new Set(all ? threads.map((t) => t.thread) : []),
          view: { from: start + 1e6, to: start + 1e6 + (end - start) * part } });
      }, [share, unfolded]);
      await settled(page);
      frames.push(...await timeFrames(page));
      heap = Math.max(heap, await page.evaluate(() => performance.memory.usedJSHeapSize));
    }
    const label = `a frame while panning, lanes ${unfolded ? 'unfolded' : 'folded'}`;
    report(`${label}, median`, quantile(frames, 0.5), 'ms');
    report(`${label}, p95`, quantile(frames, 0.95), 'ms', 16,
      `(worst ${quantile(frames, 1).toFixed(1)})`);
  }
  report('browser heap, peak', heap / 1e6, 'MB', 100);
  await chromium.close();
  await server.stop();
}

async function service() {
  for (const [workers, tasks] of [[2, 10], [64, 20e3], [256, 10]]) {
    const server = await workload(workers, 'cache');
    await server.say('threshold 1000', `tasks ${tasks}`, 'rounds 600');
    const label = `${workers} workers, ${tasks} tasks`;
    await timePath(server, label, 'state', { runs: 101, target: workers === 64 && 2 });
    for (const path of ['findings', '/metrics', 'broadcasts', 'tasks?sort=name', 'timeline',
      'timeline?snapshot=new', 'events', 'export']) {
      await timePath(server, label, path, { runs: 3, gap: 110 });
    }
    await server.stop();
  }
}

function serverCpuNs(pid) {
  const read = (tid, file) => readFileSync(`/proc/${pid}/task/${tid}/${file}`, 'utf8');
  const tid = readdirSync(`/proc/${pid}/task`).find((each) => read(each, 'comm') === 'rouse-web\n');
  return Number(read(tid, 'schedstat').split(' ')[0]);
}

async function cost() {
  const chromium = await startBrowser();
  for (const [workers, watched] of [[4, false], [4, true], [64, true]]) {
    const server = await workload(workers, 'cache');
    await server.say('threshold 1000', 'rounds 6000', 'traffic 300');
    const page = watched && await openPage(chromium, server.address);
    await sleep(1500);
    const [cpu, start] = [serverCpuNs(server.pid), performance.now()];
    await sleep(COST_SECONDS * 1e3);
    const share = (serverCpuNs(server.pid) - cpu) / 1e4 / (performance.now() - start);
    report(`${workers} busy workers, ${watched ? 'dashboard open' : 'nobody watching'}`, share,
      '%', 2, 'of a core');
    if (page) await page.close();
    await server.stop();
  }
  await chromium.close();
}

const parts = { trace, browser, service, cost };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
  await parts[name]();
}
agent.destroy();
