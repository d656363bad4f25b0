// Starting the programs that the web tests talk to, and talking to them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const SOURCE = fileURLToPath(new URL('../..', import.meta.url));
export const BUILD = process.env.ROUSE_BUILD_DIR ?? join(SOURCE, 'build/default');

/** A name that is dangerous in HTML, JSON, metrics and terminals; ~ becomes a stray byte. */
export const HOSTILE = '<img src=x onerror=a()>"\\\n\x1b[2J\u202e~é';
export const HOSTILE_SHOWN = '<img src=x onerror=a()>"\\\ufffd\ufffd[2J\ufffd\ufffdé';

const cleanups = [];
/** Ends what a failed test left running, which would otherwise keep Node from exiting. */
export const cleanUp = () => cleanups.splice(0).reverse().forEach((cleanup) => cleanup());
process.on('exit', cleanUp);

export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), 'rouse-web-'));
  cleanups.push(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** Returns the first truthy result of `probe`. The deadline only guards against a hang. */
export async function until(probe) {
  for (const deadline = Date.now() + 60e3; Date.now() < deadline; await sleep(25)) {
    const result = await probe();
    if (result) return result;
  }
  return assert.fail(`never came true: ${probe}`);
}

export function launch(program, args, options = {}) {
  const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'], ...options });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  cleanups.push(kill);
  return { child, exited, kill };
}

/** Runs a program from the build until it has printed where it serves. */
export async function serve(program, args, { env, onLine } = {}) {
  const { child, exited, kill } =
    launch(join(BUILD, program), args.map(String), { env: { ...process.env, ...env } });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value ?? assert.fail(`${program} ended early`);
  let address;
  while (!address) {
    const line = await nextLine();
    onLine?.(line);
    address = /(http:\/\/|unix:)\S+/.exec(line)?.[0];
  }
  const url = address.startsWith('http') ? new URL(address) : null;
  const token = url?.searchParams.get('token');
  const place = url ? { host: url.hostname, port: url.port } : { socketPath: address.slice(5) };
  const server = {
    address, token, place, kill, pid: child.pid,
    async say(...commands) {
      for (const command of commands) {
        child.stdin.write(`${command}\n`);
        assert.equal(await nextLine(), 'ok');
      }
    },
    /** A clean exit is also where a sanitizer reports. */
    async stop() {
      child.stdin.end();
      assert.deepEqual(await exited, [0, null]);
    },
    /** The reply, with its body still to be read. */
    async open(path, options) {
      const headers = token ? { Authorization: `Bearer ${token}` } : {};
      const request = http.request({ ...place, path, headers, ...options }).end();
      return (await once(request, 'response'))[0];
    },
    async ask(path, options) {
      const reply = await server.open(path, options);
      const chunks = [];
      for await (const chunk of reply) chunks.push(chunk);
      const bytes = Buffer.concat(chunks);
      return { status: reply.statusCode, headers: reply.headers, bytes,
        get text() { return new TextDecoder('utf-8', { fatal: true }).decode(bytes); } };
    },
    async json(path) {
      const reply = await server.ask(`/api/v1/${path}`);
      assert.equal(reply.status, 200, reply.text);
      return JSON.parse(reply.text);
    },
    finding: (test) => until(async () => (await server.json('findings')).findings.find(test)),
  };
  return server;
}

export const workload = (...args) => serve('tests/web/workload', args);
export const synthetic = (events, lanes, options) =>
  serve('tests/web/synthetic', [events, lanes], options);

/** The events of a server-sent stream. */
export async function* streamEvents(reply) {
  let name;
  for await (const line of createInterface({ input: reply })) {
    if (line.startsWith('event: ')) name = line.slice(7);
    if (line.startsWith('data: ')) yield { name, data: JSON.parse(line.slice(6)) };
  }
}
