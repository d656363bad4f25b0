// Numbers and times as people read them.

/** @type {[number, string][]} */
const UNITS = [[3600e9, 'h'], [60e9, 'min'], [1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];

/**
 * A duration to three figures, such as "191 ms".
 * @param {number} ns
 */
export function duration(ns) {
  const size = Math.abs(ns);
  const [scale, unit] = UNITS.find(([from]) => size >= from * 0.9995) ?? [1, 'ns'];
  const value = scale === 1 ? Math.round(ns) : Number((ns / scale).toPrecision(3));
  return `${value}\u00a0${unit}`;
}

/** @param {number} value */
export const count = (value) => value.toLocaleString('en-US');

/**
 * @param {number} value
 * @param {string} noun
 */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/**
 * "slow_broadcast" becomes "Slow broadcast".
 * @param {string} word
 */
export const title = (word) => word.charAt(0).toUpperCase() + word.slice(1).replaceAll('_', ' ');

/**
 * The local time of day of an instant.
 * @param {number} startedUs when recording began, in microseconds since the Unix epoch
 * @param {number} ns
 * @param {number} decimals
 */
export function clock(startedUs, ns, decimals) {
  const intoSecond = (startedUs % 1e6) * 1e3 + Math.round(ns);
  const seconds = Math.floor(intoSecond / 1e9);
  const time = new Date((Math.floor(startedUs / 1e6) + seconds) * 1e3).toTimeString().slice(0, 8);
  const fraction = String(intoSecond - seconds * 1e9).padStart(9, '0');
  return decimals ? `${time}.${fraction.slice(0, decimals)}` : time;
}

/** @param {import('./types.js').Fields} fields */
export function fieldsText(fields) {
  const NO_WORKER = 0xffff;
  return Object.entries(fields)
    .filter(([key, value]) => value !== null && !(key === 'victim' && value === NO_WORKER))
    .map(([key, value]) => `${key}=${value}`)
    .join('  ');
}

/** @param {import('./types.js').Thread | undefined} thread */
export function threadName(thread) {
  if (!thread) return 'a thread that is gone';
  if (thread.worker === null) return `${thread.name || 'thread'} (${thread.tid})`;
  return `${thread.pool} worker ${thread.worker}`;
}
