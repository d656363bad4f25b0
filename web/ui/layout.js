// Where each lane goes, and what lies under a point. Pure functions.
/** @import {Item, Lane, Thread, Timeline} from './types.js' */
import { MIXED, level } from './decode.js';
import { clamp } from './view.js';

export const GUTTER = 150;
export const RULER = 26;
export const ROW = 20;
const HEADING = 22;
const BAND = 16;
const PADDING = 5;
const FOLDED = 18; // at most; only workers' lanes get thinner, since their numbers can be guessed
const CROWD = 12; // with more lanes than this, they start folded

/**
 * @typedef {object} Box a lane's place; `top` does not include the ruler
 * @property {Thread} thread
 * @property {number} top
 * @property {number} height
 * @property {number} bandTop
 * @property {number} band the height of its states
 * @property {number} rows of slices, under the band
 * @property {boolean} open
 * @property {boolean} pinned
 *
 * @typedef {{name: string, top: number}} Heading
 * @typedef {{boxes: Map<number, Box>, headings: Heading[], height: number}} Layout
 */

/** @type {(threads: Thread[], pinned: Set<number>) => {name: string, members: Thread[]}[]} */
function groups(threads, pinned) {
  /** @type {Map<string|number|null, {name: string, members: Thread[]}>} */
  const all = new Map([['pinned', { name: 'In this finding', members: [] }]]);
  for (const thread of threads) {
    const key = pinned.has(thread.thread) ? 'pinned' : thread.pool_id;
    const name = thread.pool === null ? 'Calling threads' : `Pool ${thread.pool}`;
    const group = all.get(key) ?? { name, members: [] };
    group.members.push(thread);
    all.set(key, group);
  }
  return [...all.values()].filter((group) => group.members.length);
}

/**
 * @param {Thread[]} threads
 * @param {Set<number>} involved in the selected finding; in a crowd they move to the top, unfolded
 * @param {Set<number>} toggled folded or unfolded by the user
 * @param {number} room the height that folded lanes try to fit
 * @returns {Layout}
 */
export function layOut(threads, involved, toggled, room) {
  /** @param {Thread} thread */
  const rowsOf = (thread) => Math.max(thread.job_rows + thread.span_rows, 1);
  /** @param {Thread} thread */
  const openHeight = (thread) => BAND + rowsOf(thread) * ROW + 2 * PADDING;
  const crowded = threads.length > CROWD;
  const pinned = crowded ? involved : new Set();
  const listed = groups(threads, pinned);
  /** @param {Thread[]} open */
  const roomLeft = (open) =>
    room - listed.length * HEADING - open.reduce((sum, thread) => sum + openHeight(thread), 0);
  // A finding's lanes must all be in sight, so the others make way if they have to.
  const tight = crowded || (involved.size > 0 && roomLeft(threads) < 0);
  /** @param {Thread} thread */
  const isOpen = ({ thread }) => (!tight || involved.has(thread)) !== toggled.has(thread);
  const open = threads.filter(isOpen);
  const callers = threads.filter((thread) => !isOpen(thread) && thread.worker === null).length;
  const workers = threads.length - open.length - callers;
  const folded = clamp(Math.floor((roomLeft(open) - callers * FOLDED) / (workers || 1)), 7, FOLDED);

  /** @type {Layout} */
  const layout = { boxes: new Map(), headings: [], height: 0 };
  for (const { name, members } of listed) {
    layout.headings.push({ name, top: layout.height });
    layout.height += HEADING;
    for (const thread of members) {
      const top = layout.height;
      const height = thread.worker === null ? FOLDED : folded;
      const gap = height > 12 ? 2 : 0.5;
      const shape = isOpen(thread)
        ? { open: true, height: openHeight(thread), bandTop: top + PADDING, band: BAND }
        : { open: false, height, bandTop: top + Math.ceil(gap), band: height - 2 * gap };
      const rows = shape.open ? rowsOf(thread) : 0;
      layout.boxes.set(thread.thread,
        { thread, top, rows, pinned: pinned.has(thread.thread), ...shape });
      layout.height += shape.height;
    }
  }
  return layout;
}

