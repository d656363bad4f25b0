// Drawing tools, and the theme's colours, which style.css defines.

const NAMES = /** @type {const} */ ([
  'surface', 'raised', 'line', 'grid', 'text', 'muted', 'faint', 'accent', 'alarm', 'alarm-text',
  'on-alarm', 'running', 'searching', 'sleepy', 'blocked', 'waiting', 'away', 'awake', 'on-state',
  'share', 'wait', 'span', 'dense', 'job-0', 'job-1', 'job-2', 'job-3', 'job-4', 'on-slice',
  'culprit', 'arrow', 'font',
]);

/** @typedef {Record<typeof NAMES[number], string> & Record<string, string>} Palette */

/** @returns {Palette} */
export function readPalette() {
  const style = getComputedStyle(document.documentElement);
  const entries = NAMES.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
  return Object.fromEntries(entries);
}

/**
 * Sizes a canvas for the screen's density, and returns its context in CSS pixels.
 * @type {(canvas: HTMLCanvasElement, width: number, height: number) => CanvasRenderingContext2D}
 */
export function prepare(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.textBaseline = 'middle';
  return pen;
}

/**
 * Writes as much of `text` as fits, or nothing if that is too little to read.
 * @type {(pen: CanvasRenderingContext2D, text: string, x: number, y: number, room: number) => void}
 */
export function fitText(pen, text, x, y, room) {
  if (room < 22) return;
  const { width } = pen.measureText(text);
  const letters = [...text];
  const kept = Math.floor((letters.length * (room - 12)) / width);
  if (width <= room) pen.fillText(text, x, y);
  else if (kept >= 3) pen.fillText(`${letters.slice(0, kept).join('').trimEnd()}…`, x, y, room);
}

/** @type {Map<string, CanvasPattern>} */
const hatches = new Map();

/**
 * Diagonal stripes, so that trouble and missing data do not rely on colour.
 * @type {(pen: CanvasRenderingContext2D, colour: string, weight: number) => CanvasPattern}
 */
export function hatch(pen, colour, weight) {
  const key = `${colour} ${weight} ${devicePixelRatio}`;
  const known = hatches.get(key);
  if (known) return known;
  const tile = document.createElement('canvas');
  const stripes = prepare(tile, 8, 8);
  stripes.strokeStyle = colour;
  stripes.lineWidth = weight;
  stripes.stroke(new Path2D('M-2 10 L10 -2 M-2 2 L2 -2 M6 10 L10 6'));
  const pattern = /** @type {CanvasPattern} */ (pen.createPattern(tile, 'repeat'));
  pattern.setTransform(new DOMMatrix().scale(8 / tile.width));
  hatches.set(key, pattern);
  return pattern;
}

/**
 * A word on a rounded ground, centred on a point.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {{x: number, y: number}} at
 * @param {string} ground
 * @param {string} ink
 */
export function pill(pen, text, { x, y }, ground, ink) {
  const width = pen.measureText(text).width + 10;
  pen.fillStyle = ground;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 8, width, 16, 4);
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, x - width / 2 + 5, y + 0.5);
}
