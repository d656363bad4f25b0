// Tasks, channels, timers and I/O, on a current-thread runtime unless a row says otherwise.
import { atMost, level, row, short, times } from '../runner/rows.mjs';

const tokio = ['tokio'];
const both = ['tokio', 'libuv'];
const twice = [times(2, 'tokio')];
const noSlower = [level('tokio')];

const pingPongs = [['on', 1, both], ['off', 0, tokio]].flatMap(([state, io, peers]) => {
  const title = `a plain thread asks a task and waits, I/O ${state}`;
  const run = `ping_pong current=1 io=${io}`;
  return [
    row(`ping-pong/io-${state}`, title, run, peers, [times(10, 'tokio'), times(5, 'tokio', 'cpu')]),
    row(`ping-pong/one-core-io-${state}`, `${title}, on one core`, `${run} cpus=1`,
      peers, noSlower),
    row(`ping-pong/no-spin-io-${state}`, `${title}, spinning off`, `${run} spin=0`,
      peers, noSlower),
  ];
});

/** The row with its target, and the same on 2 workers. */
const alsoOnTwo = (name, title, run) => [
  row(name, title, `${run} current=1`, tokio, twice),
  row(`${name}-2`, `${title}, 2 workers`, `${run} threads=2`, tokio),
];

const plain = (name, title, run, peers = tokio) => row(name, title, `${run} current=1`, peers);

const tasks = [
  ...alsoOnTwo('task/spawn', 'spawn and join, batches of 100', 'task_spawn size=100'),
  ...alsoOnTwo('task/yield', 'yield, 100 tasks', 'task_yield size=100'),
  plain('task/group', 'spawn into a group and wait, batches of 100', 'task_group size=100'),
  plain('task/cancel', 'start, sleep and be cancelled, batches of 100',
    'task_cancel size=100 time=1'),
  plain('task/block-on', 'run a task to its end from the owning thread', 'block_on'),
  row('task/block-on-2', 'run a task to its end from outside, 2 workers', 'block_on threads=2',
    tokio),
  plain('task/compute', 'a call into the compute pool (tokio: into rayon)', 'task_compute'),
  plain('task/blocking', 'a blocking call', 'blocking', both),
];

const channels = [
  ...alsoOnTwo('channel/round-trip', 'a round trip between two tasks', 'round_trip capacity=1'),
  ...alsoOnTwo('channel/stream', 'a streamed message, capacity 1k', 'stream capacity=1000'),
  plain('channel/deadline', 'a round trip with a deadline',
    'round_trip capacity=1 deadline=1 time=1'),
  plain('sync/mutex', 'lock and unlock', 'mutex size=1'),
  plain('sync/mutex-contended', 'lock, yield and unlock, 100 tasks', 'mutex size=100'),
  row('sync/mutex-2', 'lock, yield and unlock, 100 tasks on 2 workers', 'mutex size=100 threads=2',
    tokio),
  plain('sync/semaphore', 'acquire, yield and release, 100 tasks and 4 permits',
    'semaphore size=100'),
  plain('sync/notify', 'a round trip between two tasks', 'notify'),
];

const firing = (name, title, run, peers) => row(name, title, `${run} size=2000 current=1 time=1`,
  peers, [times(2, 'tokio', 'cpu')], { metrics: ['cpu'] });

const timers = [
  row('timer/cancel', 'insert and cancel, with an earlier timer armed',
    'timer_cancel size=1 current=1 time=1', both, twice),
  firing('timer/fire', 'a callback fires and re-arms, 2k timers (tokio: sleeping tasks)',
    'timer_fire', both),
  firing('timer/sleep', 'a task wakes and sleeps again, 2k tasks', 'timer_sleep', tokio),
  plain('timer/interval', 'a tick of 1 ms', 'interval time=1'),
  plain('timer/paused', 'a tick on the paused clock', 'interval time=1 paused=1', []),
];

const io = [
  ...[1, 64].map((size) => row(`io/echo-${size}`, `TCP echo of 64 bytes, ${size} connected`,
    `echo io=1 size=${size}`, both, [level('tokio'), level('libuv')])),
  row('io/echo-workers', 'TCP echo, 64 connected, 2 workers', 'echo io=1 size=64 threads=2', tokio),
  plain('io/connect', 'connect, accept, echo a byte and close', 'connect io=1'),
  plain('io/udp', 'a UDP round trip between two tasks', 'udp io=1'),
  plain('io/bulk', '64 KiB through a Unix socket, vectored', 'bulk io=1'),
  plain('io/readiness', 'wait for a descriptor that is ready', 'readiness io=1', []),
  plain('io/resolve', 'look up localhost', 'resolve io=1'),
  plain('io/signal', 'raise a signal and wait for it', 'signal io=1'),
  plain('io/process', 'spawn /bin/true and wait', 'process io=1', both),
  row('idle/drivers', 'an idle second, 2 workers with every driver',
    'idle threads=2 io=1 time=1 ms=1000', tokio, [atMost(0, 'wakeups')],
    { metrics: ['wakeups'], rounds: 1 }),
  row('memory/task', `each of ${short(1e5)} sleeping tasks`,
    'task_memory size=100000 current=1 time=1', tokio, [atMost(6 * 1024, 'resident')],
    { metrics: ['resident'], rounds: 1 }),
];

export const driverRows = [...pingPongs, ...tasks, ...channels, ...timers, ...io];
