// What is drawn over the lanes: arrows, findings, the causal chain, the selection and the measure.
// The pen is clipped to the plot, and moved so that y is the layout's.
/** @import {Arrow, Finding, Item, Range} from './types.js' */
/** @import {Scene} from './paint-lanes.js' */
/** @typedef {{x: number, y: number}} Point */
import { hatch, pill } from './canvas.js';
import { duration, title } from './format.js';
import { RULER, rowBounds, spread } from './layout.js';
import { extent } from './paint-lanes.js';
import { clamp, findingRange, span } from './view.js';

const BADGE = 9;
const CROWD = 40;
const MAX_LABELS = 10;
/** Far enough off the screen that a curve's visible part looks the same, and cheap to draw. */
const FAR = 4000;

/** @type {(scene: Scene, thread: ?number, time: number) => ?Point} */
function pointAt({ layout, scale }, thread, time) {
  const box = thread === null ? undefined : layout.boxes.get(thread);
  const x = clamp(scale.x(time), scale.left - FAR, scale.right + FAR);
  return box ? { x, y: box.bandTop + box.band / 2 } : null;
}

/**
 * It leaves one lane and meets the other at right angles, so that it hides little of either.
 * @type {(pen: CanvasRenderingContext2D, from: Point, to: Point, head: boolean) => void}
 */
function curve(pen, from, to, head) {
  const down = Math.sign(to.y - from.y);
  const tip = to.y - down * 3;
  const bend = down * Math.min(Math.abs(to.y - from.y) * 0.75, 90);
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.bezierCurveTo(from.x, from.y + bend, to.x, to.y - bend - down * 12, to.x, tip - down * 5);
  pen.stroke();
  if (!head) return;
  pen.beginPath();
  pen.moveTo(to.x, tip);
  pen.lineTo(to.x - 3.5, tip - down * 7);
  pen.lineTo(to.x + 3.5, tip - down * 7);
  pen.fill();
}

/**
 * A ring with a stroke through it: this notify woke nobody.
 * @type {(scene: Scene, at: Point) => void}
 */
function paintNobody({ pen, palette }, { x, y }) {
  pen.fillStyle = palette.surface;
  pen.beginPath();
  pen.arc(x, y, 5, 0, 2 * Math.PI);
  pen.fill();
  pen.moveTo(x - 3.5, y + 3.5);
  pen.lineTo(x + 3.5, y - 3.5);
  pen.stroke();
}

/**
 * Returns the arrow's middle, if it is long enough for a label.
 * @type {(scene: Scene, arrow: Arrow, bold: boolean) => ?Point}
 */
function paintArrow(scene, arrow, bold) {
  const { pen, palette, scale } = scene;
  const from = pointAt(scene, arrow.source, arrow.from);
  const to = pointAt(scene, arrow.target, arrow.to);
  if (!from || !to) return null;
  const failed = arrow.kind === 'noop' || arrow.kind === 'unanswered';
  const colour = bold ? 'text' : arrow.kind === 'push' ? 'faint' : 'arrow';
  pen.strokeStyle = pen.fillStyle = palette[colour];
  pen.lineWidth = bold ? 1.5 : 1;
  pen.setLineDash(failed ? [3, 3] : []);
  curve(pen, from, to, !failed);
  pen.setLineDash([]);
  pen.lineWidth = 1.5;
  if (arrow.kind === 'noop') paintNobody(scene, to);
  // Between neighbouring lanes, the middle is where a slice has its own name.
  const flat = Math.abs(to.y - from.y) < 80 && to.x - from.x > 400;
  const x = from.x + (to.x - from.x) * (flat ? 0.28 : 0.5);
  const fits = to.x - from.x > 36 && x > scale.left + 40 && x < scale.right - 40;
  return fits ? { x, y: (from.y + to.y) / 2 - Math.sign(to.y - from.y) * 4 } : null;
}

/**
 * Whether an arrow runs from a step of the finding's chain to the thread at fault. A step's time
 * may differ a little from its event's, and a notify that woke nobody may have only its push's.
 * @type {(finding: Finding | undefined, arrow: Arrow) => boolean}
 */
const isInChain = (finding, arrow) => arrow.target === finding?.thread
  && finding.chain.some(({ thread, from }) => thread === arrow.source && from !== null
    && arrow.from > from - 5e3 && arrow.from < from + (arrow.kind === 'noop' ? 1e6 : 5e3));

/** @param {Scene} scene */
export function paintArrows(scene) {
  const { pen, palette, timeline, scale, view, finding } = scene;
  const near = new Set(scene.boxes.map((box) => box.thread.thread));
  const inView = timeline.arrows.filter((a) => a.to >= view.from && a.from <= view.to);
  const bold = inView.filter((arrow) => isInChain(finding, arrow));
  // In a crowd, arrows with no length would be a curtain, and those that leave the screen a fan.
  const rest = inView.filter((arrow) => !bold.includes(arrow) && (inView.length <= CROWD
    || (scale.x(arrow.to) - scale.x(arrow.from) >= 4 && near.has(arrow.target))));
  pen.globalAlpha = bold.length || rest.length > CROWD ? 0.3 : 0.85;
  const middles = rest.map((arrow) => ({ arrow, at: paintArrow(scene, arrow, false) }));
  pen.globalAlpha = 1;
  const boldMiddles = bold.map((arrow) => ({ arrow, at: paintArrow(scene, arrow, true) }));
  pen.font = `10px ${palette.font}`;
  /** @type {Point[]} */
  const taken = [];
  middles.sort((a, b) => span(b.arrow) - span(a.arrow));
  for (const { arrow, at } of bold.length ? boldMiddles : middles) {
    if (!at || taken.length === (rest.length > CROWD ? 1 : MAX_LABELS)) continue;
    if (taken.some(({ x, y }) => Math.abs(x - at.x) < 90 && Math.abs(y - at.y) < 18)) continue;
    taken.push(at);
    pill(pen, `${arrow.kind} ${duration(span(arrow))}`, at, palette.arrow, palette.surface);
  }
}

