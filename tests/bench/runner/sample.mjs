// Runs a row's programs in turn, each time in a fresh process.
//
// A virtual machine has moods: its CPUs are near each other or far apart, as the host pleases, and
// that moves results severalfold. A probe runs before and after every round. A round during which
// the mood changed is dropped, and all the rounds of one row come from the same mood.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { contenders } from './rows.mjs';

const SLOW_ROUND_TRIP_NS = 220;
const ATTEMPTS_PER_ROUND = 3;
const HANG_GUARD_MS = 60_000;
const DEFAULT_MS = 50;

/** What to run, as { file, args, variables }. */
export function command({ program, words }, { folder, ms, set = [] }) {
  const [name, ...options] = words;
  const all = [name, `ms=${DEFAULT_MS}`, ...options, ...(ms ? [`ms=${ms}`] : []), ...set];
  const isVariable = (word) => /^[A-Z_]+=/.test(word);
  return {
    file: path.join(folder, `bench-${program}`),
    args: all.filter((word) => !isVariable(word)),
    variables: all.filter(isVariable).map((word) => word.replace('@', folder)),
  };
}

function execute({ file, args = [], variables = [] }) {
  const env = { ...process.env, ...Object.fromEntries(variables.map((each) => each.split('='))) };
  const child = spawnSync(file, args, {
    env,
    encoding: 'utf8',
    timeout: HANG_GUARD_MS,
    killSignal: 'SIGKILL',
  });
  if (child.status !== 0) {
    const why = child.error?.message || child.stderr.trim() || child.signal;
    throw new Error(`${path.basename(file)} ${args.join(' ')}: ${why}`);
  }
  return JSON.parse(child.stdout);
}

function mood(folder) {
  return execute({ file: path.join(folder, 'bench-probe') }) < SLOW_ROUND_TRIP_NS ? 'fast' : 'slow';
}

/** Each round starts with a different program, so that none always follows the same one. */
function runRound(programs, number, settings) {
  const first = number % programs.length;
  const order = [...programs.slice(first), ...programs.slice(0, first)];
  return Object.fromEntries(order.map((each) => [each.label, execute(command(each, settings))]));
}

/** @returns {{mood: string, rounds: object[]}} each round maps a label to that program's figures */
export function sample(row, settings) {
  const programs = contenders(row).filter(({ label }) => settings.includes(label));
  const wanted = settings.rounds ?? row.rounds ?? 5;
  const byMood = { fast: [], slow: [], mixed: [] };
  const steady = settings.mood ? [settings.mood] : ['fast', 'slow'];
  const best = () => steady.reduce((a, b) => (byMood[b].length > byMood[a].length ? b : a));
  let before = mood(settings.folder);
  for (let i = 0; i < wanted * ATTEMPTS_PER_ROUND && byMood[best()].length < wanted; i++) {
    const round = runRound(programs, i, settings);
    const after = mood(settings.folder);
    byMood[before === after ? after : 'mixed'].push(round);
    before = after;
  }
  const [name, rounds] = byMood[best()].length
    ? [best(), byMood[best()]]
    : Object.entries(byMood).find(([, each]) => each.length);
  return { mood: name, rounds };
}
