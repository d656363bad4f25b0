// Every endpoint, against a real service and a made-up trace.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, checkSchema, checked, parametersOf } from './openapi.js';
import {
  HOSTILE, HOSTILE_SHOWN, cleanUp, scratchFolder, serve, streamEvents, synthetic, until, workload,
} from './servers.js';

after(cleanUp);

const isTheSlowOne = (finding) => finding.function === 'compact_segment' && !finding.open
  && finding.kind === 'slow_broadcast';

describe('a service whose names are hostile', () => {
  let server, finding;
  before(async () => {
    server = await workload(4, HOSTILE);
    await server.say('threshold 100', 'rounds 40', 'slow 1', 'tasks 30');
    finding = await server.finding((each) => isTheSlowOne(each) && each.snapshot);
  });
  after(() => server.stop());

  test('state lists the workers, and names are text', async () => {
    const state = await checked(server, 'state');
    assert.equal(state.pid, server.pid);
    assert.equal(state.pools[0].name, HOSTILE_SHOWN);
    assert.deepEqual(state.pools[0].workers.map((worker) => worker.index), [0, 1, 2, 3]);
    assert.equal(state.pools[0].broadcasts, 11);
    assert.ok(Math.abs(state.started_unix_us / 1e3 + state.now / 1e6 - Date.now()) < 60e3);
  });

  test('a finding leads to its broadcast, whose parts add up', async () => {
    await checked(server, 'findings');
    const broadcast = await checked(server, `broadcasts/${finding.broadcast}`);
    const late = broadcast.shares.find((share) => share.critical);
    assert.equal(late.worker, finding.worker);
    assert.equal(late.thread, finding.thread);
    assert.equal(late.function, 'compact_segment');
    assert.equal(late.push_ns + late.notify_ns + late.wakeup_ns + late.waiting_ns + late.running_ns,
      broadcast.duration_ns);
  });

  test('a short list of broadcasts keeps the slowest', async () => {
    const all = await checked(server, 'broadcasts');
    const few = await checked(server, 'broadcasts?limit=3');
    const slowest = ({ broadcasts }) =>
      broadcasts.sort((a, b) => b.duration_ns - a.duration_ns)[0].id;
    assert.deepEqual([all.broadcasts.length, few.broadcasts.length, few.total], [11, 3, 11]);
    assert.equal(slowest(few), slowest(all));
    assert.equal((await checked(server, 'broadcasts?pool=another')).total, 0);
  });

  test('tasks are filtered, sorted and paged', async () => {
    const ids = async (query) => (await checked(server, `tasks?${query}`)).tasks.map((t) => t.id);
    await until(async () => (await ids('state=+Waiting')).length === 30);
    const all = await ids('');
    assert.deepEqual(await ids('order=desc&offset=5&limit=10'), [...all].reverse().slice(5, 15));
    assert.deepEqual(await ids('offset=30'), []);
    const named = await ids('q=ONERROR');
    assert.equal(named.length, 10);
    assert.deepEqual((await ids('sort=name')).slice(0, 10), named);
    const { tasks } = await checked(server, 'tasks?sort=age&q=sleep');
    assert.equal(tasks[0].waits_for.kind, 'sleep');
    assert.deepEqual(tasks.map((t) => t.since), tasks.map((t) => t.since).sort((a, b) => b - a));
  });

  test('the frozen timeline has the culprit and the notify that woke nobody', async () => {
    const { from, to, snapshot, thread } = finding;
    const timeline = await checked(server,
      `timeline?snapshot=${snapshot}&from=${from - 1e4}&to=${to + 1e6}&width=8000`);
    const label = timeline.labels.findIndex((each) => each.function === 'compact_segment');
    assert.equal(timeline.labels[label].name, HOSTILE_SHOWN);
    assert.equal(timeline.lanes.find((lane) => lane.thread === thread).jobs[0][2], label);
    const kinds = timeline.arrows.filter((_, i, all) => i % 5 === 4 && all[i - 2] === thread);
    assert.ok(kinds.includes(1) && kinds.includes(3), `arrows to the late worker: ${kinds}`);
  });

  test('the export and the capture download', async () => {
    const { traceEvents } = await server.json('export');
    assert.ok(traceEvents.some((event) => event.ph === 'X' && event.name === HOSTILE_SHOWN));
    const saved = await server.ask('/api/v1/export?format=rouse');
    assert.equal(saved.bytes.subarray(0, 8).toString(), 'ROUSECAP');
    assert.match(saved.headers['content-disposition'], /^attachment; filename="rouse-\d+\.rouse"$/);
    assert.ok(!saved.bytes.includes(server.token));
  });

  test('the stream sends findings and state, again and again', async () => {
    const reply = await server.open('/api/v1/stream');
    const times = new Set();
    for await (const { name, data } of streamEvents(reply)) {
      checkSchema({ state: 'State', findings: 'Findings' }[name], data);
      if (name === 'state' && times.add(data.now).size === 2) break;
    }
    reply.destroy();
    assert.equal(times.size, 2);
  });

  test('each endpoint takes exactly its documented parameters, and names a bad one', async () => {
    for (const template of Object.keys(api.paths).filter((path) => path !== '/')) {
      const path = template.replace('{id}', finding.broadcast);
      const refusal = async (query) => {
        const reply = await server.ask(`${path}?${query}`);
        assert.equal(reply.status, 400, `${path}?${query}`);
        checkSchema('Error', JSON.parse(reply.text));
        return JSON.parse(reply.text).error;
      };
      const parameters = parametersOf(template);
      const listed = /"colour"; this endpoint takes: (.*)/.exec(await refusal('colour=red'))[1];
      assert.equal(listed, parameters.map(({ name }) => name).join(', ') || 'none');
      for (const { name, schema } of parameters) {
        const values = ['q', 'pool'].includes(name) ? ['a%00b']
          : ['nan', '1e999', '9'.repeat(30), '%ff',
            ...(schema.maximum ? [schema.maximum + 1] : [])];
        for (const value of values) {
          assert.match(await refusal(`${name}=${value}`), new RegExp(`"${name}"`));
        }
      }
    }
    assert.equal((await server.ask('/api/v1/timeline?from=2s&to=1s')).status, 400);
    assert.equal((await server.ask('/api/v1/timeline?snapshot=9999')).status, 410);
    assert.equal((await server.ask('/api/v1/broadcasts/987654321')).status, 404);
    assert.equal((await server.ask('/api/v1/nothing')).status, 404);
  });

  test('times as people type them, out to the extremes', async () => {
    const range = async (query) => {
      const { from, to, end } = await checked(server, `timeline?${query}`);
      return [from, to, end];
    };
    assert.deepEqual((await range('from=1.5+MS&to=2ms')).slice(0, 2), [1.5e6, 2e6]);
    const [from, , end] = await range('from=-250ms');
    assert.equal(end - from, 250e6);
    await range(`from=-${2n ** 60n}&to=${2n ** 60n}&width=8192`);
    await range('from=5&to=5&width=8192');
  });
});

