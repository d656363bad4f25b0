// A search for cost that grows faster than the work: ten times the size, and 1 to 256 workers.
import { row, short, times, workers } from '../runner/rows.mjs';

const few = { rounds: 3, metrics: ['wall'] };

/** Figures are per item, so a ratio of 1 is linear growth. Half is allowed for the caches. */
function tenfold(name, title, run, size, peer, more = {}) {
  const usual = [`rouse at ${short(size)}`, `rouse size=${size}`];
  return row(`tenfold/${name}`, title.replace('#', short(10 * size)),
    `${run} size=${10 * size} ms=30`, [usual, peer], [times(0.5, usual[0], more.metrics?.[0])],
    { ...few, ...more });
}

const timed = 'current=1 time=1';

const sizes = [
  tenfold('join', 'join in a tree of #, 2 workers', 'join threads=2', 2e5, 'rayon'),
  tenfold('scope', 'scope spawn, batches of #, 2 workers', 'scope threads=2', 1e3, 'rayon'),
  tenfold('scope-large', 'scope spawn, batches of #, 1 worker', 'scope', 1e5, 'rayon'),
  tenfold('spawn', 'detached spawn, batches of #, 2 workers', 'spawn threads=2', 1e4, 'rayon'),
  tenfold('broadcast', 'detached broadcast, batches of #', 'spawn_broadcast threads=2', 1e3,
    'rayon'),
  tenfold('task', 'spawn and join, batches of #', 'task_spawn current=1', 1e3, 'tokio'),
  tenfold('yield', 'yield, # tasks', 'task_yield current=1', 100, 'tokio'),
  tenfold('cancel', 'start, sleep and be cancelled, batches of #', `task_cancel ${timed}`, 1e3,
    'tokio'),
  tenfold('mutex', 'lock, yield and unlock, # tasks', 'mutex current=1', 100, 'tokio'),
  tenfold('timer-cancel', 'insert and cancel, with # armed', `timer_cancel ${timed}`, 1e5, 'libuv'),
  tenfold('timer-fire', 'a callback fires, # timers', `timer_fire ${timed}`, 2e3, 'libuv',
    { metrics: ['cpu'] }),
  tenfold('echo', 'TCP echo, # connected', 'echo io=1', 64, 'tokio'),
  tenfold('connections', 'TCP echo, # connected', 'echo io=1', 900, 'libuv', { rounds: 1 }),
];

const sweep = [
  ['join', 'join in a tree', 'join size=200000'],
  ['broadcast', 'broadcast from outside', 'broadcast outside=1'],
  ['install', 'install from outside', 'install'],
  ['scope', 'scope spawn', 'scope'],
  ['reduce', 'reduce over 1M cheap items', 'reduce size=1000000'],
  ['sort', 'sort 100k items', 'sort size=100000'],
  ['task', 'task spawn and join', 'task_spawn size=100', 'tokio'],
  ['trickle', 'one job per ms', 'trickle', 'rayon', 'cpu'],
  ['pool', 'create, use and destroy a pool', 'create'],
].flatMap(([name, title, run, peer = 'rayon', metric = 'wall']) => [1, 4, 16, 64, 256].map(
  (threads) => row(`sweep/${name}-${threads}`, `${title}, ${workers(threads)}`,
    `${run} threads=${threads} ms=30`, [peer], [], { ...few, metrics: [metric] })));

export const scaleRows = [...sizes, ...sweep];
