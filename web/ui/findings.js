// The ranked findings. The selected one opens to its chain, its evidence and what to try.
/** @import {Finding, Findings} from './types.js' */
import { clearSelection, selectFinding, selectStep } from './actions.js';
import { byId, h, onClick, show } from './dom.js';
import { count, duration, plural, title } from './format.js';
import { state, watch } from './store.js';

/**
 * Sets code as code: what is in backticks, and names with an underscore. The culprit's stands out.
 * @type {(text: string, finding: Finding) => (string | HTMLElement)[]}
 */
function sentence(text, finding) {
  return text.split(/(`[^`]+`|\(\S+:\d+\)|\b[A-Za-z\d]+_\w+\b)/).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part.startsWith('(')) return h('span.place', {}, part);
    return h(`code.${part === finding.function ? 'culprit' : ''}`, {}, part.replaceAll('`', ''));
  });
}

/** @param {Finding} finding */
function chain(finding) {
  const origin = finding.chain.find((step) => step.from !== null)?.from ?? 0;
  return h('ol.chain', {}, finding.chain.map((step, index) => {
    const offset = (step.from ?? origin) - origin;
    const when = offset ? `${offset > 0 ? '+' : '−'}${duration(Math.abs(offset))}` : '';
    return h('li', {},
      h(`button.step.${step.culprit ? 'culprit' : ''}`,
        { 'data-step': index, 'aria-current': index === state.step },
        h('span.number', {}, index + 1),
        h('span', {}, sentence(step.text, finding)),
        h('span.when', {}, when)));
  }));
}

/** @param {Finding} finding */
function explanation(finding) {
  return h('div.explanation', {},
    finding.chain.length > 0 && [h('h3', {}, 'What happened'), chain(finding)],
    finding.evidence.length > 0 && [h('h3', {}, 'Evidence'),
      h('ul', {}, finding.evidence.map((text) => h('li', {}, sentence(text, finding))))],
    finding.advice ? [h('h3', {}, 'What to try'), h('p', {}, sentence(finding.advice, finding))]
      : null);
}

/** @param {Finding} finding */
function card(finding) {
  const selected = finding.id === state.findingId;
  const cause = ['unknown', finding.kind].includes(finding.cause) ? null : finding.cause;
  return h(`li.finding.${selected ? 'selected' : ''}`, {},
    h('button.gist', { 'data-finding': finding.id, 'aria-expanded': selected },
      h('span.heading', {},
        h('strong', {}, title(finding.kind)),
        finding.open && h('span.badge.alarm', {}, 'ongoing'),
        h('span.figure', {}, duration(finding.duration_ns))),
      h('span.summary', {}, sentence(finding.summary, finding)),
      h('span.tags', {},
        cause && h('span.badge', {}, title(cause)),
        finding.count > 1 && h('span.badge', {}, `${count(finding.count)} times`),
        !selected && h('span.invitation', {}, 'Show why →'))),
    selected && explanation(finding));
}

/** @param {Findings} report */
function nothingFound(report) {
  return h('div.empty.healthy', {},
    h('span.tick', { 'aria-hidden': true }, '✓'),
    h('strong', {}, 'No findings'),
    h('p', {}, 'Lost wakeups, deadlocks, and broadcasts or stalls longer than '
      + `${duration(report.threshold_ns)} are listed here.`));
}

function render() {
  const report = state.findings;
  const total = (report?.findings.length ?? 0) + (report?.left_out ?? 0);
  show(byId('findings-count'), total > 0 && count(total));
  show(byId('findings'), report && [
    total ? h('ol', {}, report.findings.map((each) =>
      card(each.id === state.finding?.id ? state.finding : each))) : nothingFound(report),
    report.left_out > 0 && h('p.remark', {}, `${plural(report.left_out, 'lesser one')} left out.`),
    ...report.remarks.map((remark) => h('p.remark', {}, remark)),
  ]);
}

export function startFindings() {
  onClick('finding', (id) => (id === state.findingId ? clearSelection() : selectFinding(id)));
  onClick('step', (index) => selectStep(Number(index)));
  watch(['findings', 'finding', 'step'], render);
}
