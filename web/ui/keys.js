// The keyboard, and the buttons that do what keys do.
import {
  clearSelection, findNext, followChain, frameSelection, moveTo, selectFinding, showEverything,
  toggleFollowing,
} from './actions.js';
import { byId, inputById, onClick } from './dom.js';
import { report } from './loading.js';
import { state, update, watch } from './store.js';
import { zoomAnchor } from './timeline.js';
import { pan, span, zoom } from './view.js';

const search = inputById('search');
const help = /** @type {HTMLDialogElement} */ (byId('help'));

/** @type {Record<string, (amount: number) => void>} These go on for as long as they are held. */
const MOVES = {
  w: (amount) => moveTo(zoom(state.view, zoomAnchor(), Math.exp(-amount * 2))),
  s: (amount) => moveTo(zoom(state.view, zoomAnchor(), Math.exp(amount * 2))),
  a: (amount) => moveTo(pan(state.view, (-amount * span(state.view)) / 2)),
  d: (amount) => moveTo(pan(state.view, (amount * span(state.view)) / 2)),
};
const TAP = 0.2;
const HELD_AFTER_MS = 150;

/** @param {number} by */
function stepFinding(by) {
  const findings = state.findings?.findings ?? [];
  const next = findings[findings.findIndex((each) => each.id === state.findingId) + by];
  if (next) selectFinding(next.id);
}

/** @type {Record<string, () => void>} */
const COMMANDS = {
  f: frameSelection,
  0: showEverything,
  l: toggleFollowing,
  j: () => stepFinding(1),
  k: () => stepFinding(-1),
  '[': () => followChain(true),
  ']': () => followChain(false),
  '/': () => { search.focus(); search.select(); },
  '?': () => help.showModal(),
  escape: clearSelection,
};

/** @type {Map<string, object>} Each press that is still down. */
const held = new Map();

/** @param {string} key */
function hold(key) {
  const press = {};
  held.set(key, press);
  MOVES[key](TAP);
  let last = performance.now() + HELD_AFTER_MS;
  const repeat = () => {
    if (held.get(key) !== press) return;
    const now = performance.now();
    if (now > last) MOVES[key](Math.min(now - last, 50) / 400);
    last = Math.max(last, now);
    requestAnimationFrame(repeat);
  };
  requestAnimationFrame(repeat);
}

/** @param {KeyboardEvent} event */
function keyDown(event) {
  const key = event.key.toLowerCase();
  const { target } = event;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (target === search && key === 'enter') findNext(event.shiftKey).catch(report);
    if (key === 'escape') target.blur();
    return;
  }
  // On many layouts the brackets need AltGr, which shows as Ctrl and Alt together.
  const modified = event.metaKey || (event.ctrlKey && !event.altKey)
    || (event.altKey && /^[a-z0-9]$/.test(key));
  if (modified || help.open || !(key in MOVES || key in COMMANDS)) return;
  event.preventDefault();
  if (key in COMMANDS) COMMANDS[key]();
  else if (!held.has(key)) hold(key);
}

export function startKeys() {
  addEventListener('keydown', keyDown);
  addEventListener('keyup', (event) => held.delete(event.key.toLowerCase()));
  addEventListener('blur', () => held.clear());
  onClick('key', (key) => (key in MOVES ? MOVES[key](2 * TAP) : COMMANDS[key]()));
  onClick('close', () => help.close());
  search.addEventListener('input', () => update({ search: search.value }));
  watch(['search'], () => { search.value = state.search; });
}
