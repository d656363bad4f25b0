// The shapes that the dashboard works with. web/openapi.yaml describes the replies in full.
// Every instant is in nanoseconds since recording began.

/** @typedef {{from: number, to: number}} Range */

/**
 * @typedef {{since: number, wait?: string, job?: string, name?: ?string, function?: ?string,
 *   location?: ?string}} Frame
 * @typedef {{index: number, tid: number, thread: number, name: string, frames: Frame[],
 *   state: string, since: ?number, exited: boolean, queued: number, shares_queued: number,
 *   finished: number, steals: number, parks: number, tasks: number, timers: number,
 *   next_timer: ?number, parks_in: string}} WorkerState
 * @typedef {{sum_ns: number, buckets: number[]}} Histogram
 * @typedef {{name: string, id: number, status: string, queued: number, oldest_queued_ns: number,
 *   broadcast_latency: Histogram, wake_latency: Histogram, workers: WorkerState[]}} Pool
 * @typedef {{pid: number, name: string, host: string, origin: string, status: string,
 *   started_unix_us: number, now: number, pools: Pool[]}} Process
 */

/**
 * @typedef {{what: string, text: string, from: ?number, to: ?number, thread: ?number,
 *   culprit: boolean}} Step
 * @typedef {{id: string, kind: string, cause: string, pool: ?string, worker: ?number,
 *   thread: ?number, function: ?string, location: ?string, open: boolean, duration_ns: number,
 *   from: ?number, to: ?number, count: number, broadcast: ?number, summary: string,
 *   evidence: string[], advice: ?string, chain: Step[], snapshot: ?number}} Finding
 * @typedef {{threshold_ns: number, left_out: number, remarks: string[],
 *   findings: Finding[]}} Findings
 */

/**
 * @typedef {{id: number, pool: ?string, function: ?string, began: number, duration_ns: number,
 *   open: boolean}} Broadcast
 * @typedef {{worker: number, thread: ?number, status: string, push_ns: number, notify_ns: number,
 *   wakeup_ns: number, waiting_ns: number, running_ns: number, was_blocked: boolean,
 *   critical: boolean, cause: string, function: ?string, location: ?string, name: ?string,
 *   earlier_broadcast: ?number}} Share
 * @typedef {Broadcast & {threads: number, shares: Share[]}} BroadcastDetail
 * @typedef {{total: number, broadcasts: Broadcast[]}} Broadcasts
 */

/**
 * @typedef {{kind: string, object: string, deadline: ?number, holder_task: ?number,
 *   holder_tid: ?number}} Wait
 * @typedef {{id: number, name: ?string, function: ?string, location: ?string, pool: ?string,
 *   worker: ?number, state: string, since: ?number, waits_for: ?Wait}} Task
 * @typedef {{now: number, total: number, matching: number, offset: number, tasks: Task[]}} Tasks
 * @typedef {{q: string, state: string, sort: string, order: string, offset: number}} TaskQuery
 * @typedef {Record<string, ?(string|number)>} Fields
 * @typedef {{time: number, thread: number, kind: string, fields: Fields}} TraceEvent
 */

/**
 * @typedef {{thread: number, tid: number, name: string, pool_id: ?number, pool: ?string,
 *   worker: ?number, job_rows: number, span_rows: number}} Thread
 * @typedef {{type: string, name: string, job?: string, source?: string, function?: ?string,
 *   location?: ?string, ended?: string, fields?: Fields}} Label
 * @typedef {{thread: number, mix?: string, states?: number[], jobs: number[][], spans: number[][],
 *   parks: number[], marks: number[], gaps: number[]}} LaneReply
 * @typedef {Range & {start: number, end: number, overview: string, threads: Thread[],
 *   labels: Label[], lanes: LaneReply[], arrows: number[], arrows_left_out: number,
 *   snapshot: ?number}} TimelineReply
 */

/**
 * Anything in the timeline that can be pointed at.
 * @typedef {object} Item
 * @property {'state'|'mix'|'slice'|'mark'|'gap'} type
 * @property {number} thread
 * @property {number} from
 * @property {number} to
 * @property {string} name
 * @property {number} [row] of a slice in its lane; parks and everything else are in the state band
 * @property {Label} [label]
 * @property {number} [count]
 * @property {number} [id]
 * @property {number} [flags]
 * @property {number[]} [shares] of a mix: the part of its time in each state
 */

/**
 * @typedef {Range & {kind: string, source: number, target: number}} Arrow
 * @typedef {{mix: ?string, states: Item[], rows: Item[][], parks: Item[], marks: Item[],
 *   gaps: Item[]}} Lane
 * @typedef {Range & {start: number, end: number, overview: string, threads: Thread[],
 *   lanes: Map<number, Lane>, arrows: Arrow[]}} Timeline
 * @typedef {{item: Item, cause: ?Arrow, effects: Arrow[], events: TraceEvent[]}} Inspection
 */

export {};
