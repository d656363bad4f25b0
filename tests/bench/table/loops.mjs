// Loops, reductions and sorting, called on one of 2 workers unless a row says otherwise.
import { level, row, short, times } from '../runner/rows.mjs';

function loops(call, peers) {
  const sized = (size, target) => row(`${call}/${short(size)}`,
    `${call} over ${short(size)} cheap items`, `${call} threads=2 size=${size}`, peers, [target]);
  return [
    sized(1e3, times(2, 'rayon')),
    sized(1e5, level('best')),
    sized(1e7, level('best')),
    row(`${call}/uneven`, `${call} over 10k uneven items`, `${call}_uneven threads=2 size=10000`,
      peers, [level('best')]),
    row(`${call}/outside`, `${call} over 100k cheap items, from outside`,
      `${call} threads=2 size=100000 outside=1`, ['rayon']),
  ];
}

const RAYON_SORTS = [['rayon unstable', 'rayon'], ['rayon stable', 'rayon stable=1']];

function sort(name, title, options, peers = RAYON_SORTS) {
  return row(name, title, `sort threads=2 ${options}`, peers, [level('best')], { rounds: 3 });
}

const INPUTS = {
  sorted: 'sorted',
  reversed: 'reversed',
  few: '16 distinct',
  nearly: 'sorted but for 1%',
  appended: 'sorted with 5% appended',
  pipe: 'rising then falling',
  saw: '10 sorted runs',
  skewed: 'a few common keys and many rare',
  jitter: 'each within 50 places of its own',
  batches: 'sorted batches of 1k',
  backward: 'reversed but for 1%',
  strings: 'pointers to strings',
};

export const loopRows = [
  ...loops('for', ['rayon', 'tbb', 'libgomp', 'libomp', 'pthreadpool']),
  row('for/scoped', 'a loop that can be cancelled, over 100k cheap items',
    'scope_for threads=2 size=100000'),
  ...loops('reduce', ['rayon', 'tbb', 'libgomp', 'libomp']),
  ...[100, 1e4, 1e6, 1e7].map((size) => sort(`sort/${short(size)}`,
    `sort ${short(size)} random items of 8 bytes`, `size=${size}`,
    size === 1e4 ? [...RAYON_SORTS, 'tbb'] : RAYON_SORTS)),
  ...Object.entries(INPUTS).map(([input, title]) => sort(`sort/input-${input}`,
    `sort 200k items, ${title}`, `size=200000 input=${input} ms=20`)),
  ...[4, 12, 16, 40, 200].map((width) => sort(`sort/width-${width}`,
    `sort 100k random items of ${width} bytes`, `size=100000 width=${width} ms=20`)),
];
