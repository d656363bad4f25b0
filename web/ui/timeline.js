// The timeline's canvas: its size, its scrolling, each frame, and the pointer.
/** @import {Item} from './types.js' */
/** @import {Scene} from './paint-lanes.js' */
import { inspect, moveTo } from './actions.js';
import { prepare, readPalette } from './canvas.js';
import { describe } from './describe.js';
import { factList } from './details.js';
import { byId, emptyState, h, show } from './dom.js';
import { threadName } from './format.js';
import { GUTTER, RULER, boxesBetween, itemAt, layOut } from './layout.js';
import {
  paintArrows, paintChain, paintFindings, paintMeasure, paintOutline,
} from './paint-causes.js';
import { paintFrame, paintLanes, paintRuler } from './paint-lanes.js';
import { state, threadOf, update, watch } from './store.js';
import { clamp, pan, scale, span, zoom } from './view.js';

const PANEL_LEAST = 216;
const FRAME_BUDGET_MS = 3;
const MAX_THREADS = 256;

const scroller = byId('lanes');
const canvas = /** @type {HTMLCanvasElement} */ (byId('canvas'));
const tooltip = byId('tooltip');

let palette = readPalette();
let layout = layOut([], new Set(), new Set(), 0);
let size = { width: 0, height: 0 };
let framePending = false;
/** @type {Item | undefined} */
let hovered;
/** @type {?number} */
let pointerX = null;

const currentScale = () => scale(state.view, GUTTER, Math.max(size.width - GUTTER, 1));

/** Where zooming keeps its place: under the pointer, or else in the middle. */
export const zoomAnchor = () => (pointerX === null ? state.view.from + span(state.view) / 2
  : currentScale().time(Math.max(pointerX, GUTTER)));

/** @type {(pen: CanvasRenderingContext2D, left: number, paint: () => void) => void} */
function inLanes(pen, left, paint) {
  pen.save();
  pen.beginPath();
  pen.rect(left, RULER, size.width, size.height);
  pen.clip();
  pen.translate(0, RULER - Math.round(scroller.scrollTop));
  paint();
  pen.restore();
}

export function draw() {
  framePending = false;
  const { timeline, process, view } = state;
  const pen = prepare(canvas, size.width, size.height);
  pen.fillStyle = palette.surface;
  pen.fillRect(0, 0, size.width, size.height);
  if (!timeline?.threads.length || !process) return;
  const scroll = scroller.scrollTop;
  const deadline = performance.now() + FRAME_BUDGET_MS;
  const hasTime = () => {
    if (state.following || performance.now() < deadline) return true;
    redraw();
    return false;
  };
  /** @type {Scene} */
  const scene = {
    pen, palette, view, timeline, layout, hasTime, scale: currentScale(), height: size.height,
    boxes: boxesBetween(layout, scroll, scroll + size.height), startedUs: process.started_unix_us,
    search: state.search.trim().toLowerCase(), findings: state.findings?.findings ?? [],
    finding: state.finding ?? undefined,
  };
  paintRuler(scene);
  inLanes(pen, 0, () => paintFrame(scene));
  inLanes(pen, GUTTER, () => {
    paintLanes(scene);
    paintFindings(scene);
    paintArrows(scene);
    paintOutline(scene, hovered, 1);
    paintOutline(scene, state.inspection?.item, 2);
    paintChain(scene, state.step);
  });
  if (state.measure) paintMeasure(scene, state.measure);
}

function redraw() {
  if (!framePending) requestAnimationFrame(draw);
  framePending = true;
}

/** Asks only for the lanes on and near the screen. */
function reportViewport() {
  const top = scroller.scrollTop;
  const near = boxesBetween(layout, top - 150, top + size.height + 150).slice(0, MAX_THREADS);
  const threads = near.length === layout.boxes.size ? null : near.map((box) => box.thread.thread);
  const viewport = { width: Math.max(Math.round(size.width - GUTTER), 1), threads };
  if (JSON.stringify(viewport) !== JSON.stringify(state.viewport)) update({ viewport });
}

/** The lanes take the height that they need, and the panel under them gets the rest. */
function arrange() {
  const { finding } = state;
  const involved = [finding?.thread, ...(finding?.chain ?? []).map((step) => step.thread)];
  const room = Math.max(scroller.offsetHeight + byId('panel').offsetHeight - PANEL_LEAST, 150);
  const threads = state.timeline?.threads ?? [];
  layout = layOut(threads, new Set(involved.filter((each) => typeof each === 'number')),
    state.toggled, room - RULER);
  const height = clamp(layout.height + RULER, threads.length ? 0 : 150, room);
  scroller.style.height = `${height}px`;
  byId('lanes-extent').style.height = `${Math.max(layout.height + RULER, height)}px`;
  size = { width: scroller.clientWidth, height };
  show(byId('lanes-empty'), state.timeline && !threads.length && emptyState(
    'Nothing has been recorded yet', 'Lanes appear as soon as the program creates a pool.'));
  reportViewport();
  redraw();
}

