// One broadcast, worker by worker.
/** @import {BroadcastDetail, Share} from './types.js' */
import { h, workName } from './dom.js';
import { duration, plural } from './format.js';

const PARTS = /** @type {const} */ ([
  ['push_ns', 'Push'], ['notify_ns', 'Notify'], ['wakeup_ns', 'Wake-up'],
  ['waiting_ns', 'Waiting'], ['running_ns', 'Running'],
]);

/** @type {Record<string, string>} */
const CAUSES = {
  busy_job: 'Busy in ',
  blocked_job: 'Blocked in ',
  local_backlog: 'Draining its deque of ',
  earlier_broadcast: 'In an earlier broadcast, ',
  slow_handler: 'Ran long in ',
  no_cpu: 'Kept off the CPU ',
  lost_wakeup: 'Never woken ',
};

/** @param {Share} share */
const total = (share) => PARTS.reduce((sum, [key]) => sum + share[key], 0);

/** @param {Share} share */
function why(share) {
  if (share.status === 'withdrawn') return ['Withdrawn at the deadline'];
  if (share.function || CAUSES[share.cause]) {
    return [CAUSES[share.cause] ?? 'Behind ', ...(share.function ? workName(share) : [])];
  }
  if (share.status !== 'done') return [share.status === 'queued' ? 'Not started' : 'Still running'];
  const sleeper = share.was_blocked ? 'Woken by the notify' : 'Woken by something else';
  return [h('span.faint', {}, share.was_blocked || share.wakeup_ns ? sleeper : 'Already awake')];
}

/** @type {(share: Share, longest: number, slow: boolean) => HTMLElement} */
function row(share, longest, slow) {
  const greatest = Math.max(...PARTS.map(([key]) => share[key]));
  return h(`tr.${share.critical && slow ? 'critical' : ''}`, {},
    h('th', { scope: 'row' }, `Worker ${share.worker}`),
    h('td.fill', {}, h('div.parts', {}, PARTS.filter(([key]) => share[key] > 0).map(([key, name]) =>
      h(`span.${key}`, { title: `${name}: ${duration(share[key])}`,
        style: `width: ${(100 * share[key]) / longest}%` })))),
    PARTS.map(([key]) => h(`td.number.${share[key] === greatest ? 'greatest' : 'faint'}`, {},
      share[key] ? duration(share[key]) : '–')),
    h('td.why', {}, why(share)));
}

/** @type {(broadcast: BroadcastDetail, threshold: number) => HTMLElement} */
export function waterfall(broadcast, threshold) {
  const shares = [...broadcast.shares].sort((a, b) => total(b) - total(a));
  const longest = Math.max(...shares.map(total), 1);
  const lost = broadcast.threads - shares.length;
  return h('div.waterfall', {},
    h('p.caption', {},
      h('strong', {}, `Broadcast ${broadcast.id}`), ' ran ', h('code', {}, broadcast.function),
      ` on ${plural(broadcast.threads, 'worker')} of ${broadcast.pool} and `,
      broadcast.open ? 'has so far taken ' : 'took ',
      h('strong', {}, duration(broadcast.duration_ns)), '.',
      lost > 0 && ` The timing of ${plural(lost, 'worker')} is no longer recorded.`),
    h('table', {},
      h('thead', {}, h('tr', {}, h('th', {}, 'Slowest first'), h('td'),
        PARTS.map(([key, name]) => h('th.number', {}, h(`span.swatch.${key}`), name)),
        h('th', {}, 'Why'))),
      h('tbody', {}, shares.map((s) => row(s, longest, broadcast.duration_ns >= threshold)))));
}