/** @type {(scene: Scene, finding: Finding) => void} */
function paintFinding(scene, finding) {
  const { pen, palette, layout, timeline } = scene;
  const box = finding.thread === null ? undefined : layout.boxes.get(finding.thread);
  const from = finding.from ?? timeline.end;
  const to = finding.open ? timeline.end : Math.min(finding.to ?? from, timeline.end);
  const at = to >= from && extent(scene, { from, to });
  if (!box || !at) return;
  const lost = [finding.kind, finding.cause].includes('lost_wakeup');
  const width = Math.max(at.width, 3);
  const parked = finding.chain.find((step) => step.what === 'park')?.from ?? from;
  const asleep = lost && extent(scene, { from: clamp(parked, from, to), to });
  if (asleep) {
    for (const fill of [palette.surface, hatch(pen, palette.alarm, 2.5)]) {
      pen.fillStyle = fill;
      pen.fillRect(asleep.x, box.bandTop, Math.max(asleep.width, 3), box.band);
    }
  }
  pen.strokeStyle = palette.alarm;
  pen.lineWidth = 2;
  pen.beginPath();
  pen.roundRect(at.x, box.top + (box.open ? 3 : 1), width, box.height - (box.open ? 6 : 1), 3);
  pen.stroke();
  pen.font = `600 11px ${palette.font}`;
  const text = lost ? 'Lost wakeup: asleep while work waits' : title(finding.kind);
  const under = lost ? asleep : at;
  if (box.open && under && under.width > pen.measureText(text).width + 70) {
    pill(pen, text, { x: under.x + under.width / 2, y: box.bandTop + box.band / 2 },
      palette.alarm, palette['on-alarm']);
  }
}

/**
 * Findings are drawn at least a few pixels wide, so that no zoom hides one.
 * @param {Scene} scene
 */
export function paintFindings(scene) {
  const { pen, palette, scale, view, finding, layout } = scene;
  const range = finding && findingRange(finding, scene.timeline.end);
  // The veil sets a finding off from its surroundings. Closer in, they are what is being studied.
  if (range && range.from <= view.to && range.to >= view.from && span(view) >= span(range)) {
    const [left, right] = [range.from, Math.max(range.to, finding.to ?? 0)]
      .map((time) => clamp(scale.x(time), 0, scale.right));
    pen.fillStyle = palette.surface;
    pen.globalAlpha = 0.55;
    for (const box of layout.boxes.values()) {
      pen.fillRect(0, box.top, Math.max(left - 12, 0), box.height - 1);
      pen.fillRect(right + 12, box.top, scale.right, box.height - 1);
    }
    pen.globalAlpha = 1;
  }
  for (const each of finding ? [finding] : scene.findings) paintFinding(scene, each);
}

/**
 * A numbered badge for each step.
 * @type {(scene: Scene, current: ?number) => void}
 */
export function paintChain(scene, current) {
  const { pen, palette, scale, view, finding } = scene;
  const points = (finding?.chain ?? []).flatMap((step, index) => {
    if (step.from === null || step.from > view.to || (step.to ?? step.from) < view.from) return [];
    const at = pointAt(scene, step.thread, step.from);
    return at ? [{ ...at, x: Math.max(at.x, scale.left + BADGE + 2), step, index }] : [];
  });
  const badges = spread(points, 2 * BADGE + 3, scale.right - BADGE - 2);
  pen.font = `700 10px ${palette.font}`;
  pen.textAlign = 'center';
  for (const { x, y, step, index } of badges) {
    pen.beginPath();
    pen.arc(x, y, index === current ? BADGE + 2 : BADGE, 0, 2 * Math.PI);
    pen.fillStyle = step.culprit ? palette.alarm : palette.text;
    pen.strokeStyle = index === current ? palette.accent : palette.surface;
    pen.lineWidth = index === current ? 5 : 3;
    pen.stroke();
    pen.fill();
    pen.fillStyle = palette[step.culprit ? 'on-alarm' : 'surface'];
    pen.fillText(String(index + 1), x, y + 0.5);
  }
  pen.textAlign = 'left';
}

/** @type {(scene: Scene, item: ?Item | undefined, weight: number) => void} */
export function paintOutline(scene, item, weight) {
  const box = item && scene.layout.boxes.get(item.thread);
  const at = item && extent(scene, item);
  if (!item || !box || !at) return;
  const { top, height } = rowBounds(box, item.row);
  scene.pen.strokeStyle = scene.palette.text;
  scene.pen.lineWidth = weight;
  scene.pen.strokeRect(at.x - 0.5, top - 0.5, at.width, height + 1);
}

/**
 * Unlike the rest, this takes the pen as it is for the ruler.
 * @type {(scene: Scene, range: Range) => void}
 */
export function paintMeasure(scene, range) {
  const { pen, palette, height, scale } = scene;
  const at = extent(scene, range);
  if (!at) return;
  pen.fillStyle = palette.accent;
  pen.globalAlpha = 0.12;
  pen.fillRect(at.x, 0, at.width, height);
  pen.globalAlpha = 1;
  pen.fillRect(at.x, 0, 1, height);
  pen.fillRect(at.x + at.width, 0, 1, height);
  pen.fillRect(at.x, RULER / 2, at.width, 1);
  pen.font = `600 11px ${palette.font}`;
  const x = clamp(at.x + at.width / 2, scale.left + 30, scale.right - 30);
  pill(pen, duration(span(range)), { x, y: RULER / 2 }, palette.accent, palette.surface);
}
