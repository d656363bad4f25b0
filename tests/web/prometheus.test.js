// The metrics and the alert rules, against a real Prometheus on loopback.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import {
  HOSTILE, HOSTILE_SHOWN, SOURCE, launch, scratchFolder, until, workload,
} from './servers.js';

const RULES = join(SOURCE, 'web/alerts.yaml');
const promtool = (args, input) => execFileSync('promtool', args, { input, stdio: 'pipe' });

let server;
before(async () => {
  server = await workload(3, HOSTILE);
  await server.say('rounds 40', 'block');
});
after(() => server.stop());

test('promtool accepts the metrics and the rules, which fire when they should', async () => {
  promtool(['check', 'metrics'], (await server.ask('/metrics')).text);
  promtool(['check', 'rules', RULES]);
  promtool(['test', 'rules', join(SOURCE, 'tests/web/alerts.test.yaml')]);
});

test('Prometheus scrapes the server, and has every series that the rules use', async (t) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'prometheus.yml'), JSON.stringify({
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [RULES],
    scrape_configs: [{
      job_name: 'rouse',
      authorization: { credentials: server.token },
      static_configs: [{ targets: [`${server.place.host}:${server.place.port}`] }],
    }],
  }));
  const { child, kill } = launch('prometheus', [`--config.file=${folder}/prometheus.yml`,
    `--storage.tsdb.path=${folder}/data`, '--web.listen-address=127.0.0.1:0'], { stdio: 'pipe' });
  t.after(kill);
  let log = '';
  child.stderr.on('data', (text) => { log += text; });
  const [, port] = await until(() => /msg="Listening on".* address=127\.0\.0\.1:(\d+)/.exec(log));
  const ask = async (path) => {
    const reply = await fetch(`http://127.0.0.1:${port}/api/v1/${path}`);
    return reply.ok ? (await reply.json()).data : null;
  };
  const series = (query) =>
    until(async () => (await ask(`query?${new URLSearchParams({ query })}`))?.result[0]);

  const broadcasts = await series('rouse_broadcast_duration_seconds_count');
  assert.deepEqual([broadcasts.metric.pool, broadcasts.value[1]], [HOSTILE_SHOWN, '10']);
  assert.equal((await series('rouse_workers{state="running"}')).value[1], '3');
  await series('rouse_oldest_queued_age_seconds > 0');
  await series('ALERTS{alertname="RouseStalled", kind="slow_broadcast"}');
  for (const { query } of (await ask('rules')).groups[0].rules) {
    await series(/rouse_\w+/.exec(query));
  }
});
