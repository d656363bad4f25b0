// The dashboard's pure functions.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decodePlace, encodePlace } from '../../web/ui/address.js';
import { decodeTimeline } from '../../web/ui/decode.js';
import { describe, matches } from '../../web/ui/describe.js';
import { clock, duration } from '../../web/ui/format.js';
import { logShare, quantileBucket } from '../../web/ui/latency.js';
import { activityAt, itemAt, layOut, rowBounds, spread } from '../../web/ui/layout.js';
import { confine, findingRange, ruler, scale, span, zoom } from '../../web/ui/view.js';

process.env.TZ = 'UTC';

const worker = (index, pool = 1) => ({ thread: pool * 100 + index, tid: index, name: '',
  pool_id: pool, pool: 'cache', worker: index, job_rows: 2, span_rows: 0 });
const workers = (count) => Array.from({ length: count }, (_, index) => worker(index));
const NONE = new Set();

test('durations have three figures, and round up into the next unit', () => {
  const texts = [0, 999, 999.7, 40_200, 999_600, 191e6, 90e9].map(duration);
  assert.deepEqual(texts.map((text) => text.replace('\u00a0', ' ')),
    ['0 ns', '999 ns', '1 µs', '40.2 µs', '1 ms', '191 ms', '1.5 min']);
});

test('the clock keeps nanoseconds that a Unix time in a double would lose', () => {
  assert.equal(clock(1_700_000_000_999_999, 1001, 9), '22:13:21.000000001');
  assert.equal(clock(1_700_000_000_000_000, -1e6, 3), '22:13:19.999');
});

test('zooming keeps the anchor under the pointer, down to a limit', () => {
  let view = { from: 1000, to: 9000 };
  for (let i = 0; i < 20; i++) view = zoom(view, 3000, 0.5);
  assert.ok(Math.abs(scale(view, 100, 800).x(3000) - 300) < 1e-6);
  assert.equal(Math.round(span(view)), 100);
});

test('a view cannot leave the data', () => {
  const data = { from: 0, to: 1e6 };
  assert.deepEqual(confine({ from: 10, to: 5000 }, data), { from: 10, to: 5000 });
  assert.deepEqual(confine({ from: 9e9, to: 9e9 + 400 }, data), { from: 1e6 - 360, to: 1e6 + 40 });
  const all = confine({ from: -1e12, to: 1e12 }, data);
  assert.ok(all.from <= 0 && all.to >= 1e6 && span(all) < 2e6);
});

test('the ruler has a few round, distinct ticks at every scale and uptime', () => {
  for (const from of [0, 123_456_789, 30 * 86400e9]) {
    for (let length = 100; length < 1e15; length *= 3.7) {
      const { ticks } = ruler({ from, to: from + length }, 1000, 4321e3);
      assert.ok(ticks.length >= 2 && ticks.length <= 10, `${ticks.length} ticks in ${length}`);
      assert.ok(ticks.every(({ time }) => time >= from && time <= from + length));
      assert.equal(new Set(ticks.map(({ text, time }) => text ?? time)).size, ticks.length);
    }
  }
  const { ticks, base } = ruler({ from: 5e6, to: 205e6 }, 1000, 1.3e9);
  assert.deepEqual([base, ticks[0]], [-0.3e9, { time: 50e6, text: '+350 ms' }]);
});

test('a finding is framed with what led to it, within reason', () => {
  const finding = (start) => ({ from: 100e6, to: 120e6, chain: [{ from: start }, { from: null }] });
  assert.deepEqual(findingRange(finding(90e6), 1e9), { from: 90e6, to: 120e6 });
  assert.deepEqual(findingRange(finding(1), 1e9), { from: 80e6, to: 120e6 });
  assert.deepEqual(findingRange(finding(100e6), 110e6), { from: 100e6, to: 110e6 });
  assert.deepEqual(findingRange({ ...finding(100e6 - 50), kind: 'lost_wakeup' }, 1e9),
    { from: 100e6 - 50, to: 100e6 + 40 });
});

