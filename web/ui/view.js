// The visible stretch of time, and the ruler over it. Pure functions.
/** @import {Range} from './types.js' */

const SHORTEST = 100;

/** @param {Range} range */
export const span = (range) => range.to - range.from;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/**
 * Maps time to pixels and back.
 * @param {Range} view
 * @param {number} left
 * @param {number} width
 */
export function scale(view, left, width) {
  const perNs = width / (span(view) || 1);
  return {
    left,
    right: left + width,
    /** @param {number} time */
    x: (time) => left + (time - view.from) * perNs,
    /** @param {number} x */
    time: (x) => view.from + (x - left) / perNs,
  };
}
/** @typedef {ReturnType<typeof scale>} Scale */

/**
 * Keeps the time at `anchor` where it is on the screen. A factor below 1 zooms in.
 * @type {(view: Range, anchor: number, factor: number) => Range}
 */
export function zoom(view, anchor, factor) {
  const allowed = Math.max(factor, SHORTEST / span(view));
  return {
    from: anchor + (view.from - anchor) * allowed,
    to: anchor + (view.to - anchor) * allowed,
  };
}

/** @type {(view: Range, by: number) => Range} */
export const pan = (view, by) => ({ from: view.from + by, to: view.to + by });

/**
 * Keeps a view on the data, give or take a margin.
 * @type {(view: Range, data: Range) => Range}
 */
export function confine(view, data) {
  const length = clamp(span(view), SHORTEST, Math.max(span(data) * 1.25, SHORTEST));
  const middle = (view.from + view.to) / 2;
  const from = clamp(middle - length / 2, data.from - length / 10, data.to - length * 0.9);
  return { from, to: from + length };
}

/**
 * A view with `range` in its middle.
 * @param {Range} range
 * @param {number} [least] the shortest view worth showing
 * @returns {Range}
 */
export function frame(range, least = 2000) {
  const half = Math.max(span(range) * 1.2, least) / 2;
  const middle = (range.from + range.to) / 2;
  return { from: middle - half, to: middle + half };
}

/**
 * Round instants of the wall clock, about 110 pixels apart. Below a second, they are counted from
 * `base`, the round instant before them, whose time of day needs `decimals` places.
 * @param {Range} view
 * @param {number} width
 * @param {number} phase how far into a minute recording began
 */
export function ruler(view, width, phase) {
  const least = Math.max((span(view) * 110) / width, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const steps = least > 1e10 ? [15e9, 30e9, 60e9, 300e9, 600e9, 1800e9] : [];
  const step = [...steps, power, power * 2, power * 5, power * 10].find((s) => s >= least) ?? power;
  const order = Math.min(Math.floor(Math.log10(step) / 3), 3);
  const whole = 1000 ** (order + 1);
  const first = Math.ceil((view.from + phase) / step) * step;
  const base = Math.floor(first / whole) * whole - phase;
  const ticks = [];
  for (let i = 0; i < width && first - phase + i * step <= view.to; i++) {
    const time = first - phase + i * step;
    const offset = Math.round((time - base) / 1000 ** order);
    ticks.push({ time, text: order < 3 ? `+${offset} ${['ns', 'µs', 'ms'][order]}` : null });
  }
  return { ticks, base: order < 3 ? base : null, decimals: 6 - 3 * order };
}

/**
 * The time that tells a finding's story: its own, and what led up to it. A job that had already run
 * for ages is cut short, so that the trouble itself stays large. The story of a lost wakeup is the
 * brief race, not the long sleep after it.
 * @param {import('./types.js').Finding} finding
 * @param {number} end of the data
 * @returns {Range}
 */
export function findingRange(finding, end) {
  const from = finding.from ?? end;
  const to = Math.min(finding.to ?? end, end);
  const starts = finding.chain.map((step) => step.from ?? from);
  const [earliest, latest] = [Math.min(from, ...starts), Math.max(from, ...starts)];
  if (finding.kind === 'lost_wakeup' && latest > earliest) {
    return { from: earliest, to: Math.min(latest + (latest - earliest) * 0.8, end) };
  }
  return { from: Math.max(earliest, from - Math.max(to - from, 1e6)), to: Math.max(to, from) };
}
