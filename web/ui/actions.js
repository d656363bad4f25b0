// What the user can do, whether by pointer or by key.
/** @import {Arrow, Item, Range, Timeline, TraceEvent} from './types.js' */
import { during, get } from './api.js';
import { decodeTimeline } from './decode.js';
import { activityAt } from './layout.js';
import { follow, lookAt, report } from './loading.js';
import { state, update } from './store.js';
import { confine, findingRange, frame, span } from './view.js';

/** How long before a job its wake may have come. */
const WAKE_REACH = 50e3;

const NOTHING_SELECTED = {
  findingId: null, finding: null, step: null, broadcastId: null, broadcast: null, inspection: null,
  measure: null, reveal: null,
};

function pause() {
  if (state.following) lookAt(null);
}

export function toggleFollowing() {
  if (state.fixed) return;
  if (state.following) {
    pause();
    return;
  }
  clearSelection();
  follow();
}

export function clearSelection() {
  update({ ...NOTHING_SELECTED, notice: '', tab: state.tab === 'details' ? 'workers' : state.tab });
}

/** @param {Range} view */
export function moveTo(view) {
  if (!state.timeline) return;
  pause();
  update({ view: confine(view, { from: state.timeline.start, to: state.timeline.end }) });
}

export function showEverything() {
  if (state.timeline) moveTo(frame({ from: state.timeline.start, to: state.timeline.end }));
}

/** @param {string} id */
export async function selectFinding(id) {
  const finding = state.findings?.findings.find((each) => each.id === id);
  if (!finding) return;
  const threads = [finding.thread, ...finding.chain.map((step) => step.thread)];
  const thread = threads.find((each) => each !== null);
  update({ ...NOTHING_SELECTED, findingId: id, finding, broadcastId: finding.broadcast,
    notice: '', tab: finding.broadcast ? 'details' : 'workers' });
  // The frozen detail of an open finding ends long before the finding does.
  const extent = await get('timeline', { snapshot: finding.snapshot ?? 'new', width: 1 })
    .catch(() => get('timeline', { snapshot: 'new', width: 1 })).catch(report);
  if (!extent || state.findingId !== id) return;
  lookAt(extent.snapshot);
  update({ view: frame(findingRange(finding, extent.end)),
    reveal: thread === undefined ? null : { thread } });
}

/** @param {number} index */
export function selectStep(index) {
  const chain = state.finding?.chain ?? [];
  const step = chain[index];
  if (!step) return;
  update({ step: index, inspection: null,
    reveal: step.thread === null ? null : { thread: step.thread } });
  if (step.from === null || !state.timeline) return;
  // An instant is shown with its nearest neighbour, since their order is the point.
  const { from } = step;
  const to = Math.min(step.to ?? from, state.timeline.end);
  const distances = chain.map((each) => Math.abs((each.from ?? from) - from)).filter(Boolean);
  const least = distances.length ? Math.max(Math.min(...distances) * 3, 20e3) : 1e6;
  moveTo(frame({ from, to }, to > from ? 20e3 : least));
}

/** @param {number} id */
export function selectBroadcast(id) {
  const listed = state.broadcasts?.broadcasts.find((each) => each.id === id);
  const finding = state.findings?.findings.find((each) => each.broadcast === id);
  if (finding) {
    selectFinding(finding.id);
    return;
  }
  update({ ...NOTHING_SELECTED, broadcastId: id, tab: 'details' });
  if (!listed) return;
  pause();
  update({ view: frame({ from: listed.began, to: listed.began + listed.duration_ns }) });
}

/** The snapshot on view. Pausing takes a moment, and what follows must not read another. */
async function currentSnapshot() {
  if (state.snapshot) return state.snapshot;
  const { snapshot } = await get('timeline', { snapshot: 'new', width: 1 });
  if (!state.snapshot) lookAt(snapshot);
  return state.snapshot;
}

/** @type {(thread: number, range: Range) => Promise<Timeline>} */
async function closeUp(thread, range) {
  const query = { ...during(range), threads: thread, snapshot: await currentSnapshot() };
  return decodeTimeline(await get('timeline', { ...query, width: 4000 }));
}

/**
 * What ended a sleep or a wait, or what started anything else.
 * @type {(item: Item) => Promise<?Arrow>}
 */
