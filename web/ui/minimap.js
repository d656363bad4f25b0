// The whole capture in one strip: how busy the workers were, the findings, and the part on view.
import { moveTo } from './actions.js';
import { prepare, readPalette } from './canvas.js';
import { level } from './decode.js';
import { byId } from './dom.js';
import { state, watch } from './store.js';
import { clamp, pan, scale, span } from './view.js';

const HEIGHT = 26;
const holder = byId('minimap');
const canvas = /** @type {HTMLCanvasElement} */ (holder.firstElementChild);
let palette = readPalette();

const wholeScale = () =>
  scale({ from: state.timeline?.start ?? 0, to: state.timeline?.end ?? 1 }, 0, holder.clientWidth);

function draw() {
  const { timeline, view, findings } = state;
  const { x, right } = wholeScale();
  const pen = prepare(canvas, right, HEIGHT);
  pen.clearRect(0, 0, right, HEIGHT);
  if (!timeline?.threads.length) return;
  const { overview } = timeline;
  const peak = Math.max(...[...overview].map((_, i) => level(overview, i)), 0.1);
  pen.fillStyle = palette.running;
  pen.globalAlpha = 0.6;
  for (let i = 0; i < overview.length; i++) {
    const [from, to] = [i, i + 1].map((edge) => Math.round((edge * right) / overview.length));
    const height = Math.ceil((level(overview, i) / peak) * (HEIGHT - 8));
    pen.fillRect(from, HEIGHT - height, to - from, height);
  }
  const [from, to] = [view.from, view.to].map((time) => clamp(x(time), 1, right - 1));
  pen.fillStyle = pen.strokeStyle = palette.accent;
  pen.beginPath();
  pen.roundRect(from, 0.5, Math.max(to - from, 2), HEIGHT - 1, 3);
  pen.globalAlpha = 0.1;
  pen.fill();
  pen.globalAlpha = 1;
  pen.stroke();
  pen.fillStyle = palette.alarm;
  for (const finding of findings?.findings ?? []) {
    const left = x(finding.from ?? timeline.end);
    pen.fillRect(left, 2, Math.max(x(finding.to ?? timeline.end) - left, 3), 3);
  }
}

/** @param {PointerEvent} event */
function centreOn(event) {
  if (event.buttons !== 1) return;
  canvas.setPointerCapture(event.pointerId);
  const { view } = state;
  moveTo(pan(view, wholeScale().time(event.offsetX) - view.from - span(view) / 2));
}

export function startMinimap() {
  canvas.addEventListener('pointerdown', centreOn);
  canvas.addEventListener('pointermove', centreOn);
  new ResizeObserver(draw).observe(holder);
  watch(['theme'], () => { palette = readPalette(); });
  watch(['timeline', 'view', 'findings', 'theme'], draw);
}
