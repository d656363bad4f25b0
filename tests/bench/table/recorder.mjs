// What being observable costs, and what is allocated.
import { atMost, row, times } from '../runner/rows.mjs';

// With ROUSE_RECORDER=0 the runtime still stamps and stores each event, into a few private slots.
// So these pairs show the cost of the shared rings, and recorder/event shows an event's whole cost.
const off = [['recorder off', 'rouse ROUSE_RECORDER=0']];
const withinOnePercent = [times(0.99, 'recorder off')];

const recorder = [
  row('recorder/cache', 'SET on the cache server, 50 connections', 'cache size=50 ms=100', off,
    withinOnePercent, { metrics: ['wall'], rounds: 15 }),
  row('recorder/sort', 'sort 100k items, 2 workers', 'sort threads=2 size=100000', off,
    withinOnePercent, { rounds: 15 }),
  row('recorder/broadcast', 'broadcast from a worker, 2 workers', 'broadcast threads=2', off),
  row('recorder/event', 'an event with a new timestamp', 'event', [], [atMost(10, 'wall')],
    { program: 'event' }),
  row('recorder/event-untimed', 'an event that shares the last timestamp', 'event clock=0', [],
    [atMost(10, 'wall')], { program: 'event' }),
  row('recorder/mark', 'rouse_mark', 'mark'),
  row('recorder/span', 'the beginning or end of a span', 'span'),
];

const LEVELS = ['NOTICE', 'INFO', 'DEBUG_FUNCTION', 'DEBUG_LINE'];

const lttng = [
  ['broadcast', 'broadcast from a worker, 2 workers', 'broadcast threads=2'],
  ['sort', 'sort 100k items, 2 workers', 'sort threads=2 size=100000'],
  ['echo', 'TCP echo, 64 connected', 'echo io=1 size=64'],
].map(([name, title, run]) => row(`lttng/${name}`, `${title}, while LTTng records`, run,
  LEVELS.map((level) => [level, `traced BENCH_LEVEL=${level}`]), [], { rounds: 3 }));

const memory = [
  ...[
    ['join', 'joins', 'join size=200000'],
    ['broadcast-worker', 'broadcasts from a worker', 'broadcast'],
    ['broadcast-outside', 'broadcasts from outside', 'broadcast outside=1'],
    ['broadcast-64', 'broadcasts to 64 workers', 'broadcast outside=1', 64],
    ['sort', 'sorts', 'sort size=10000'],
  ].map(([name, title, run, threads = 2]) => row(`memory/${name}`,
    `allocations in 50 ms of ${title}, once warm`,
    `${run} threads=${threads} LD_PRELOAD=@/libbench-allocations.so`, ['rayon'],
    [atMost(0, 'allocations')], { metrics: ['allocations'], rounds: 1 })),
  ...[2, 16].map((threads) => row(`memory/recorder-${threads}`,
    `the recorder, for each thread, with full rings and ${threads} workers`,
    `recorder_memory threads=${threads}`, [], [atMost(2 << 20, 'resident')],
    { metrics: ['resident'], rounds: 1 })),
];

export const recorderRows = [...recorder, ...memory, ...lttng];