async function causeOf(item) {
  const rests = ['park', 'wait'].includes(item.label?.type ?? '')
    || (item.type === 'state' && !['running', 'searching'].includes(item.name));
  const at = rests ? item.to : item.from;
  const earliest = rests ? Math.max(item.from, at - 2000) : at - WAKE_REACH;
  const latest = rests ? at + 2000 : at;
  const { arrows } = await closeUp(item.thread, { from: earliest, to: latest });
  const kinds = item.label?.type === 'wait' ? ['latch'] : rests ? ['wake', 'unanswered']
    : ['push', 'task', 'latch', 'wake'];
  return arrows
    .filter((a) => a.target === item.thread && kinds.includes(a.kind))
    .filter((a) => a.to >= earliest && a.to <= latest && (a.kind === 'wake' || a.to === at))
    .sort((a, b) => Math.abs(a.to - at) - Math.abs(b.to - at))[0] ?? null;
}

/** @param {Item} item */
export async function inspect(item) {
  update({ inspection: { item, cause: null, effects: [], events: [] }, tab: 'details',
    measure: null });
  try {
    const snapshot = await currentSnapshot();
    const [cause, { arrows }, { events }] = await Promise.all([
      ['mix', 'gap', 'mark'].includes(item.type) ? null : causeOf(item),
      closeUp(item.thread, item),
      get('events', { ...during(item), thread: item.thread, limit: 50, snapshot }),
    ]);
    const effects = arrows.filter((arrow) =>
      arrow.source === item.thread && arrow.from >= item.from && arrow.from <= item.to);
    if (state.inspection?.item === item) update({ inspection: { item, cause, effects, events } });
  } catch (error) {
    report(error);
  }
}

/**
 * Selects what a thread was doing at an instant.
 * @type {(thread: number, time: number) => Promise<Item | undefined>}
 */
async function inspectAt(thread, time) {
  const lane = (await closeUp(thread, { from: time - 1, to: time + 1 })).lanes.get(thread);
  const item = lane && activityAt(lane, time);
  update({ reveal: { thread } });
  if (item) inspect(item);
  return item;
}

/** @type {(arrow: Arrow, backwards: boolean) => void} */
export function followArrow(arrow, backwards) {
  if (arrow.from < state.view.from || arrow.to > state.view.to) moveTo(frame(arrow));
  (backwards ? inspectAt(arrow.source, arrow.from) : inspectAt(arrow.target, arrow.to + 1))
    .catch(report);
}

/**
 * One step along the arrows from what is selected, or else along the finding's chain.
 * @param {boolean} backwards
 */
export function followChain(backwards) {
  const { inspection, step } = state;
  const effect = inspection?.effects.find((each) => each.kind !== 'noop');
  const arrow = backwards ? inspection?.cause : effect;
  if (arrow) followArrow(arrow, backwards);
  else if (!inspection) selectStep(step === null ? 0 : step + (backwards ? -1 : 1));
}

export function frameSelection() {
  const { measure, inspection, broadcast, timeline } = state;
  const { finding } = state;
  const range = measure ?? inspection?.item
    ?? (finding && timeline && findingRange(finding, timeline.end))
    ?? (broadcast && { from: broadcast.began, to: broadcast.began + broadcast.duration_ns });
  if (range) moveTo(frame(range));
  else showEverything();
}

/** @type {{text: string, time: number}} */
let lastMatch = { text: '', time: 0 };

/**
 * Goes to the next event that matches the search, wrapping around. A number is a broadcast's id.
 * @param {boolean} backwards
 */
export async function findNext(backwards) {
  const text = state.search.trim();
  const id = /^#?([1-9]\d{0,14})$/.exec(text);
  if (id) selectBroadcast(Number(id[1]));
  if (id || !text) return;
  const query = { q: text, limit: 1, order: backwards ? 'desc' : 'asc',
    snapshot: await currentSnapshot() };
  const start = text === lastMatch.text ? lastMatch.time + (backwards ? -1 : 1)
    : state.view[backwards ? 'to' : 'from'];
  const onward = await get('events', { ...query, [backwards ? 'to' : 'from']: Math.max(start, 0) });
  /** @type {TraceEvent | undefined} */
  const event = onward.events[0] ?? (await get('events', query)).events[0];
  update({ notice: event ? '' : `Nothing in this timeline matches “${text}”.` });
  if (!event) return;
  lastMatch = { text, time: event.time };
  const item = await inspectAt(event.thread, event.time + Number(event.kind === 'job_begin'));
  const isSlice = item && ['job_begin', 'jobs'].includes(event.kind);
  const range = isSlice ? item : { from: event.time, to: event.time };
  moveTo(frame(range, Math.max(span(range) * 3, isSlice ? 2e3 : 100e3)));
}
