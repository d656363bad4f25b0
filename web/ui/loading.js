// Keeps the state's data in step with the server and with what the user looks at.
import { ApiError, during, get, link, oneAtATime } from './api.js';
import { decodeTimeline } from './decode.js';
import { state, update, watch } from './store.js';
import { clamp, frame, span } from './view.js';

export const TASKS_PER_PAGE = 50;
const MAX_WIDTH = 8192;
const LONGEST_SILENCE_MS = 12e3; // the server's ticks are at most 10 s apart

let liveSpan = 10e9;
/** Counts changes of what is looked at, so that a reply about something else is dropped. */
let epoch = 0;

/** @param {unknown} error */
export function report(error) {
  if (error instanceof ApiError && error.status === 410) {
    lookAt(null);
    update({ notice: 'The server no longer keeps that moment. This is what it has now.' });
  } else if (error instanceof ApiError) {
    update({ notice: error.message });
  } else if (!(error instanceof TypeError && /fetch|network|load/i.test(error.message))) {
    throw error; // A failed connection is the stream's to report; anything else is our bug.
  }
}

/**
 * Stops following, and looks at a snapshot.
 * @param {?number} snapshot null for a new one
 */
export function lookAt(snapshot) {
  epoch++;
  update({ following: false, snapshot });
}

export function follow() {
  epoch++;
  liveSpan = clamp(span(state.view), 2e9, 60e9);
  update({ following: true, snapshot: null });
}

function timelineQuery() {
  const { width, threads } = state.viewport;
  const common = { threads: threads?.join(), width: clamp(width, 1, MAX_WIDTH) };
  if (state.following) {
    const known = (state.process?.now ?? 0) - (state.timeline?.start ?? 0);
    return { ...common, from: state.fixed || known < liveSpan ? null : -liveSpan };
  }
  // With a margin on each side, a pan has something to show until the next reply.
  const { from, to } = state.view;
  const range = during({ from: from - (to - from) / 4, to: to + (to - from) / 4 });
  return { ...common, ...range, width: Math.min(width * 1.5, MAX_WIDTH),
    snapshot: state.snapshot ?? 'new' };
}

const loadTimeline = oneAtATime(async () => {
  if (!state.process) return;
  const asked = epoch;
  const reply = await get('timeline', timelineQuery());
  if (asked !== epoch) return;
  const timeline = decodeTimeline(reply);
  update({ timeline, snapshot: reply.snapshot });
  if (!state.following) return;
  const from = Math.min(Math.max(timeline.from, timeline.start), timeline.end - 1000);
  const view = { from, to: timeline.end };
  update(state.fixed ? { following: false, view: frame(view) } : { view });
}, report);

const loadBroadcasts = oneAtATime(async () => {
  if (!state.process || (!state.following && !state.snapshot)) return;
  update({ broadcasts: await get('broadcasts', { limit: 160, snapshot: state.snapshot }) });
}, report);

const loadBroadcast = oneAtATime(async () => {
  const { broadcastId: id, broadcast, process, snapshot, broadcasts } = state;
  if (id === null || !process || (broadcast?.id === id && !broadcast.open)) return;
  // An open one is read live, so that its waterfall keeps growing.
  const listed = broadcasts?.broadcasts.find((each) => each.id === id);
  try {
    const found = await get(`broadcasts/${id}`, listed && !listed.open ? { snapshot } : {});
    if (id === state.broadcastId) update({ broadcast: found });
  } catch (error) {
    if (error instanceof ApiError && id === state.broadcastId) update({ broadcastId: null });
    throw error;
  }
}, report);

const loadTasks = oneAtATime(async () => {
  if (state.tab !== 'tasks' || !state.process) return;
  const query = state.taskQuery;
  const tasks = await get('tasks', { ...query, limit: TASKS_PER_PAGE });
  if (query.offset && !tasks.tasks.length) update({ taskQuery: { ...state.taskQuery, offset: 0 } });
  else update({ tasks });
}, report);

let recentre = 0;

/** While the last reply still covers the view in enough detail, the next waits for a lull. */
function viewMoved() {
  const { following, timeline, view } = state;
  clearTimeout(recentre);
  if (following) return;
  const covered = timeline && timeline.from <= Math.max(view.from, 0) && timeline.to >= view.to
    && span(timeline) < 2 * span(view);
  if (covered) recentre = setTimeout(loadTimeline, 100);
  else loadTimeline();
}

/** @param {import('./types.js').Findings} findings */
function takeFindings(findings) {
  const { findingId, finding } = state;
  const latest = findings.findings.find((each) => each.id === findingId);
  const same = latest && (!finding || Math.abs((latest.from ?? 0) - (finding.from ?? 0)) < 1e6);
  update({ findings, finding: same ? latest : finding });
}

let silence = 0;

/** A stopped process takes its embedded server with it, and the stream just falls silent. */
function expectNews() {
  clearTimeout(silence);
  silence = setTimeout(() => {
    if (!state.fixed && !document.hidden && state.connection === 'open') {
      update({ connection: 'lost' });
    }
  }, LONGEST_SILENCE_MS);
}

function listen() {
  const stream = new EventSource(link('stream'));
  /** @type {(name: string, handle: (data: any) => void) => void} */
  const on = (name, handle) => stream.addEventListener(name, (e) => handle(JSON.parse(e.data)));
  on('fixed', () => update({ fixed: true }));
  on('findings', takeFindings);
  on('state', (process) => update({ process, connection: 'open' }));
  on('failure', ({ error }) => update({ notice: error }));
  stream.addEventListener('error', () =>
    update({ connection: stream.readyState === EventSource.CLOSED ? 'refused' : 'lost' }));
  return stream;
}

export function startLoading() {
  // A hidden tab costs the service nothing, and frees one of the browser's few connections.
  let stream = listen();
  document.addEventListener('visibilitychange', () => {
    stream.close();
    if (!document.hidden) stream = listen();
    expectNews();
  });
  watch(['process'], expectNews);
  watch(['process'], () => {
    if (!state.following && state.timeline) return;
    loadTimeline();
    loadBroadcasts();
  });
  watch(['view'], viewMoved);
  watch(['following', 'snapshot', 'viewport'], loadTimeline);
  watch(['following', 'snapshot'], loadBroadcasts);
  watch(['process', 'broadcastId'], loadBroadcast);
  watch(['process', 'tab', 'taskQuery'], loadTasks);
}
