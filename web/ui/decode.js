// The timeline reply's columns, turned into items. Pure functions.
/** @import {Item, Label, Lane, LaneReply, Timeline, TimelineReply} from './types.js' */

export const STATES =
  ['running', 'searching', 'sleepy', 'blocked', 'waiting', 'away', 'awake', 'unknown'];
export const MIXED = STATES.slice(0, 5);
export const [CUT, OPEN, MERGED] = [1, 2, 4];
const ARROWS = ['wake', 'noop', 'unanswered', 'push', 'task', 'latch'];

/**
 * One character of a mix or of the overview, from 0 to 1.
 * @type {(text: string, index: number) => number}
 */
export const level = (text, index) => (text.charCodeAt(index) - 48) / 40;

/**
 * @template T
 * @param {number[]} column
 * @param {number} stride
 * @param {(values: number[]) => T} make
 */
function records(column, stride, make) {
  const all = [];
  for (let i = 0; i < column.length; i += stride) all.push(make(column.slice(i, i + stride)));
  return all;
}

/** @type {(reply: LaneReply, origin: number, labels: Label[]) => Lane} */
function decodeLane(reply, origin, labels) {
  const { thread } = reply;
  /** @type {(type: Item['type'], from: number, to: number, name: string) => Item} */
  const item = (type, from, to, name) =>
    ({ type, thread, from: origin + from, to: origin + to, name });
  /** @type {(column: number[], row?: number) => Item[]} */
  const slices = (column, row) => records(column, 6, ([from, to, index, count, id, flags]) => ({
    type: 'slice', thread, from: origin + from, to: origin + to, name: labels[index]?.name ?? '',
    label: labels[index], row, count, id, flags,
  }));
  const starts = records(reply.states ?? [], 2, (pair) => pair);
  return {
    mix: reply.mix ?? null,
    states: starts.slice(0, -1)
      .map(([from, state], i) => item('state', from, starts[i + 1][0], STATES[state]))
      .filter((state) => state.name !== 'unknown'),
    rows: [...reply.jobs, ...reply.spans].map(slices),
    parks: slices(reply.parks),
    marks: records(reply.marks, 2, ([time, index]) =>
      ({ ...item('mark', time, time, labels[index]?.name ?? 'event'), label: labels[index] })),
    gaps: records(reply.gaps, 2, ([from, to]) => item('gap', from, to, 'no data')),
  };
}

/** @type {(reply: TimelineReply) => Timeline} */
export function decodeTimeline(reply) {
  const { from, to, start, end, overview, threads, labels } = reply;
  return {
    from, to, start, end, overview, threads,
    lanes: new Map(reply.lanes.map((lane) => [lane.thread, decodeLane(lane, from, labels)])),
    arrows: records(reply.arrows, 5, ([source, left, target, arrived, kind]) =>
      ({ source, target, from: from + left, to: from + arrived, kind: ARROWS[kind] })),
  };
}
