// Zoomed-out lanes: each column of pixels is a stack of its states. A lane's image is made once for
// each reply, and then only moved and stretched.
/** @import {Range} from './types.js' */
/** @import {Scene} from './paint-lanes.js' */
import { MIXED, level } from './decode.js';

const MAX_IMAGES = 300;

/** @type {Map<number, Range & {mix: string, look: string, canvas: HTMLCanvasElement}>} by thread */
const images = new Map();

/** @param {string} colour as #rrggbb */
const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** @type {(mix: string, height: number, palette: Scene['palette']) => ImageData} */
function stack(mix, height, palette) {
  const width = mix.length / MIXED.length;
  const pixels = new ImageData(width, height);
  const words = new Uint32Array(pixels.data.buffer);
  const inks = new Uint32Array(
    Uint8Array.from(MIXED.flatMap((name) => [...channels(palette[name]), 255])).buffer);
  for (let x = 0; x < width; x++) {
    for (let state = 0, sum = 0, y = 0; state < MIXED.length; state++) {
      const share = level(mix, x * MIXED.length + state);
      sum += share;
      const least = state === 0 && share > 0 ? 1 : 0; // the briefest work still shows
      const until = Math.min(Math.max(Math.round(sum * height), least), height);
      for (; y < until; y++) words[(height - 1 - y) * width + x] = inks[state];
    }
  }
  return pixels;
}

/**
 * Making every image at once would drop frames, so a lane shows its last one until its turn comes.
 * @type {(scene: Scene, box: import('./layout.js').Box, mix: string) => void}
 */
export function paintMix({ pen, palette, scale, timeline, hasTime }, box, mix) {
  const { from, to } = timeline;
  const look = `${palette.blocked} ${box.band} ${from} ${to}`;
  let image = images.get(box.thread.thread);
  if (!image || ((image.look !== look || image.mix !== mix) && hasTime())) {
    const pixels = stack(mix, box.band, palette);
    const canvas = image?.canvas ?? document.createElement('canvas');
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) {
      Object.assign(canvas, { width: pixels.width, height: pixels.height });
    }
    canvas.getContext('2d')?.putImageData(pixels, 0, 0);
    if (images.size === MAX_IMAGES) images.clear();
    image = { from, to, mix, look, canvas };
    images.set(box.thread.thread, image);
  }
  const left = scale.x(image.from);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(image.canvas, left, box.bandTop, scale.x(image.to) - left, box.band);
}