/** @type {(layout: Layout, from: number, to: number) => Box[]} */
export const boxesBetween = (layout, from, to) =>
  [...layout.boxes.values()].filter((box) => box.top + box.height > from && box.top <= to);

/** @type {(box: Box, row: number | undefined) => {top: number, height: number}} */
export function rowBounds(box, row) {
  if (row === undefined || row >= box.rows) return { top: box.bandTop, height: box.band };
  return { top: box.bandTop + box.band + 2 + row * ROW, height: ROW - 2 };
}

/**
 * The item that holds `time`, or else the nearest within `slack`.
 * @type {(items: Item[], time: number, slack: number) => Item | undefined}
 */
function nearest(items, time, slack) {
  /** @param {Item} item */
  const distance = (item) => Math.max(item.from - time, time - item.to, 0);
  return items.filter((item) => distance(item) <= slack)
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** @type {(timeline: Timeline, thread: number, mix: string, time: number) => Item | undefined} */
function mixAt(timeline, thread, mix, time) {
  const pixels = mix.length / MIXED.length;
  const each = (timeline.to - timeline.from) / pixels;
  const pixel = Math.floor((time - timeline.from) / each);
  const shares = MIXED.map((_, state) => level(mix, pixel * MIXED.length + state));
  if (!shares.some((share) => share > 0)) return undefined;
  const from = timeline.from + pixel * each;
  return { type: 'mix', thread, from, to: from + each, name: 'mixed states', shares };
}

/**
 * @param {Timeline} timeline
 * @param {Box} box
 * @param {number} y in the layout
 * @param {number} time
 * @param {number} slack the time that a few pixels stand for
 */
export function itemAt(timeline, box, y, time, slack) {
  const lane = timeline.lanes.get(box.thread.thread);
  if (!lane) return undefined;
  const gap = nearest(lane.gaps, time, 0);
  const row = Math.floor((y - box.bandTop - box.band - 1) / ROW);
  if (box.open && row >= 0) return nearest(lane.rows[row] ?? [], time, slack) ?? gap;
  return (box.open ? nearest(lane.marks, time, slack) : undefined)
    ?? nearest(lane.parks.filter((park) => park.count === 1), time, 0)
    ?? (lane.mix ? mixAt(timeline, box.thread.thread, lane.mix, time) : undefined)
    ?? nearest(lane.states, time, 0) ?? gap ?? nearest(lane.states, time, slack);
}

/**
 * What a thread was doing at an instant: its innermost job, or else its wait, event or state.
 * @type {(lane: Lane, time: number) => Item | undefined}
 */
export function activityAt(lane, time) {
  const slices = lane.rows.map((row) => nearest(row, time, 0)).reverse();
  return slices.find((slice) => slice?.label?.type === 'job') ?? nearest(lane.marks, time, 0)
    ?? slices.find(Boolean) ?? nearest(lane.states, time, 0);
}

/**
 * Moves badges to the right until none hides another, keeping them left of `limit`.
 * @template {{x: number, y: number}} T
 * @param {T[]} badges
 * @param {number} size
 * @param {number} limit
 * @returns {T[]} in the same order
 */
export function spread(badges, size, limit) {
  const moved = badges.map((badge) => ({ ...badge }));
  for (const y of new Set(moved.map((badge) => badge.y))) {
    const line = moved.filter((badge) => badge.y === y).sort((a, b) => a.x - b.x);
    line.forEach((badge, i) => {
      const room = limit - (line.length - 1 - i) * size;
      badge.x = Math.min(i ? Math.max(badge.x, line[i - 1].x + size) : badge.x, room);
    });
  }
  return moved;
}
