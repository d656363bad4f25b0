// The lanes themselves: states, slices, marks and gaps, with the names and the ruler around them.
/** @import {Finding, Item, Lane, Range, Timeline} from './types.js' */
/** @import {Box, Layout} from './layout.js' */
import { fitText, hatch } from './canvas.js';
import { CUT, MERGED, OPEN } from './decode.js';
import { matches } from './describe.js';
import { clock, duration } from './format.js';
import { GUTTER, RULER, rowBounds } from './layout.js';
import { paintMix } from './paint-mix.js';
import { ruler } from './view.js';

/**
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} pen
 * @property {import('./canvas.js').Palette} palette
 * @property {import('./view.js').Scale} scale
 * @property {Range} view
 * @property {Timeline} timeline
 * @property {Layout} layout
 * @property {Box[]} boxes those on the screen
 * @property {() => boolean} hasTime for work that can wait; if not, another frame follows
 * @property {number} height of the canvas
 * @property {number} startedUs
 * @property {string} search in lower case
 * @property {Finding[]} findings
 * @property {Finding | undefined} finding the selected one
 */

/**
 * A range's pixels on the screen, at least one wide.
 * @type {(scene: Scene, range: Range) => ?{x: number, width: number}}
 */
export function extent({ scale }, { from, to }) {
  const x = Math.max(Math.round(scale.x(from)), scale.left - 2);
  const right = Math.min(Math.round(scale.x(to)), scale.right + 2);
  return right < x ? null : { x, width: Math.max(right - x, 1) };
}

/**
 * Only states that no slice beneath them explains get a name.
 * @type {(scene: Scene, box: Box, lane: Lane, state: Item) => void}
 */
function nameState(scene, box, lane, state) {
  const { pen, palette } = scene;
  const at = extent(scene, state);
  if (!at || at.width < 60 || ['running', 'waiting', 'away'].includes(state.name)) return;
  const park = lane.parks.find((each) => each.from >= state.from && each.from < state.to);
  const ended = park?.label && !((park.flags ?? 0) & OPEN) ? `, ended by ${park.label.ended}` : '';
  const text = park?.name && at.width > 260 ? `${state.name} · ${park.name}${ended}` : state.name;
  pen.fillStyle = palette[['searching', 'sleepy'].includes(state.name) ? 'on-state' : 'muted'];
  pen.fillText(text, at.x + (at.width - pen.measureText(text).width) / 2,
    box.bandTop + box.band / 2 + 0.5);
}

/** @type {(scene: Scene, box: Box, lane: Lane) => void} */
function paintStates(scene, box, lane) {
  const { pen, palette } = scene;
  if (lane.mix) {
    paintMix(scene, box, lane.mix);
    return;
  }
  // Rest is drawn first, so that work shorter than a pixel is not painted over.
  for (const name of ['away', 'blocked', 'waiting', 'awake', 'sleepy', 'searching', 'running']) {
    pen.fillStyle = palette[name];
    for (const state of lane.states) {
      const at = state.name === name && extent(scene, state);
      if (at) pen.fillRect(at.x, box.bandTop, at.width, box.band);
    }
  }
  if (box.band >= 14) for (const state of lane.states) nameState(scene, box, lane, state);
}

/** @type {(slice: Item) => string} */
function sliceColour({ label, name, flags = 0 }) {
  if (!label || flags & MERGED) return 'dense';
  if (label.type !== 'job') return label.type;
  if (label.job === 'share') return 'share';
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return `job-${hash % 5}`;
}

/** @type {(slice: Item, width: number) => string} */
function sliceText(slice, width) {
  const { count = 1, name, flags = 0 } = slice;
  const text = count > 1 ? `${name} ×${count}` : name;
  const length = `${flags & (CUT | OPEN) ? '≥ ' : ''}${duration(slice.to - slice.from)}`;
  return width > text.length * 6.5 + 80 ? `${text}  ·  ${length}` : text;
}

/** @type {(scene: Scene, box: Box, slice: Item) => void} */
function paintSlice(scene, box, slice) {
  const { pen, palette, search, finding } = scene;
  const at = extent(scene, slice);
  if (!at) return;
  const { top, height } = rowBounds(box, slice.row);
  const found = !search || matches(slice, search);
  pen.globalAlpha = found ? 1 : 0.4;
  const guilty = slice.label?.function && slice.label.function === finding?.function
    && slice.thread === finding.thread && slice.to >= (finding.from ?? 0)
    && slice.from <= (finding.to ?? 0);
  pen.fillStyle = palette[search && found ? 'searching' : guilty ? 'culprit' : sliceColour(slice)];
  // A run of short slices may be mostly idle, so it must not look like one long job.
  if ((slice.flags ?? 0) & MERGED && at.width > 3) {
    pen.fillRect(at.x, top + height / 2 - 2, at.width, 4);
    return;
  }
  if (at.width < 24) {
    pen.fillRect(at.x, top, at.width > 3 ? at.width - 1 : at.width, height);
    return;
  }
  pen.beginPath();
  pen.roundRect(at.x, top, at.width - 1, height, 3);
  pen.fill();
  pen.fillStyle = palette[search && found ? 'on-state' : 'on-slice'];
  const text = sliceText(slice, at.width);
  const inset = Math.max((at.width - pen.measureText(text).width) / 2, 5);
  fitText(pen, text, at.x + inset, top + height / 2 + 0.5, at.width - 10);
}