test('the place survives the URL, and nonsense is ignored', () => {
  const place = { view: { from: -5, to: 9 }, snapshot: 3, finding: '0xab', broadcast: 7,
    search: 'a&b #c', tab: 'tasks' };
  assert.deepEqual(decodePlace(`#${encodePlace(place)}`), place);
  assert.equal(encodePlace(decodePlace('#from=9&to=5&snapshot=x&broadcast=1e3&tab=%')), '');
});

test('lanes are grouped by pool, even pools of one name, and never overlap', () => {
  const caller = { ...worker(9), pool_id: null, pool: null, worker: null };
  const layout = layOut([worker(0), worker(1), worker(0, 2), caller], NONE, new Set([101]), 500);
  assert.deepEqual(layout.headings.map(({ name }) => name), 
    ['Pool cache', 'Pool cache', 'Calling threads']);
  const boxes = [...layout.boxes.values()];
  assert.deepEqual(boxes.map((box) => box.open), [true, false, true, true]);
  assert.ok(boxes.every((box, i) => box.top + box.height <= (boxes[i + 1]?.top ?? layout.height)));
});

test('a crowd folds to fit, and the lanes of a finding come first', () => {
  const layout = layOut(workers(64), new Set([140]), NONE, 900);
  const [first, ...rest] = layout.boxes.values();
  assert.deepEqual([first.thread.worker, first.open], [40, true]);
  assert.ok(rest.every((box) => !box.open) && layout.height <= 900 && layout.height > 800);
});

test('pointing finds the slice, state, mark or gap that is drawn there', () => {
  const timeline = decodeTimeline({
    from: 1000, to: 2000, threads: workers(1), arrows: [],
    labels: [{ type: 'job', name: 'outer' }, { type: 'job', name: 'inner' },
      { type: 'event', name: 'find_work', fields: {} }],
    lanes: [{ thread: 100, states: [100, 0, 500, 3, 900, 7], spans: [], parks: [], gaps: [0, 100],
      jobs: [[100, 500, 0, 1, 0, 1], [200, 201, 1, 1, 0, 0]], marks: [700, 2] }],
  });
  const box = layOut(timeline.threads, NONE, NONE, 500).boxes.get(100);
  const at = (row, time) => itemAt(timeline, box, rowBounds(box, row).top + 3, time, 5);
  const points = [[0, 1300], [1, 1204], [1, 1300], [undefined, 1600], [undefined, 1703], [0, 1050]];
  assert.deepEqual(points.map((point) => at(...point)?.name),
    ['outer', 'inner', undefined, 'blocked', 'find_work', 'no data']);
  assert.equal(activityAt(timeline.lanes.get(100), 1200).name, 'inner');
  assert.deepEqual(describe(at(0, 1300), 0).facts[0], ['Duration', 'at least 400\u00a0ns']);
});

test('badges on one lane do not hide each other, even at the edge', () => {
  const badges = [...[95, 10, 11, 96].map((x) => ({ x, y: 1 })), { x: 10, y: 2 }];
  assert.deepEqual(spread(badges, 20, 100).map(({ x }) => x), [80, 10, 30, 100, 10]);
});

test('quantiles and the logarithmic scale', () => {
  assert.deepEqual([0.5, 0.99, 1].map((q) => quantileBucket([0, 98, 1, 0, 1], q)), [1, 2, 4]);
  assert.equal(quantileBucket([0, 0], 0.99), -1);
  assert.deepEqual([0, 100, 1e9].map((value) => logShare(value, 10, 1000)), [0, 0.5, 1]);
});

test('a search matches names and functions, and nothing that is absent', () => {
  assert.ok(matches({ name: 'Reload', label: { function: 'compact' } }, 'reload'));
  assert.ok(matches({ name: 'Reload', label: { function: 'compact' } }, 'pact'));
  assert.ok(matches({ name: 'mark', label: { fields: { name: 'Reloaded' } } }, 'reloaded'));
  assert.ok(!matches({ name: 'wait: sleep', label: { type: 'wait' } }, 'fin'));
  assert.ok(!matches({ name: 'job', label: { function: null } }, 'null'));
});
