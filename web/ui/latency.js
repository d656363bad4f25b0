// Scales for latencies, which span many powers of ten. Pure functions.
/** @import {Histogram} from './types.js' */
import { clamp } from './view.js';

/**
 * The upper bound of a histogram's bucket.
 * @param {number} bucket
 */
export const bucketLimit = (bucket) => 1000 * 2 ** bucket;

/**
 * Where `value` lies between `low` and `high`, from 0 to 1, on a logarithmic scale.
 * @type {(value: number, low: number, high: number) => number}
 */
export const logShare = (value, low, high) =>
  clamp(Math.log(Math.max(value, 1) / low) / Math.log(high / low), 0, 1);

/** @type {(histograms: Histogram[]) => number[]} */
export const sumBuckets = (histograms) => (histograms[0]?.buckets ?? []).map((_, bucket) =>
  histograms.reduce((sum, each) => sum + each.buckets[bucket], 0));

/**
 * The bucket that holds a quantile, or -1 if all are empty.
 * @type {(buckets: number[], quantile: number) => number}
 */
export function quantileBucket(buckets, quantile) {
  const wanted = buckets.reduce((sum, each) => sum + each, 0) * quantile;
  let seen = 0;
  return buckets.findIndex((each) => each > 0 && (seen += each) >= wanted);
}
