// The page's state. Whatever shows a part of it watches that part.
/** @import * as T from './types.js' */
import { decodePlace } from './address.js';

const place = decodePlace(location.hash);

export const state = {
  /** @type {'connecting' | 'open' | 'lost' | 'refused'} */
  connection: 'connecting',
  /** The source is a file, so nothing will change. */
  fixed: false,
  notice: '',
  /** @type {?T.Process} */
  process: null,
  /** @type {?T.Findings} */
  findings: null,
  /** @type {?T.Broadcasts} */
  broadcasts: null,
  /** @type {?T.Timeline} */
  timeline: null,
  /** @type {?T.Tasks} */
  tasks: null,
  /** @type {T.TaskQuery} */
  taskQuery: { q: '', state: '', sort: 'id', order: 'asc', offset: 0 },

  following: !place.view,
  /** The server's copy that a paused page looks at; null until the server has made it. */
  snapshot: place.view ? place.snapshot : null,
  view: place.view ?? { from: 0, to: 1e9 },
  /** @type {{width: number, threads: ?number[]}} What is on the screen. */
  viewport: { width: 1000, threads: null },
  /** @type {Set<number>} */
  toggled: new Set(),
  /** @type {?{thread: number}} A lane to scroll to. */
  reveal: null,

  findingId: place.finding,
  /** @type {?T.Finding} As it was selected: a repeat takes its place in the list, but not here. */
  finding: null,
  /** @type {?number} */
  step: null,
  broadcastId: place.broadcast,
  /** @type {?T.BroadcastDetail} */
  broadcast: null,
  /** @type {?T.Inspection} */
  inspection: null,
  /** @type {?T.Range} */
  measure: null,
  search: place.search,
  tab: place.tab,
  theme: 'light',
};

/** @typedef {keyof typeof state} Key */

/** @type {{keys: Key[], react: () => void}[]} */
const watchers = [];
/** @type {Set<string>} */
let changed = new Set();

function flush() {
  const keys = changed;
  changed = new Set();
  for (const watcher of watchers) {
    if (watcher.keys.some((key) => keys.has(key))) watcher.react();
  }
}

/**
 * Values are replaced, never changed in place, so that identity tells what is new.
 * @param {Partial<typeof state>} changes
 */
export function update(changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (state[/** @type {Key} */ (key)] === value) continue;
    if (!changed.size) queueMicrotask(flush);
    changed.add(key);
  }
  Object.assign(state, changes);
}

/**
 * Calls `react` now, and once after each batch of updates to any of `keys`.
 * @type {(keys: Key[], react: () => void) => void}
 */
export function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

/** @param {number} serial */
export const threadOf = (serial) => state.timeline?.threads.find((each) => each.thread === serial);
