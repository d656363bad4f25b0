// Who gets an answer, and that nobody can keep others from getting one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { api } from './openapi.js';
import { cleanUp, scratchFolder, synthetic, until, workload } from './servers.js';

after(cleanUp);

const descriptors = (server) => readdirSync(`/proc/${server.pid}/fd`).length;

/** A client that sends `text` and then neither writes nor reads. */
async function dawdle(server, text) {
  const socket = net.connect(server.place).on('error', () => {});
  await once(socket, 'connect');
  socket.write(text);
  return socket;
}

const requestFor = (server, path) =>
  `GET ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.token}\r\n\r\n`;

describe('over TCP', () => {
  let server;
  before(async () => { server = await workload(2, 'cache'); });
  after(() => server.stop());
  const status = async (path, headers) => (await server.ask(path, { headers })).status;

  test('it listens on loopback, and every endpoint wants the token', async () => {
    assert.match(server.address, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
    const { token } = server;
    for (const path of Object.keys(api.paths).map((each) => each.replace('{id}', '1'))) {
      for (const wrong of ['', token.slice(0, -1), `${token}0`, `${token.slice(0, -1)}x`]) {
        assert.equal(await status(`${path}?token=${wrong}`, {}), 401);
        assert.equal(await status(path, { Authorization: `Bearer ${wrong}` }), 401);
      }
    }
    assert.equal(await status('/index.html', {}), 401);
    assert.equal(await status(`/api/v1/state?token=${token}`, {}), 200);
    assert.equal(await status('/api/v1/state', { Authorization: `bearer  ${token}` }), 200);
  });

  test('only known hosts and addresses pass', async () => {
    const expected = {
      'localhost:9': 200, '[::1]:9': 200, 'METRICS.example:80': 200, 'other.example': 200,
      'rebound.example': 403, 'localhost.example': 403, '127.0.0.1.example': 403,
    };
    for (const [Host, code] of Object.entries(expected)) {
      assert.equal(await status(`/metrics?token=${server.token}`, { Host }), code, Host);
      assert.equal(await status('/main.js', { Host }), code, Host);
    }
  });

  test('replies carry a strict policy and no CORS, and nothing but GET works', async () => {
    for (const path of [`/?token=${server.token}`, '/main.js', '/api/v1/state']) {
      const { headers } = await server.ask(path, { headers: { Origin: 'http://page.example' } });
      assert.match(headers['content-security-policy'], /^default-src 'none'; script-src 'self';/);
      assert.doesNotMatch(headers['content-security-policy'], /unsafe/);
      assert.equal(headers['x-content-type-options'], 'nosniff');
      assert.equal(headers['referrer-policy'], 'no-referrer');
      assert.ok(!Object.keys(headers).some((name) => name.startsWith('access-control')));
    }
    for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS']) {
      assert.equal((await server.ask('/api/v1/state', { method })).status, 405);
    }
    for (const path of ['/metrics', '/api/v1/stream', '/api/v1/export']) {
      assert.equal((await server.ask(path, { method: 'HEAD' })).status, 200);
    }
  });

  test('HEAD claims no length for a reply that has none in advance', async () => {
    const agent = new http.Agent({ keepAlive: true });
    for (const path of ['/api/v1/stream', '/api/v1/export']) {
      const { headers } = await server.ask(path, { method: 'HEAD', agent });
      assert.equal(headers['content-length'], undefined);
      assert.equal((await server.ask('/metrics', { agent })).status, 200);
    }
    agent.destroy();
  });

  test('a parameter given twice is refused', async () => {
    for (const query of ['limit=1&limit=2', 'limit=1&LIMIT=2', 'limit&q=a&limit=2']) {
      const reply = await server.ask(`/api/v1/tasks?${query}`);
      assert.equal(reply.status, 400, query);
      assert.match(JSON.parse(reply.text).error, /"limit" is given more than once/);
    }
  });

  test('connections are kept alive', async () => {
    const agent = new http.Agent({ keepAlive: true });
    await server.ask('/metrics', { agent });
    const again = await server.open('/metrics', { agent });
    assert.ok(again.req.reusedSocket);
    agent.destroy();
  });
});

test('a configured token survives the URL', async () => {
  const server = await workload(1, 'cache', ' localhost:0 ', 'a+b/c==');
  const { search } = new URL(server.address);
  assert.equal((await server.ask(`/metrics${search}`, { headers: {} })).status, 200);
  await server.stop();
});

test('a Unix socket is private, needs no token, and is removed', async () => {
  const folder = scratchFolder();
  const server = await workload(1, 'cache', `unix:${folder}/web-%p.sock`);
  const path = join(folder, `web-${server.pid}.sock`);
  assert.equal(statSync(path).mode & 0o777, 0o600);
  assert.equal((await server.json('state')).pid, server.pid);
  await server.stop();
  assert.ok(!existsSync(path));
});

test('slow clients are bounded, and shut nobody out', async () => {
  const server = await synthetic(200e3, 8);
  const idle = descriptors(server);
  const watcher = await server.open('/api/v1/stream');
  const sockets = [];
  const crowd = async (count, text) => {
    for (let i = 0; i < count; i++) sockets.push(await dawdle(server, text));
    assert.equal((await server.ask('/api/v1/state', { agent: false })).status, 200);
    await until(() => descriptors(server) <= idle + 64 + 4);
  };
  await crowd(200, 'GET / HTTP/1.1\r\nHost: loc');
  await crowd(80, requestFor(server, '/api/v1/timeline?width=100'));
  assert.ok(!watcher.destroyed, 'an open dashboard outlasts strangers and readers');
  watcher.destroy();
  await crowd(40, requestFor(server, '/api/v1/stream'));
  await crowd(6, requestFor(server, '/api/v1/export'));
  // Requests on different connections have no order, so let the last of them arrive.
  await until(() => server.ask('/api/v1/export?format=rouse').then(() => true, () => false));
  await until(() => readdirSync(`/proc/${server.pid}/task`).length <= 5);
  await server.stop();
  sockets.forEach((socket) => socket.destroy());
});

test('it stops with streams and a download open', async () => {
  for (const server of [await workload(2, 'cache'), await synthetic(200e3, 8)]) {
    const paths = ['stream', 'stream', 'stream', 'export'];
    const replies = await Promise.all(paths.map((path) => server.open(`/api/v1/${path}`)));
    const closed = replies.map((reply) => new Promise((done) => reply.on('close', done)));
    replies.forEach((reply) => reply.on('error', () => {}));
    await once(replies[0], 'readable');
    await server.stop();
    replies.forEach((reply) => reply.resume());
    await Promise.all(closed);
  }
});

test('streams that hang up are noticed', async () => {
  const server = await synthetic(1e3, 3);
  const idle = descriptors(server);
  const replies = await Promise.all([1, 2, 3].map(() => server.open('/api/v1/stream')));
  assert.equal(descriptors(server), idle + 3);
  replies.forEach((reply) => reply.destroy());
  await until(() => descriptors(server) === idle);
  await server.stop();
});