test('a finding keeps its detail after the recorder has overwritten it', async () => {
  const server = await workload(2, 'cache');
  await server.say('threshold 100', 'slow');
  const { snapshot } = await server.finding((each) => isTheSlowOne(each) && each.snapshot);
  const culprits = async (which) =>
    (await server.json(`events?q=compact_segment&kind=job_begin&snapshot=${which}`)).events.length;
  await until(async () => {
    await server.say('rounds 2000');
    return await culprits('new') === 0;
  });
  assert.equal(await culprits(snapshot), 1);
  await server.stop();
});

test('the dashboard answers while every worker is blocked', async () => {
  const server = await workload(4, 'cache');
  await server.say('block');
  const { pools: [pool] } = await checked(server, 'state');
  assert.deepEqual(pool.workers.map((worker) => worker.frames[0].function),
    Array(4).fill('await_release'));
  const finding = await server.finding((each) => each.open && each.kind === 'slow_broadcast'
    && each.snapshot);
  assert.equal((await checked(server, `broadcasts/${finding.broadcast}`)).open, true);
  const { labels, lanes } = await checked(server, 'timeline');
  for (const lane of lanes.slice(0, 4)) {
    assert.equal(labels[lane.jobs[0].at(-4)].name, 'await_release');
  }
  const { text } = await server.ask('/metrics');
  assert.match(text, /^rouse_open_findings\{kind="slow_broadcast"\} 1$/m);
  assert.match(text, /^rouse_oldest_queued_age_seconds\{.*\} \d+\.\d+$/m);
  assert.match((await server.ask('/')).text, /<title>rouse<\/title>/);

  // Whoever is studying the open finding keeps its detail when it ends.
  await server.say('release');
  await server.finding((each) => !each.open && each.broadcast === finding.broadcast);
  await checked(server, `timeline?snapshot=${finding.snapshot}`);
  await server.stop();
});

test('a process with no pool yet gives empty replies', async () => {
  const server = await workload(0, 'none');
  for (const path of ['state', 'findings', 'broadcasts', 'tasks', 'timeline', 'events']) {
    const lists = Object.entries(await checked(server, path))
      .filter(([key, value]) => Array.isArray(value) && key !== 'remarks');
    assert.deepEqual(lists.flatMap(([, list]) => list), [], path);
  }
  assert.equal((await server.json('export')).traceEvents.length, 1);
  await server.stop();
});

