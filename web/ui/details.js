// The Details tab: the selected item with its causes and effects, or else the selected broadcast.
/** @import {Arrow, Inspection} from './types.js' */
import { followArrow } from './actions.js';
import { describe } from './describe.js';
import { byId, emptyState, h, onClick, show } from './dom.js';
import { duration, fieldsText, threadName } from './format.js';
import { state, threadOf, watch } from './store.js';
import { span } from './view.js';
import { waterfall } from './waterfall.js';

const MAX_EFFECTS = 8;

/** @type {Record<string, [string, string]>} How an arrow reads from its end, and from its start. */
const VERBS = {
  wake: ['Woken by', 'Woke'],
  noop: ['Notified by', 'Found awake'],
  unanswered: ['Notified in vain by', 'Failed to wake'],
  push: ['Pushed by', 'Pushed to'],
  task: ['Woken by', 'Woke a task on'],
  latch: ['Released by', 'Released'],
};

/** @param {(string | Node)[][]} facts pairs of a term and its value */
export const factList = (facts) =>
  h('dl', {}, facts.map(([term, value]) => [h('dt', {}, term), h('dd', {}, value)]));

/** @type {(arrow: Arrow, effect: number) => (string | Node)[]} */
function arrowFact(arrow, effect) {
  const backwards = effect < 0;
  return [VERBS[arrow.kind][backwards ? 0 : 1], h('span', {},
    h('button.link', { 'data-arrow': effect },
      threadName(threadOf(backwards ? arrow.source : arrow.target))),
    span(arrow) > 0 && h('span.faint', {}, ` in ${duration(span(arrow))}`))];
}

/** @param {Inspection} inspection */
function itemDetails({ item, cause, effects, events }) {
  const { heading, note, facts } = describe(item, state.process?.started_unix_us ?? 0);
  const share = item.label?.job === 'share' && item.id;
  const links = [
    ...(cause ? [arrowFact(cause, -1)] : []),
    ...(share ? [['Broadcast', h('button.link', { 'data-broadcast': share }, 'waterfall')]] : []),
  ];
  return h('div.inspection', {},
    h('div', {},
      h('p.caption', {}, h('strong', {}, heading), ` on ${threadName(threadOf(item.thread))}`,
        note && h('span.faint', {}, ` · ${note}`)),
      factList([...links, ...facts, ...effects.slice(0, MAX_EFFECTS).map(arrowFact)])),
    h('div', {}, events.length > 0 && h('table', {},
      h('thead', {}, h('tr', {}, h('th.number', {}, 'After'), h('th', {}, 'Event'),
        h('th', {}, 'Fields'))),
      h('tbody', {}, events.map((event) => h('tr', {},
        h('td.number.faint', {}, duration(event.time - item.from)),
        h('td', {}, h('code', {}, event.kind)),
        h('td.fill.fields', {}, fieldsText(event.fields))))))));
}

function render() {
  const { inspection, broadcast, findings } = state;
  show(byId('details'), inspection ? itemDetails(inspection)
    : broadcast ? waterfall(broadcast, findings?.threshold_ns ?? Infinity)
      : emptyState('Nothing is selected', 'Click a finding, a broadcast’s bar or a slice.'));
}

export function startDetails() {
  onClick('arrow', (index) => {
    const arrow = index === '-1' ? state.inspection?.cause : state.inspection?.effects[+index];
    if (arrow) followArrow(arrow, index === '-1');
  });
  watch(['inspection', 'broadcast'], render);
}