/** @type {(scene: Scene, box: Box, mark: Item) => void} */
function paintMark({ pen, palette, scale, search }, box, mark) {
  const x = Math.round(scale.x(mark.from)) + 0.5;
  const y = box.bandTop;
  if (x < scale.left || x > scale.right) return;
  const bad = ['job_failed', 'slow_broadcast', 'broadcast_withdraw'].includes(mark.name);
  const empty = mark.name === 'find_work' && mark.label?.fields?.outcome !== 'found';
  const found = search && matches(mark, search);
  pen.fillStyle = palette[bad ? 'alarm' : found ? 'text' : empty ? 'faint' : 'muted'];
  if (empty || found) pen.fillRect(x - 0.5, y - 3, 1, found ? box.band + 3 : 7);
  if (empty) return;
  pen.beginPath();
  pen.moveTo(x - 3, y - 4);
  pen.lineTo(x + 3, y - 4);
  pen.lineTo(x, y + 1);
  pen.fill();
}

/** @type {(scene: Scene, box: Box, gap: Item) => void} */
function paintGap(scene, box, gap) {
  const { pen, palette } = scene;
  const at = extent(scene, gap);
  if (!at) return;
  pen.fillStyle = hatch(pen, palette.line, 1.5);
  pen.fillRect(at.x, box.top, Math.max(at.width, 4), box.height);
  pen.fillStyle = palette.faint;
  pen.fillRect(at.x + at.width - 1, box.top, 1, box.height);
  if (box.open && at.width > 70) fitText(pen, 'no data', at.x + 8, box.bandTop + 8, at.width - 12);
}

/**
 * The pen is clipped to the plot, and moved so that y is the layout's.
 * @param {Scene} scene
 */
export function paintLanes(scene) {
  const { pen, palette, timeline } = scene;
  pen.font = `11px ${palette.font}`;
  for (const box of scene.boxes) {
    const lane = timeline.lanes.get(box.thread.thread);
    if (!lane) continue;
    for (const gap of lane.gaps) paintGap(scene, box, gap);
    paintStates(scene, box, lane);
    if (!box.open) continue;
    for (const row of lane.rows) for (const slice of row) paintSlice(scene, box, slice);
    pen.globalAlpha = 1;
    for (const mark of lane.marks) paintMark(scene, box, mark);
  }
}

/** @type {(scene: Scene, box: Box, troubled: boolean) => void} */
function paintName({ pen, palette }, box, troubled) {
  const { worker, name, tid, pool } = box.thread;
  const every = box.height < 12 ? 4 : 1;
  if (!box.open && !troubled && (worker ?? 0) % every) return;
  const text = worker === null ? name || 'thread' : `Worker ${worker}`;
  const y = box.bandTop + box.band / 2 + 0.5;
  pen.font = `${box.open || troubled ? 600 : 400} ${box.open ? 12 : 10}px ${palette.font}`;
  pen.fillStyle = troubled ? palette['alarm-text'] : palette[box.open ? 'text' : 'muted'];
  if (troubled && !box.open) pen.fillRect(0, box.top, 4, box.height);
  if (box.open || !troubled || every === 1 || (worker ?? 0) % every === 0) {
    fitText(pen, text, 16, y, GUTTER - 24);
  }
  if (!box.open) return;
  pen.font = `11px ${palette.font}`;
  pen.fillStyle = palette.faint;
  fitText(pen, box.pinned && pool ? `${pool} · ${tid}` : `tid ${tid}`, 16, y + 18, GUTTER - 24);
}

/**
 * Lines, headings and names. The pen is moved so that y is the layout's.
 * @param {Scene} scene
 */
export function paintFrame(scene) {
  const { pen, palette, scale, layout, findings } = scene;
  for (const { name, top } of layout.headings) {
    pen.fillStyle = palette.raised;
    pen.fillRect(0, top, scale.right, 22);
    pen.font = `600 11px ${palette.font}`;
    pen.fillStyle = palette.muted;
    fitText(pen, name, 16, top + 11.5, scale.right - 32);
  }
  const troubled = new Set((scene.finding ? [scene.finding] : findings).map((f) => f.thread));
  for (const box of scene.boxes) {
    pen.fillStyle = palette.grid;
    if (box.open) pen.fillRect(0, box.top + box.height - 1, scale.right, 1);
    paintName(scene, box, troubled.has(box.thread.thread));
  }
}

/** @param {Scene} scene */
export function paintRuler({ pen, palette, scale, view, startedUs, height }) {
  const { ticks, base, decimals } = ruler(view, scale.right - scale.left, (startedUs % 60e6) * 1e3);
  pen.font = `11px ${palette.font}`;
  for (const { time, text } of ticks) {
    const x = Math.round(scale.x(time));
    pen.fillStyle = palette.grid;
    pen.fillRect(x, 6, 1, height);
    pen.fillStyle = palette.muted;
    if (x < scale.right - 56) pen.fillText(text ?? clock(startedUs, time, 0), x + 5, RULER / 2);
  }
  pen.fillStyle = palette.muted;
  if (base !== null) pen.fillText(clock(startedUs, base, decimals), 16, RULER / 2);
  pen.fillStyle = palette.line;
  pen.fillRect(0, RULER - 1, scale.right, 1);
}
