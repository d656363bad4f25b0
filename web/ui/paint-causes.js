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
/** Far enough off the screen that a curve's visible part looks the same, and cheap to draw. */
const FAR = 4000;

/** @type {(scene: Scene, thread: ?number, time: number) => ?Point} */
function pointAt({ layout, scale }, thread, time) {
  const box = thread === null ? undefined : layout.boxes.get(thread);
  const x = clamp(scale.x(time), scale.left - FAR, scale.right + FAR);
  return box ? { x, y: box.bandTop + box.band / 2 } : null;
}

/** @type {(pen: CanvasRenderingContext2D, from: Point, to: Point, head: boolean) => void} */
function curve(pen, from, to, head) {
  const bend = Math.min((to.x - from.x) / 2, 60);
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  const level = bend > 6;
  if (level) pen.bezierCurveTo(from.x + bend, from.y, to.x - bend, to.y, to.x - 3, to.y);
  else pen.lineTo(to.x, to.y);
  pen.stroke();
  if (!head) return;
  const angle = level ? 0 : Math.atan2(to.y - from.y, to.x - from.x);
  pen.beginPath();
  pen.moveTo(to.x, to.y);
  for (const side of [-0.45, 0.45]) {
    pen.lineTo(to.x - 7 * Math.cos(angle + side), to.y - 7 * Math.sin(angle + side));
  }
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

/** @type {(scene: Scene, arrow: Arrow, labels: (Point & {text: string})[]) => void} */
function paintArrow(scene, arrow, labels) {
  const { pen, palette, scale, view } = scene;
  const from = pointAt(scene, arrow.source, arrow.from);
  const to = pointAt(scene, arrow.target, arrow.to);
  if (!from || !to || arrow.to < view.from || arrow.from > view.to) return;
  const failed = arrow.kind === 'noop' || arrow.kind === 'unanswered';
  pen.strokeStyle = pen.fillStyle = palette[arrow.kind === 'push' ? 'faint' : 'arrow'];
  pen.lineWidth = 1;
  pen.setLineDash(failed ? [3, 3] : []);
  curve(pen, from, to, !failed);
  pen.setLineDash([]);
  pen.lineWidth = 1.5;
  pen.strokeStyle = palette.text;
  if (arrow.kind === 'noop') paintNobody(scene, to);
  const at = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  const free = labels.every(({ x, y }) => Math.abs(x - at.x) > 90 || Math.abs(y - at.y) > 18);
  if (to.x - from.x > 36 && at.x > scale.left + 40 && at.x < scale.right - 40 && free) {
    labels.push({ ...at, text: `${arrow.kind} ${duration(span(arrow))}` });
  }
}

/** @param {Scene} scene */
export function paintArrows(scene) {
  const { pen, palette, timeline, scale, layout } = scene;
  /** @type {(Point & {text: string})[]} */
  const labels = [];
  /** @param {number} thread */
  const isOpen = (thread) => layout.boxes.get(thread)?.open;
  const inView = timeline.arrows.filter((a) => a.to >= scene.view.from && a.from <= scene.view.to);
  // In a crowd, arrows with no length would be a curtain; those between unfolded lanes remain.
  const crowd = inView.length > 48;
  const shown = inView.filter((arrow) => !crowd || scale.x(arrow.to) - scale.x(arrow.from) >= 3
    || (inView.length < 400 && scene.finding && isOpen(arrow.source) && isOpen(arrow.target)));
  pen.globalAlpha = shown.length > 48 ? 0.4 : 0.85;
  for (const arrow of shown) paintArrow(scene, arrow, labels);
  pen.globalAlpha = 1;
  pen.font = `10px ${palette.font}`;
  for (const label of labels.slice(0, 24)) {
    pill(pen, label.text, label, palette.arrow, palette.surface);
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
  if (lost) {
    pen.fillStyle = palette.surface;
    pen.fillRect(at.x, box.bandTop, width, box.band);
    pen.fillStyle = hatch(pen, palette.alarm, 2.5);
    pen.fillRect(at.x, box.bandTop, width, box.band);
  }
  pen.strokeStyle = palette.alarm;
  pen.lineWidth = 2;
  pen.beginPath();
  pen.roundRect(at.x, box.top + (box.open ? 3 : 1), width, box.height - (box.open ? 6 : 1), 3);
  pen.stroke();
  pen.font = `600 11px ${palette.font}`;
  const text = lost ? 'Lost wakeup: asleep while work waits' : title(finding.kind);
  const half = pen.measureText(text).width / 2 + 5;
  if (box.open && width > 2 * half + 90) {
    pill(pen, text, { x: at.x + width - half - 24, y: box.bandTop + box.band / 2 },
      palette.alarm, palette['on-alarm']);
  }
}

/**
 * Findings are drawn at least a few pixels wide, so that no zoom hides one.
 * @param {Scene} scene
 */
export function paintFindings(scene) {
  const { pen, palette, scale, finding, layout } = scene;
  if (finding) {
    const range = findingRange(finding, scene.timeline.end);
    const [left, right] = [range.from, range.to].map((t) => clamp(scale.x(t), 0, scale.right));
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
 * A numbered badge for each step, joined in causal order.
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
  pen.strokeStyle = pen.fillStyle = palette.text;
  pen.lineWidth = 1.5;
  badges.forEach((badge, i) => {
    const before = badges[i - 1];
    if (before?.index !== badge.index - 1 || before.y === badge.y) return;
    curve(pen, before, badge, false);
  });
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
