// Judged rows as text for a terminal, or as a Markdown table.
import os from 'node:os';

const COUNTS = ['allocations', 'wakeups'];

const digits = (value) => String(Number(value.toPrecision(3)));

function scaled(value, step, units) {
  const power = Math.floor(Math.log(Math.max(Math.abs(value), 1)) / Math.log(step));
  const index = Math.min(power, units.length - 1);
  return `${digits(value / step ** index)} ${units[index]}`;
}

function amount(value, metric) {
  if (COUNTS.includes(metric)) return digits(value);
  if (metric === 'resident') return scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB']);
  return scaled(value, 1000, ['ns', 'µs', 'ms', 's']);
}

function ratioText(ratio) {
  if (!ratio || !Number.isFinite(ratio.median)) return '';
  return `${digits(ratio.median)}x (${digits(ratio.low)}–${digits(ratio.high)})`;
}

function targetText({ metric, peer, ratio, most, verdict }) {
  const of = metric === 'wall' ? '' : `${metric} `;
  if (ratio !== undefined) return `${of}${ratio}x${peer === 'best' ? ' the best' : ''}: ${verdict}`;
  return `${of}at most ${amount(most, metric)}: ${verdict}`;
}

/** A line for each program: its name, its figures, their ratios to rouse's, and its targets. */
function cells({ programs, targets }) {
  return programs.map(({ label, figures }) => ({
    label,
    figures: figures.map(({ metric, value }) => `${metric} ${amount(value, metric)}`),
    ratios: figures.map(({ ratio }) => ratioText(ratio)),
    targets: targets.filter((each) => each.label === label).map(targetText).join('; '),
  }));
}

export const text = {
  head: () => `${machine()}\nA ratio is the peer's figure over rouse's: median (lowest–highest).\n`,
  row(result) {
    const lines = cells(result).map(({ label, figures, ratios, targets }) => {
      const columns = figures.map((figure, i) => `${figure.padEnd(13)} ${ratios[i].padEnd(22)}`);
      return `  ${label.padEnd(15)} ${columns.join(' ')} ${targets}`.trimEnd();
    });
    const { name, title, rounds, mood } = result;
    return [`${name}: ${title} [${rounds} rounds, ${mood} mood]`, ...lines].join('\n');
  },
};

/** The peers that a target names, or else the fastest. Every log level of LTTng is of interest. */
function notablePeers(result) {
  const [, ...peers] = cells(result);
  const targeted = peers.filter(({ targets }) => targets);
  if (targeted.length) return targeted;
  if (result.name.startsWith('lttng/')) return peers;
  const ratios = result.programs.slice(1).map((peer) => peer.figures[0].ratio?.median ?? Infinity);
  return [peers[ratios.indexOf(Math.min(...ratios))] ?? { label: '', ratios: [], targets: '' }];
}

export const markdown = {
  head: () => [
    `${machine()}\n`,
    '| Row | Work (mood) | rouse | Peer | Peer over rouse (spread) | Target |',
    '|---|---|---|---|---|---|',
  ].join('\n'),
  row(result) {
    const [own] = cells(result);
    const work = [`\`${result.name}\``, `${result.title} (${result.mood})`, own.figures.join(', ')];
    return notablePeers(result).map(({ label, figures = [], ratios, targets }, i) => {
      const compared = ratios.filter(Boolean).join(', ') || figures.join(', ');
      const line = [...(i ? ['', '', ''] : work), label, compared, targets || own.targets];
      return `| ${line.join(' | ')} |`;
    }).join('\n');
  },
};

function machine() {
  const cpus = os.cpus();
  return `${cpus.length} CPUs, ${cpus[0]?.model ?? os.machine()}, Linux ${os.release()}`;
}

export function summary(results, failures) {
  const targets = results.flatMap(({ name, targets: all }) => all.map((t) => ({ name, ...t })));
  const named = (verdict) => {
    const names = new Set(targets.filter((t) => t.verdict === verdict).map((t) => t.name));
    return names.size ? [`${verdict}: ${[...names].join(' ')}`] : [];
  };
  const met = targets.filter(({ verdict }) => verdict === 'met').length;
  return [
    `\n${met} of ${targets.length} targets met`,
    ...named('close'),
    ...named('MISSED'),
    ...(failures.length ? [`FAILED: ${failures.join(' ')}`] : []),
  ].join('\n');
}
