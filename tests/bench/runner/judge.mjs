// From a row's rounds to medians, ratios and verdicts. Ratios are taken within each round.

function summarise(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { median, low: sorted[0], high: sorted.at(-1) };
}

/** The median decides. A miss is "close" if some round met the target. */
function verdict({ median, low, high }, { ratio, most }) {
  const meets = (value) => (ratio === undefined ? value <= most : value >= ratio);
  return meets(median) ? 'met' : meets(low) || meets(high) ? 'close' : 'MISSED';
}

function judgeTarget(target, rounds, peers) {
  const { metric } = target;
  const figure = (label) => summarise(rounds.map((round) => round[label][metric])).median;
  const [peer] = target.peer === 'best'
    ? [...peers].sort((a, b) => figure(a) - figure(b))
    : peers.filter((label) => label === target.peer);
  if (target.peer && !peer) return [];
  const reached = summarise(rounds.map((round) => (
    peer ? round[peer][metric] / round.rouse[metric] : round.rouse[metric])));
  return [{ ...target, label: peer ?? 'rouse', verdict: verdict(reached, target) }];
}

export function judge(row, { mood, rounds }, labels) {
  const metrics = row.metrics ?? ['wall', 'cpu'];
  const peers = labels.filter((label) => label !== 'rouse' && label in rounds[0]);
  const over = (value) => summarise(rounds.map(value));
  const programs = ['rouse', ...peers].map((label) => ({
    label,
    figures: metrics.map((metric) => ({
      metric,
      value: over((round) => round[label][metric]).median,
      ratio: label === 'rouse' ? null : over((round) => round[label][metric] / round.rouse[metric]),
    })),
  }));
  const targets = row.targets.flatMap((target) => judgeTarget(target, rounds, peers));
  return { name: row.name, title: row.title, mood, rounds: rounds.length, programs, targets };
}
