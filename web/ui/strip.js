// A bar for each broadcast, and the latency histograms.
/** @import {Broadcast, Histogram} from './types.js' */
import { selectBroadcast } from './actions.js';
import { byId, h, onClick, show } from './dom.js';
import { count, duration, plural } from './format.js';
import { bucketLimit, logShare, quantileBucket, sumBuckets } from './latency.js';
import { state, watch } from './store.js';

const threshold = () => state.findings?.threshold_ns ?? Infinity;

/** @type {(broadcasts: Broadcast[], slowest: Broadcast) => HTMLElement[]} */
function bars(broadcasts, slowest) {
  const high = Math.max(slowest.duration_ns, threshold() * 2);
  const low = Math.max(Math.min(...broadcasts.map((b) => b.duration_ns), threshold()) / 3, 1);
  /** @param {number} ns */
  const height = (ns) => `${(100 * logShare(ns, low, high)).toFixed(1)}%`;
  const current = broadcasts.find((each) => each.id === state.broadcastId);
  return [
    h('span.threshold', { style: `bottom: ${height(threshold())}` },
      h('span', {}, duration(threshold()))),
    ...broadcasts.map((each) => {
      const text = `Broadcast ${each.id} on ${each.pool}: ${each.function}, `
        + `${duration(each.duration_ns)}${each.open ? ' so far' : ''}`;
      return h(`button.bar.${each.duration_ns >= threshold() ? 'slow' : ''}`, {
        'data-broadcast': each.id, title: text, 'aria-label': text,
        'aria-current': each === current, tabindex: each === (current ?? slowest) ? 0 : -1,
      }, h('span', { style: `height: ${height(each.duration_ns)}` }));
    }),
  ];
}

function renderBars() {
  const { broadcasts = [], total = 0 } = state.broadcasts ?? {};
  const [slowest] = [...broadcasts].sort((a, b) => b.duration_ns - a.duration_ns);
  const shown = broadcasts.length < total
    ? `${count(total)}, each bar the slowest of about ${Math.ceil(total / broadcasts.length)}`
    : `${count(total)} on record`;
  show(byId('strip-note'), slowest && `${shown} · slowest ${duration(slowest.duration_ns)}`);
  show(byId('bars'), slowest ? bars(broadcasts, slowest)
    : state.broadcasts && h('p.faint', {}, 'None yet. Each broadcast gets a bar here.'));
}

/** @type {(id: string, noun: string, histograms: Histogram[]) => void} */
function renderHistogram(id, noun, histograms) {
  const buckets = sumBuckets(histograms);
  const most = Math.max(...buckets, 1);
  const last = buckets.length - 1;
  /** @param {number} bucket */
  const bound = (bucket) => (bucket === last ? `> ${duration(bucketLimit(last - 1))}`
    : `≤ ${duration(bucketLimit(bucket))}`);
  const p99 = quantileBucket(buckets, 0.99);
  show(byId(`${id}-note`), p99 >= 0 && `p99 ${bound(p99)}`);
  show(byId(id),
    h('div.buckets', {}, buckets.map((number, bucket) => h(
      `span.${number && bucketLimit(bucket - 1) >= threshold() ? 'slow' : ''}`, {
        title: `${bound(bucket)}: ${plural(number, noun)}`,
        style: `height: ${number ? 100 * logShare(number + 1, 1, most + 1) : 0}%`,
      }))),
    h('div.axis', {}, ['1 µs', '1 ms', '1 s'].map((text, i) =>
      h('span', { style: `left: ${(100 * 10 * i) / (last + 1 || 24)}%` }, text))));
}

/** @param {KeyboardEvent} event */
function moveAlong(event) {
  if (!(event.target instanceof HTMLElement)) return;
  const next = { ArrowLeft: event.target.previousElementSibling,
    ArrowRight: event.target.nextElementSibling }[event.key];
  if (next instanceof HTMLButtonElement) next.focus();
}

export function startStrip() {
  onClick('broadcast', (id) => selectBroadcast(Number(id)));
  byId('bars').addEventListener('keydown', moveAlong);
  watch(['broadcasts', 'broadcastId', 'findings'], renderBars);
  watch(['process'], () => {
    const pools = state.process?.pools ?? [];
    renderHistogram('broadcast-latency', 'broadcast', pools.map((p) => p.broadcast_latency));
    renderHistogram('wake-latency', 'wake', pools.map((p) => p.wake_latency));
  });
}
