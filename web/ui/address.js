// The part of the page's state that is kept in its URL, after the #. Pure functions.

/**
 * @typedef {object} Place
 * @property {?import('./types.js').Range} view null while following live
 * @property {?number} snapshot
 * @property {?string} finding
 * @property {?number} broadcast
 * @property {string} search
 * @property {string} tab
 */

export const TABS = ['details', 'workers', 'tasks'];
const USUAL_TAB = 'workers';

/** @param {Place} place */
export function encodePlace(place) {
  const parts = Object.entries({
    from: place.view && Math.round(place.view.from),
    to: place.view && Math.round(place.view.to),
    snapshot: place.snapshot,
    finding: place.finding,
    broadcast: place.broadcast,
    q: place.search || null,
    tab: place.tab === USUAL_TAB ? null : place.tab,
  }).filter(([, value]) => value !== null);
  return new URLSearchParams(parts.map(([key, value]) => [key, String(value)])).toString();
}

/**
 * What makes no sense is left at its default.
 * @param {string} hash
 * @returns {Place}
 */
export function decodePlace(hash) {
  const parts = new URLSearchParams(hash.replace(/^#/, ''));
  /** @type {(key: string, form: RegExp) => ?number} */
  const number = (key, form) => (form.test(parts.get(key) ?? '') ? Number(parts.get(key)) : null);
  const [from, to] = ['from', 'to'].map((key) => number(key, /^-?\d{1,18}$/));
  const [snapshot, broadcast] = ['snapshot', 'broadcast'].map((k) => number(k, /^[1-9]\d{0,15}$/));
  return {
    view: from !== null && to !== null && from < to ? { from, to } : null,
    snapshot,
    finding: parts.get('finding'),
    broadcast,
    search: parts.get('q') ?? '',
    tab: TABS.find((tab) => tab === parts.get('tab')) ?? USUAL_TAB,
  };
}
