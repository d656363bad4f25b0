#!/usr/bin/env node
// Times rouse beside its peers. `./dev bench` builds the programs and then runs this.
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { judge } from './runner/judge.mjs';
import { markdown, summary, text } from './runner/report.mjs';
import { choose, contenders } from './runner/rows.mjs';
import { command, sample } from './runner/sample.mjs';
import { table } from './table/index.mjs';

const USAGE = `usage: ./dev bench [OPTION...] [FILTER...]

A filter is a group (join), a row (join/1), or a pattern ('*/2'). With none, every row runs.

  --list          name the rows and stop
  --command       print each row's commands and stop, to run one under perf
  --markdown      print a table for the docs
  --peer LABEL    run only this peer beside rouse (repeatable); "none" for rouse alone
  --rounds N      rounds to keep for each row (default 5)
  --ms N          how long each process measures (default 50 for most rows)
  --mood MOOD     prefer rounds in this mood of the machine: fast or slow
  --set NAME=N    override an option of the case, such as threads=8 (repeatable)
  --folder DIR    where the programs are (default build/bench/tests/bench)

The exit status is 1 if a program failed or gave a wrong result. A missed target is only reported.`;

function readSettings() {
  const flag = { type: 'boolean' };
  const one = { type: 'string' };
  const many = { type: 'string', multiple: true };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      help: { ...flag, short: 'h' }, list: flag, command: flag, markdown: flag,
      peer: many, rounds: one, ms: one, mood: one, set: many, folder: one,
    },
  });
  for (const name of ['rounds', 'ms'].filter((each) => each in values)) {
    if (!/^[1-9]\d*$/.test(values[name])) throw new Error(`--${name} needs a number above 0`);
    values[name] = Number(values[name]);
  }
  if (values.mood && !['fast', 'slow'].includes(values.mood)) {
    throw new Error('--mood is fast or slow');
  }
  return {
    folder: fileURLToPath(new URL('../../build/bench/tests/bench', import.meta.url)),
    ...values,
    rows: choose(table, positionals),
    includes: (label) => label === 'rouse' || (values.peer?.includes(label) ?? true),
  };
}

function printCommands(row, settings) {
  for (const each of contenders(row).filter(({ label }) => settings.includes(label))) {
    const { file, args, variables } = command(each, settings);
    console.log([...(variables.length ? ['env', ...variables] : []), file, ...args].join(' '));
  }
}

function measure(settings) {
  const format = settings.markdown ? markdown : text;
  const results = [];
  const failures = [];
  console.log(format.head());
  for (const row of settings.rows) {
    try {
      results.push(judge(row, sample(row, settings), contenders(row).map(({ label }) => label)));
      console.log(format.row(results.at(-1)));
    } catch (error) {
      failures.push(row.name);
      console.error(`${row.name} FAILED: ${error.message}`);
    }
  }
  console.error(summary(results, failures));
  return failures.length ? 1 : 0;
}

function main() {
  const settings = readSettings();
  if (settings.help) console.log(USAGE);
  else if (settings.list) settings.rows.forEach((r) => console.log(r.name.padEnd(30), r.title));
  else if (settings.command) settings.rows.forEach((row) => printCommands(row, settings));
  else return measure(settings);
  return 0;
}

try {
  process.exitCode = main();
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 2;
}
