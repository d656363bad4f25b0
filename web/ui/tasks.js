// The Tasks tab, which is always live. The server sorts, filters and pages it.
/** @import {Task, TaskQuery, Tasks} from './types.js' */
import { byId, emptyState, h, inputById, onClick, show, workName } from './dom.js';
import { count, duration } from './format.js';
import { TASKS_PER_PAGE } from './loading.js';
import { state, update, watch } from './store.js';

const COLUMNS = [['id', 'Id', 'number'], ['name', 'Task', ''], ['worker', 'Worker', ''],
  ['state', 'State', 'state'], ['age', 'For', 'number'], ['wait', 'Waits for', '']];

/** @type {Record<string, string>} The colour of a worker that is doing much the same. */
const SWATCHES = { new: 'sleepy', ready: 'searching', running: 'running', waiting: 'blocked' };

/** @param {Partial<TaskQuery>} changes */
const ask = (changes) => update({ taskQuery: { ...state.taskQuery, offset: 0, ...changes } });

/** @type {(task: Task, now: number) => string} */
function waitText({ waits_for: wait }, now) {
  if (!wait) return '';
  const object = wait.kind === 'task' ? Number(wait.object)
    : ['read', 'write'].includes(wait.kind) ? `fd ${Number(wait.object)}`
      : wait.kind === 'sleep' ? '' : wait.object;
  const holder = wait.holder_task ? `, held by task ${wait.holder_task}`
    : wait.holder_tid ? `, held by thread ${wait.holder_tid}` : '';
  const left = wait.deadline === null ? null : wait.deadline - now;
  const deadline = left === null ? ''
    : `, ${duration(Math.abs(left))} ${left < 0 ? 'late' : 'left'}`;
  return `${wait.kind} ${object}`.trim() + holder + deadline;
}

/** @param {Tasks} page */
function table({ tasks, now }) {
  const { sort, order } = state.taskQuery;
  return h('table', {},
    h('thead', {}, h('tr', {}, COLUMNS.map(([key, name, style]) =>
      h(`th.${style}`, { 'aria-sort': key === sort ? `${order}ending` : null },
        h('button.sort', { 'data-sort': key }, name))))),
    h('tbody', {}, tasks.map((task) => h('tr', {},
      h('td.number.faint', {}, task.id),
      h('td.name', {}, workName(task)),
      h('td', {}, h('span.faint', {}, `${task.pool ?? ''} `), task.worker),
      h('td', {}, h(`span.swatch.${SWATCHES[task.state]}`), task.state),
      h('td.number', {}, task.since !== null && duration(Math.max(now - task.since, 0))),
      h('td.fill', {}, waitText(task, now))))));
}

function render() {
  const page = state.tasks;
  if (!page) return;
  const end = page.offset + page.tasks.length;
  show(byId('tasks'), page.tasks.length ? table(page)
    : page.total ? emptyState('No task matches', `${count(page.total)} are hidden by the filter.`)
      : emptyState('No tasks', 'Tasks are listed here from their spawn until they return.'));
  show(byId('tasks-pager'), page.matching > 0 && [
    h('span.faint', {}, `${count(page.offset + 1)}–${count(end)} of ${count(page.matching)}`),
    h('button.control', { 'data-page': page.offset - TASKS_PER_PAGE, disabled: !page.offset,
      'aria-label': 'Previous page' }, '‹'),
    h('button.control', { 'data-page': end, disabled: end >= page.matching,
      'aria-label': 'Next page' }, '›'),
  ]);
}

export function startTasks() {
  onClick('page', (offset) => ask({ offset: Math.max(Number(offset), 0) }));
  onClick('sort', (sort) => {
    const flips = sort === state.taskQuery.sort && state.taskQuery.order === 'asc';
    ask({ sort, order: flips ? 'desc' : 'asc' });
  });
  const [filter, states] = [inputById('tasks-filter'), inputById('tasks-state')];
  filter.addEventListener('input', () => ask({ q: filter.value.trim() }));
  states.addEventListener('change', () => ask({ state: states.value }));
  watch(['tasks'], render);
}