describe('a trace', () => {
  let server;
  before(async () => { server = await synthetic(60e3, 5); });
  after(() => server.stop());

  test('pages of events join up, in both directions', async () => {
    const whole = (await checked(server, 'events?to=2ms&limit=1000')).events;
    assert.ok(whole.length > 200 && whole.length < 1000);
    for (const order of ['asc', 'desc']) {
      const seen = [];
      for (let next = {}; next;) {
        const query = new URLSearchParams({ to: '2ms', order, limit: 7, ...next });
        const page = await checked(server, `events?${query}`);
        seen.push(...page.events);
        next = page.next;
      }
      assert.deepEqual(order === 'asc' ? seen : seen.reverse(), whole);
    }
  });

  test('zoomed out it is a mix with the slowest arrows, zoomed in single steps', async () => {
    const far = await checked(server, 'timeline?width=500');
    assert.equal(far.lanes[0].mix.length, 500 * 5);
    assert.equal(far.lanes[0].gaps.length, 2);
    assert.deepEqual([far.arrows.length, far.arrows[2], far.arrows[4]], [5, 1, 3]);
    assert.ok(far.arrows_left_out > 1000);
    const near = await checked(server, 'timeline?from=1ms&to=1.2ms&threads=2');
    assert.deepEqual([near.lanes.length, near.threads.length, near.arrows_left_out], [1, 5, 0]);
    assert.ok(near.labels.some((label) => label.fields?.outcome === 'empty'));
  });

  test('its export nests, and every arrow points forwards', async () => {
    const slices = (await server.json('export')).traceEvents.filter((event) => event.ph === 'X');
    const ns = (us) => Math.round(us * 1e3);
    const ends = new Map();
    const starts = new Map(slices.filter((s) => s.flow_out).map((s) => [s.bind_id, s]));
    for (const slice of slices.sort((a, b) => a.ts - b.ts)) {
      const open = (ends.get(slice.tid) ?? []).filter((end) => end > ns(slice.ts));
      const end = ns(slice.ts) + ns(slice.dur);
      assert.ok(open.every((outer) => outer >= end));
      ends.set(slice.tid, [...open, end]);
      if (slice.flow_in) assert.ok(starts.get(slice.bind_id).ts < slice.ts);
    }
    assert.ok(starts.size > 1000);
  });
});

test('numbers keep their points in a program whose locale has decimal commas', async () => {
  const env = { LOCPATH: scratchFolder(), LC_ALL: 'comma' };
  execFileSync('localedef', ['-i', 'de_DE', '-f', 'ISO-8859-1', `${env.LOCPATH}/comma`]);
  const point = execFileSync('locale', ['decimal_point'], { env: { ...process.env, ...env } });
  assert.equal(String(point), ',\n');

  const server = await serve('tests/web/workload', [2, 'café'], { env });
  await server.say('threshold 100', 'rounds 8', 'slow');
  const { summary, evidence } = await server.finding(isTheSlowOne);
  assert.doesNotMatch([summary, ...evidence].join(' '), /\d,\d+ [mµn]?s\b/);
  assert.equal((await checked(server, 'state')).pools[0].name, 'café');
  assert.equal((await checked(server, 'timeline?from=1.5ms')).from, 1.5e6);
  assert.ok((await server.json('export')).traceEvents.some(({ ts }) => ts % 1 > 0));
  const { text } = await server.ask('/metrics');
  assert.match(text, /le="0\.000001"/);
  assert.match(text, /^rouse_broadcast_duration_seconds_sum{.*} \d+\.\d+$/m);
  await server.kill(); // glibc leaks its copy of LOCPATH, which a clean exit would report
});

test('a frozen moment ends where its events do', async (t) => {
  const server = await workload(2, 'cache');
  await server.say('threshold 100', 'slow');
  await sleep(150); // usually it is then frozen after the fact; the outcome must be the same
  await server.say('rounds 8');
  const { snapshot } = await server.finding((each) => isTheSlowOne(each) && each.snapshot);
  const { start, end } = await server.json(`timeline?snapshot=${snapshot}`);

  await t.test('in its export', async () => {
    const states = (await server.json(`export?snapshot=${snapshot}`)).traceEvents
      .filter((event) => event.cat === 'state');
    const first = Math.min(...states.map(({ ts }) => ts));
    const last = Math.max(...states.map(({ ts, dur }) => ts + dur));
    assert.ok(Math.round((last - first) * 1e3) <= end - start);
  });
  await t.test('in its capture, opened again', async () => {
    const file = `${scratchFolder()}/frozen.rouse`;
    const { bytes } = await server.ask(`/api/v1/export?format=rouse&snapshot=${snapshot}`);
    writeFileSync(file, bytes);
    const opened = await serve('bin/rouse', ['open', file]);
    const states = async (from, query) => (await from.json(`export${query}`)).traceEvents
      .filter((event) => event.cat === 'state');
    assert.deepEqual(await states(opened, ''), await states(server, `?snapshot=${snapshot}`));
    assert.ok((await opened.json('findings')).findings.some(isTheSlowOne));
    await opened.kill();
  });
  await t.test('in its broadcasts', async () => {
    const { broadcasts } = await server.json(`broadcasts?snapshot=${snapshot}`);
    assert.ok(broadcasts.length > 0);
    assert.deepEqual(broadcasts.filter(({ began }) => began > end), []);
  });
  await server.stop();
});