function revealLane() {
  const box = state.reveal && layout.boxes.get(state.reveal.thread);
  const visible = size.height - RULER;
  if (box?.pinned && box.top + box.height <= visible) scroller.scrollTop = 0;
  else if (box) {
    scroller.scrollTop = clamp(scroller.scrollTop, box.top + box.height - visible, box.top);
  }
}

/** @param {MouseEvent} event */
function pointedAt({ offsetX: x, offsetY }) {
  const y = offsetY - RULER + scroller.scrollTop;
  const [box] = offsetY < RULER ? [] : boxesBetween(layout, y, y);
  const { time } = currentScale();
  const item = box && state.timeline && x >= GUTTER
    ? itemAt(state.timeline, box, y, time(x), time(x + 3) - time(x)) : undefined;
  return { box, item };
}

/** @param {PointerEvent} [event] none to hide the tooltip */
function hover(event) {
  const { box, item } = event ? pointedAt(event) : { box: undefined, item: undefined };
  if (item !== hovered) redraw();
  hovered = item;
  tooltip.hidden = !item;
  canvas.style.cursor = event && event.offsetY < RULER ? 'grab'
    : item || (box && event && event.offsetX < GUTTER) ? 'pointer' : '';
  if (!item || !event) return;
  const { heading, note, facts } = describe(item, state.process?.started_unix_us ?? 0);
  show(tooltip, h('strong', {}, heading), h('p.faint', {}, threadName(threadOf(item.thread))),
    note && h('p', {}, note), factList(facts));
  const x = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const below = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
  const y = below ? event.clientY + 18 : event.clientY - tooltip.offsetHeight - 12;
  tooltip.style.transform = `translate(${x}px, ${y}px)`;
}

/** @param {PointerEvent} event */
function click(event) {
  const { box, item } = pointedAt(event);
  if (item) inspect(item);
  else if (box && event.offsetX < GUTTER) {
    const toggled = new Set(state.toggled);
    if (!toggled.delete(box.thread.thread)) toggled.add(box.thread.thread);
    update({ toggled });
  } else update({ inspection: null, measure: null });
}

function handlePointer() {
  /** @type {?{x: number, time: number, pans: boolean, moved: boolean}} */
  let drag = null;
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button > 1) return;
    canvas.setPointerCapture(event.pointerId);
    const pans = event.shiftKey || event.button === 1 || event.offsetY < RULER
      || event.pointerType === 'touch';
    drag = { x: event.offsetX, time: currentScale().time(event.offsetX), pans, moved: false };
  });
  canvas.addEventListener('pointermove', (event) => {
    pointerX = event.offsetX;
    if (drag && Math.abs(event.offsetX - drag.x) > 3) drag.moved = true;
    hover(drag ? undefined : event);
    if (!drag?.moved) return;
    const time = currentScale().time(event.offsetX);
    if (drag.pans || state.following) moveTo(pan(state.view, drag.pans ? drag.time - time : 0));
    const measure = { from: Math.min(drag.time, time), to: Math.max(drag.time, time) };
    if (!drag.pans) update({ measure });
  });
  canvas.addEventListener('pointerup', (event) => {
    if (drag && !drag.moved) click(event);
  });
  canvas.addEventListener('lostpointercapture', () => { drag = null; });
  canvas.addEventListener('pointerleave', () => {
    pointerX = null;
    hover();
  });
  canvas.addEventListener('wheel', (event) => {
    if (event.offsetX < GUTTER) return;
    event.preventDefault();
    hover();
    const unit = event.deltaMode ? 30 : 1;
    const { time } = currentScale();
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      moveTo(pan(state.view, time(sideways * unit) - time(0)));
    } else {
      const speed = event.ctrlKey ? 0.01 : 0.003; // a pinch comes as a wheel with Ctrl
      const factor = Math.exp(clamp(event.deltaY * unit * speed, -0.7, 0.7));
      moveTo(zoom(state.view, time(event.offsetX), factor));
    }
  }, { passive: false });
}

export function startTimeline() {
  handlePointer();
  new ResizeObserver(arrange).observe(byId('stage'));
  scroller.addEventListener('scroll', () => {
    reportViewport();
    redraw();
  });
  watch(['theme'], () => { palette = readPalette(); });
  watch(['timeline', 'toggled', 'finding', 'findings', 'theme'], arrange);
  watch(['reveal'], revealLane);
  watch(['view'], hover);
  watch(['view', 'inspection', 'measure', 'step', 'search'], redraw);
}
