// Joins, broadcasts, installs and spawns.
import { atMost, level, row, times, workers } from '../runner/rows.mjs';

const OPENMP = ['libgomp', 'libomp'];
const rayon = ['rayon'];
const floor = [['plain calls', 'rouse serial=1']];
const percentiles = { metrics: ['p50', 'p99'], rounds: 3 };
const promptly = [level('rayon', 'p50'), level('rayon', 'p99')];

const joins = [
  ...[1, 2].map((n) => row(`join/${n}`, `join in a tree, ${workers(n)}`,
    `join threads=${n} size=200000`, ['rayon', 'tbb', ...OPENMP, ...(n === 1 ? floor : [])],
    [times(2.5, 'rayon')])),
  row('join/tiny', 'a loop of tiny joins, 2 workers', 'tiny_joins threads=2', ['rayon', 'tbb'],
    [level('rayon')]),
  row('join/outside', 'join from outside, on the global pool of 2',
    'tiny_joins threads=2 outside=1 ROUSE_THREADS=2', rayon),
  row('join/isolated', 'join in an isolated tree, 2 workers',
    'join threads=2 size=200000 isolate=1', ['tbb']),
];

const broadcasts = [
  row('broadcast/worker', 'broadcast from a worker, 2 workers', 'broadcast threads=2',
    ['rayon', ...OPENMP, 'pthreadpool'], [times(3, 'rayon'), times(1.5, 'libomp')]),
  ...[[1, 10], [2, 3], [8, 2]].map(([n, ratio]) => row(`broadcast/outside-${n}`,
    `broadcast from outside, ${workers(n)}`, `broadcast threads=${n} outside=1`, rayon,
    [times(ratio, 'rayon')])),
  row('broadcast/one-core', 'broadcast from outside, 2 workers on one core',
    'broadcast threads=2 outside=1 cpus=1', rayon, [level('rayon')]),
  row('broadcast/hogs', 'broadcast from outside, 2 workers and 2 CPU hogs on 2 cores',
    'broadcast threads=2 outside=1 cpus=2 hogs=2 ms=150', rayon, [level('rayon')]),
  row('broadcast/across', 'broadcast from another pool, 2 workers each',
    'broadcast_across threads=2', rayon),
  row('broadcast/task', 'broadcast from a task, 2 workers', 'broadcast_from_task threads=2'),
  row('broadcast/pinned', 'broadcast from a worker, 2 pinned workers', 'broadcast threads=2 pin=1'),
  row('broadcast/until', 'broadcast with a deadline, 2 workers', 'broadcast_until threads=2'),
  row('broadcast/detached', 'detached broadcast, batches of 100, 2 workers',
    'spawn_broadcast threads=2 size=100', rayon),
  row('broadcast/scoped', 'broadcast into a scope, batches of 100, 2 workers',
    'scope_broadcast threads=2 size=100', rayon),
];

const installs = [
  ...[1, 2].map((n) => row(`install/${n}`, `install from outside, ${workers(n)}`,
    `install threads=${n}`, rayon, [times(10, 'rayon')])),
  row('install/across', 'install from another pool, 1 worker each', 'install_across', rayon),
];

const idleness = [
  ...['broadcast', 'install'].map((call) => row(`idle/${call}`,
    `${call} after 1 ms idle, 2 workers`, `${call}_after_idle threads=2 ms=400`, rayon, promptly,
    percentiles)),
  row('idle/trickle', 'one job per ms, 2 workers', 'trickle threads=2 ms=200',
    ['rayon', 'tokio', 'tbb'],
    [times(2, 'rayon', 'cpu')], { rounds: 3 }),
  row('idle/pool', 'an idle second, 2 workers', 'idle threads=2 ms=1000', rayon,
    [atMost(0, 'wakeups')], { metrics: ['wakeups'], rounds: 1 }),
];

const spawns = [
  ...[[1, 2], [2, 4]].flatMap(([n, ratio]) => [
    row(`spawn/scope-${n}`, `scope spawn, batches of 1k, ${workers(n)}`, `scope threads=${n}`,
      ['rayon', 'tbb', ...OPENMP], [times(ratio, 'rayon')]),
    row(`spawn/detached-${n}`, `detached spawn, batches of 1k, ${workers(n)}`, `spawn threads=${n}`,
      rayon, [times(ratio, 'rayon')]),
  ]),
  ...[
    ['scope-fifo', 'FIFO scope spawn', 'scope fifo=1'],
    ['scope-in-place', 'spawn into an in-place scope from outside', 'scope in_place=1 outside=1'],
    ['scope-copy', 'scope spawn with 32 bytes', 'scope copy=1'],
    ['scope-cancel', 'scope spawn, then cancelled', 'scope_cancel', ['tbb']],
    ['fifo', 'detached FIFO spawn', 'spawn fifo=1'],
    ['copy', 'detached spawn with 32 bytes', 'spawn copy=1'],
    ['named', 'named spawn with a callback (rayon: plain)', 'spawn named=1'],
    ['outside', 'detached spawn from outside', 'spawn outside=1'],
  ].map(([name, title, run, peers = rayon]) => row(`spawn/${name}`, `${title}, 2 workers`,
    `${run} threads=2`, peers)),
  row('spawn/yield-now', 'spawn, and run it with rouse_yield_now', 'job_yield'),
  row('spawn/yield-local', 'spawn, and run it with rouse_yield_local', 'job_yield local=1'),
  row('pool/queries', 'a query of the index, the size or local work', 'queries'),
  row('pool/create', 'create, use and destroy a pool of 2', 'create threads=2', rayon),
];

export const poolRows = [...joins, ...broadcasts, ...installs, ...idleness, ...spawns];
