// The Workers tab, which is always live.
/** @import {Pool, WorkerState} from './types.js' */
import { byId, emptyState, h, show, workName } from './dom.js';
import { count, duration } from './format.js';
import { state, watch } from './store.js';

const COUNTS = /** @type {const} */ ([
  ['queued', 'Deque'], ['shares_queued', 'Shares'], ['tasks', 'Tasks'], ['finished', 'Done'],
  ['steals', 'Steals'], ['parks', 'Parks'],
]);

/** @type {(worker: WorkerState, now: number) => import('./dom.js').Leaf[]} */
function currentJob({ frames }, now) {
  const job = frames.filter((frame) => frame.job).at(-1);
  const wait = frames.at(-1)?.wait;
  return [
    ...(job ? [...workName(job), h('span.faint', {}, ` · ${duration(now - job.since)}`)] : []),
    wait && h('span.badge', {}, `waits for ${wait}`),
  ];
}

/** @type {(pool: Pool, worker: WorkerState, now: number, troubled: boolean) => HTMLElement} */
function row(pool, worker, now, troubled) {
  const timer = worker.next_timer === null ? null : worker.next_timer - now;
  return h(`tr.${troubled ? 'critical' : ''}`, {},
    h('th', { scope: 'row', title: `tid ${worker.tid}` },
      h('span.faint', {}, `${pool.name} `), worker.index),
    h('td', {}, worker.exited ? 'exited' : [h(`span.swatch.${worker.state}`), worker.state]),
    h('td.number', {}, worker.since !== null && duration(Math.max(now - worker.since, 0))),
    h('td.fill', {}, currentJob(worker, now)),
    COUNTS.map(([key]) => h(`td.number.${worker[key] ? '' : 'faint'}`, {}, count(worker[key]))),
    h(`td.number.${timer === null ? 'faint' : ''}`, {},
      timer === null ? '–' : timer < 0 ? `${duration(-timer)} late` : `in ${duration(timer)}`));
}

function render() {
  const { pools = [], now = 0 } = state.process ?? {};
  const total = pools.reduce((sum, pool) => sum + pool.workers.length, 0);
  show(byId('workers-count'), total > 0 && count(total));
  if (state.tab !== 'workers' || !state.process) return;
  const troubled = new Set(state.findings?.findings.filter((f) => f.open).map((f) => f.thread));
  const queues = pools.filter((pool) => pool.queued).map((pool) =>
    `${pool.name}: ${count(pool.queued)} queued, oldest ${duration(pool.oldest_queued_ns)}`);
  show(byId('workers-note'), queues.join(' · '));
  const rows = pools.flatMap((pool) => pool.workers.map((worker) => ({ pool, worker })))
    .sort((a, b) => Number(troubled.has(b.worker.thread)) - Number(troubled.has(a.worker.thread)));
  show(byId('workers'), !total ? emptyState('No workers', 'The program has no pool yet.')
    : h('table', {},
      h('thead', {}, h('tr', {}, h('th', {}, 'Worker'), h('th.state', {}, 'State'),
        h('th.number', {}, 'For'), h('th', {}, 'Current job'),
        COUNTS.map(([, name]) => h('th.number', {}, name)), h('th.number', {}, 'Next timer'))),
      h('tbody', {},
        rows.map(({ pool, worker }) => row(pool, worker, now, troubled.has(worker.thread))))));
}

export function startWorkers() {
  watch(['process', 'tab'], render);
}
