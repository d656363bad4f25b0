// What a row of the table is, and how the command line chooses among them.

/**
 * @typedef {object} Row
 * @property {string} name GROUP/REST
 * @property {string} title what one operation is
 * @property {string} run the case and its options; upper-case ones are environment variables,
 *     in which @ stands for the folder of the programs
 * @property {(string | [string, string])[]} [peers] PROGRAM, or [label, 'PROGRAM OPTIONS']
 * @property {string} [program] rouse's side, if it is not bench-rouse
 * @property {number} [rounds]
 * @property {Target[]} [targets]
 * @property {string[]} [metrics] the figures to show, if not wall and CPU time
 *
 * @typedef {object} Target
 * @property {string} metric
 * @property {string} [peer] a label, or 'best'
 * @property {number} [ratio] the least for the peer's figure over rouse's
 * @property {number} [most] the most for rouse's own figure
 */

/** @returns {Row} */
export function row(name, title, run, peers = [], targets = [], more = {}) {
  return { name, title, run, peers, targets, ...more };
}

export const times = (ratio, peer, metric = 'wall') => ({ metric, peer, ratio });
export const level = (peer, metric) => times(1, peer, metric);
export const atMost = (most, metric) => ({ metric, most });

export const workers = (count) => (count === 1 ? '1 worker' : `${count} workers`);

/** 1000 is 1k. */
export function short(count) {
  return count >= 1e6 ? `${count / 1e6}M` : count >= 1e3 ? `${count / 1e3}k` : `${count}`;
}

/** The programs that a row runs, rouse first. */
export function contenders({ run, peers, program: ours = 'rouse' }) {
  return [['rouse', ours], ...peers].map((peer) => {
    const [label, command] = Array.isArray(peer) ? peer : [peer, peer];
    const [program, ...options] = command.split(' ');
    return { label, program, words: [...run.split(' '), ...options] };
  });
}

/** A filter is a row's name, or its start up to a slash or dash. `*` matches anything. */
export function choose(rows, filters) {
  const patterns = filters.map((filter) => {
    const body = filter.trim().split('*').map((part) => part.replace(/\W/g, '\\$&')).join('.*');
    const pattern = new RegExp(`^${body}($|(?<=[/-])|[/-])`, 'i');
    if (!rows.some(({ name }) => pattern.test(name))) {
      throw new Error(`no row matches "${filter}"; --list shows their names`);
    }
    return pattern;
  });
  return rows.filter(({ name }) => !filters.length || patterns.some((each) => each.test(name)));
}
