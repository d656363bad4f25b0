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
