// A timeline item in words, for its tooltip, its details and the search. Pure functions.
/** @import {Item} from './types.js' */
import { CUT, MERGED, MIXED, OPEN } from './decode.js';
import { clock, count, duration, fieldsText, title } from './format.js';

/** @type {Record<string, string>} */
const MEANINGS = {
  running: 'Inside a job or a task',
  searching: 'Looking for work',
  sleepy: 'Means to sleep after one more look',
  blocked: 'Asleep until it is woken',
  waiting: 'In a wait that takes up no other work',
  away: 'In the program’s own code',
  awake: 'Running or searching; this trace has no job events',
  'no data': 'These events were overwritten, discarded or left out',
  'mixed states': 'Zoom in to see each one',
};

/** @type {Record<string, string>} */
const SOURCES = {
  local: 'its own deque', broadcast: 'its broadcast queue', task: 'its ready tasks',
  steal: 'another worker, stolen', injector: 'the injector', inline: 'its caller, inline',
};

/** @type {(item: Item) => [string, string | null | undefined | false][]} */
function labelFacts({ label, id, count: jobs = 1, flags = 0, name }) {
  if (flags & MERGED) return [['Slices', `${count(jobs)}; zoom in to see each one`]];
  if (!label) return [];
  return [
    ['Function', label.function !== name && label.function],
    ['Defined at', label.location],
    ['Kind', label.job === 'share' && id ? `share of broadcast ${id}`
      : label.job === 'task' && id ? `step of task ${id}` : label.job],
    ['Taken from', SOURCES[label.source ?? '']],
    ['Folded', jobs > 1 && `${count(jobs)} tiny jobs`],
    ['Ended by', !(flags & OPEN) && label.ended],
    ['Fields', label.fields && fieldsText(label.fields)],
  ];
}

/** @type {(item: Item, startedUs: number) => {heading: string, note: string, facts: string[][]}} */
export function describe(item, startedUs) {
  const partial = (item.flags ?? 0) & (CUT | OPEN);
  const total = item.shares?.reduce((sum, share) => sum + share, 0) ?? 1;
  const facts = [
    ['Duration', item.type !== 'mark'
      && `${partial ? 'at least ' : ''}${duration(item.to - item.from)}`],
    [item.type === 'mark' ? 'At' : 'Began', clock(startedUs, item.from, 6)],
    ...labelFacts(item),
    ...(item.shares ?? []).map((share, state) =>
      [title(MIXED[state]), share > 0 && `${Math.round((100 * share) / Math.max(total, 1))}%`]),
  ];
  const ours = item.type !== 'slice' && item.type !== 'mark';
  const wokeNobody = item.label?.fields?.was_blocked === 0;
  return {
    heading: ours ? title(item.name) : item.name || 'Many short slices',
    note: ours ? MEANINGS[item.name] : wokeNobody ? 'The worker was awake, so nobody woke' : '',
    facts: /** @type {string[][]} */ (facts.filter(([, value]) => value)),
  };
}

/**
 * Whether an item's words hold `search`, which is in lower case.
 * @type {(item: Item, search: string) => boolean}
 */
export const matches = ({ name, label }, search) =>
  [name, label?.function, label?.fields?.function, label?.fields?.name]
    .some((text) => typeof text === 'string' && text.toLowerCase().includes(search));
