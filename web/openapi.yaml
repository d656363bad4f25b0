openapi: 3.1.0
info:
  title: rouse
  version: '1'
  description: >-
    The read-only API of a process that uses rouse. Later versions may add properties. Instants are
    nanoseconds since recording began.
  license: {name: MIT, identifier: MIT}
security:
  - bearer: []
  - query: []

paths:
  /:
    get:
      operationId: dashboard
      summary: "The dashboard"
      responses:
        '200':
          description: OK
          content:
            text/html: {}
        default: {$ref: '#/components/responses/Error'}
  /metrics:
    get:
      operationId: metrics
      summary: "Prometheus metrics"
      responses:
        '200':
          description: OK
          content:
            text/plain: {}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/state:
    get:
      operationId: state
      summary: "Pools and workers, now"
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {$ref: '#/components/schemas/State'}}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/findings:
    get:
      operationId: findings
      summary: "What is wrong, or was"
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {$ref: '#/components/schemas/Findings'}}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/broadcasts:
    get:
      operationId: broadcasts
      summary: "The latest, the open and the slow broadcasts. Past the limit, each run of neighbours
        is represented by its slowest."
      parameters:
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - $ref: '#/components/parameters/pool'
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 200}}
        - $ref: '#/components/parameters/snapshot'
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {$ref: '#/components/schemas/Broadcasts'}}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/broadcasts/{id}:
    get:
      operationId: broadcast
      summary: "One broadcast, worker by worker"
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - $ref: '#/components/parameters/snapshot'
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {$ref: '#/components/schemas/Broadcast'}}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/tasks:
    get:
      operationId: tasks
      summary: "Live tasks, and what each waits for"
      parameters:
        - {name: q, in: query, schema: {type: string}, description: "Part of a name, function or
           wait, or an id"}
        - $ref: '#/components/parameters/pool'
        - {name: state, in: query, schema: {enum: [new, ready, running, waiting]}}
        - {name: sort, in: query, schema: {enum: [id, name, state, wait, age, worker], default: id}}
        - $ref: '#/components/parameters/order'
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {$ref: '#/components/schemas/Tasks'}}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/timeline:
    get:
      operationId: timeline
      summary: "Lanes at the resolution of a screen"
      parameters:
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - {name: width, in: query, schema: {type: integer, minimum: 1, maximum: 8192, default:
           1000}, description: "Pixels"}
        - {name: threads, in: query, schema: {type: string}, description: "Up to 256 lane ids,
           separated by commas; default all"}
        - $ref: '#/components/parameters/snapshot'
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {$ref: '#/components/schemas/Timeline'}}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/events:
    get:
      operationId: events
      summary: "Single events, in order of time"
      parameters:
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - {name: thread, in: query, schema: {type: integer, minimum: 0}}
        - {name: kind, in: query, schema: {type: string}, description: "The name of an event"}
        - {name: q, in: query, schema: {type: string}, description: "Part of a function, a name or
           the name of an event"}
        - $ref: '#/components/parameters/order'
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 10000, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - $ref: '#/components/parameters/snapshot'
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {$ref: '#/components/schemas/Events'}}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/stream:
    get:
      operationId: stream
      summary: "Server-sent events. `findings` and `state` carry those replies. `failure` carries an
        Error. `fixed` comes first if the source is a file, which then has no more news."
      responses:
        '200':
          description: OK
          content:
            text/event-stream: {}
        default: {$ref: '#/components/responses/Error'}
  /api/v1/export:
    get:
      operationId: export
      summary: "Perfetto's JSON, or a saved capture"
      parameters:
        - {name: format, in: query, schema: {enum: [perfetto, rouse], default: perfetto}}
        - $ref: '#/components/parameters/snapshot'
      responses:
        '200':
          description: OK
          content:
            application/json: {}
            application/octet-stream: {}
        default: {$ref: '#/components/responses/Error'}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    query: {type: apiKey, in: query, name: token}

  parameters:
    from:
      name: from
      in: query
      schema: {type: string}
      description: An instant such as 1500000 or 1.5ms, or a time before the end such as -2s.
    to: {name: to, in: query, schema: {type: string}, description: Like `from`.}
    pool: {name: pool, in: query, schema: {type: string}, description: A pool's name.}
    order: {name: order, in: query, schema: {enum: [asc, desc], default: asc}}
    snapshot:
      name: snapshot
      in: query
      schema: {type: string}
      description: >-
        `new` copies the recorder and keeps the copy; its id, which the reply gives, reads that copy
        again. Without either, the reply is about the present.

  responses:
    Error:
      description: >-
        400 names a bad parameter, 401 wants the token, 403 refuses the Host, 404 is an unknown path
        or broadcast, 405 a method other than GET or HEAD, 410 a snapshot that is no longer kept, and
        503 a source that cannot be read.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Error'}}

  schemas:
    Error:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error: {type: string}
    Instant:
      type: [integer, 'null']
      description: Nanoseconds since recording began; null for never or unknown.
    Cause:
      enum: [unknown, busy_job, blocked_job, local_backlog, earlier_broadcast, slow_handler, no_cpu,
        lost_wakeup]
    Fields:
      type: object
      description: An event's fields, as docs/events.md lists them. Addresses are strings.
      additionalProperties: {type: [string, integer, 'null']}
    Slices:
      type: array
      items: {type: integer}
      description: >-
        Six numbers a slice: start, end, label (-1 for none), count, the id of its broadcast or task,
        and flags: 1 it began earlier, 2 its end is unknown, 4 it stands for many short ones.
    State:
      type: object
      additionalProperties: false
      required: [pid, name, host, origin, status, started_unix_us, now, unrecorded, pools, callers]
      properties:
        pid: {type: integer}
        name: {type: string}
        host: {type: string}
        origin: {enum: [live, recorder_file, lttng]}
        status: {enum: [unknown, running, stopped, exited]}
        started_unix_us: {type: integer, description: "When recording began"}
        now: {type: integer}
        unrecorded: {$ref: '#/components/schemas/Unrecorded'}
        pools: {type: array, items: {$ref: '#/components/schemas/Pool'}}
        callers: {type: array, items: {$ref: '#/components/schemas/Caller'}}
    Unrecorded:
      type: object
      description: "What the recorder had no room for."
      additionalProperties: false
      required: [threads, tasks, names]
      properties:
        threads: {type: integer}
        tasks: {type: integer}
        names: {type: integer}
    Pool:
      type: object
      additionalProperties: false
      required: [name, id, threads, status, current_thread, enable_io, enable_time, broadcasts,
        injected, queued, oldest_queued_ns, broadcast_latency, wake_latency, workers]
      properties:
        name: {type: string}
        id: {type: integer}
        threads: {type: integer}
        status: {enum: [open, closing, closed]}
        current_thread: {type: boolean}
        enable_io: {type: boolean}
        enable_time: {type: boolean}
        broadcasts: {type: integer}
        injected: {type: integer}
        queued: {type: integer, description: "Jobs and shares in all its queues"}
        oldest_queued_ns: {type: integer}
        broadcast_latency: {$ref: '#/components/schemas/Histogram'}
        wake_latency: {$ref: '#/components/schemas/Histogram'}
        workers: {type: array, items: {$ref: '#/components/schemas/Worker'}}
    Histogram:
      type: object
      additionalProperties: false
      required: [sum_ns, buckets]
      properties:
        sum_ns: {type: integer}
        buckets: {type: array, items: {type: integer}, description: "Bucket i ends at 2^i µs, and
          the last has no end"}
    Worker:
      type: object
      additionalProperties: false
      required: [index, tid, thread, name, frames, state, since, exited, queued, shares_queued,
        finished, steals, parks, failures, tasks, timers, descriptors, next_timer, parks_in]
      properties:
        index: {type: integer}
        tid: {type: integer}
        thread: {type: integer, description: "The id of its lane in the timeline"}
        name: {type: string}
        frames: {type: array, items: {$ref: '#/components/schemas/Frame'}, description: "The
          innermost 16, outermost first"}
        state: {enum: [running, searching, sleepy, blocked, away]}
        since: {$ref: '#/components/schemas/Instant'}
        exited: {type: boolean}
        queued: {type: integer, description: "Spawned jobs in its deque"}
        shares_queued: {type: integer}
        finished: {type: integer}
        steals: {type: integer}
        parks: {type: integer}
        failures: {type: integer}
        tasks: {type: integer}
        timers: {type: integer}
        descriptors: {type: integer}
        next_timer: {$ref: '#/components/schemas/Instant'}
        parks_in: {enum: [futex, epoll]}
    Caller:
      type: object
      additionalProperties: false
      required: [tid, thread, name, frames]
      properties:
        tid: {type: integer}
        thread: {type: integer, description: "The id of its lane in the timeline"}
        name: {type: string}
        frames: {type: array, items: {$ref: '#/components/schemas/Frame'}, description: "The
          innermost 16, outermost first"}
    Frame:
      type: object
      description: "A job or a wait."
      additionalProperties: false
      required: [since]
      properties:
        since: {$ref: '#/components/schemas/Instant'}
        job: {type: string}
        name: {type: [string, 'null']}
        function: {type: [string, 'null']}
        location: {type: [string, 'null']}
        wait: {type: string}
        deadline: {$ref: '#/components/schemas/Instant'}
    Findings:
      type: object
      additionalProperties: false
      required: [pid, threshold_ns, left_out, findings, remarks]
      properties:
        pid: {type: integer}
        threshold_ns: {type: integer}
        left_out: {type: integer}
        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}, description: "The
          gravest first"}
        remarks: {type: array, items: {type: string}}
    Finding:
      type: object
      additionalProperties: false
      required: [id, kind, cause, lost_step, pool, worker, tid, thread, function, location, open,
        duration_ns, from, to, count, first_at, last_at, broadcast, task, summary, evidence, advice,
        chain]
      properties:
        id: {type: string, description: "The same for the same trouble in every reply"}
        kind: {enum: [slow_broadcast, lost_wakeup, stalled_worker, starved_pool, buried_join,
          deadlock, stopped]}
        cause: {$ref: '#/components/schemas/Cause'}
        lost_step: {type: [string, 'null'], description: "Which step of a wake went missing"}
        pool: {type: [string, 'null']}
        worker: {type: [integer, 'null']}
        tid: {type: [integer, 'null']}
        thread: {type: [integer, 'null'], description: "The id of its lane in the timeline"}
        function: {type: [string, 'null']}
        location: {type: [string, 'null'], description: "FILE:LINE"}
        open: {type: boolean}
        duration_ns: {type: integer}
        from: {$ref: '#/components/schemas/Instant'}
        to: {$ref: '#/components/schemas/Instant'}
        count: {type: integer}
        first_at: {$ref: '#/components/schemas/Instant'}
        last_at: {$ref: '#/components/schemas/Instant'}
        broadcast: {type: [integer, 'null']}
        task: {type: [integer, 'null']}
        summary: {type: string}
        evidence: {type: array, items: {type: string}}
        advice: {type: [string, 'null']}
        chain: {type: array, items: {$ref: '#/components/schemas/Step'}}
        stack: {type: array, items: {$ref: '#/components/schemas/Symbol'}, description: "Only from
          the command"}
        snapshot: {type: [integer, 'null'], description: "Only from the server, the detail that was
          frozen"}
    Step:
      type: object
      additionalProperties: false
      required: [what, text, from, to, pool, worker, tid, thread, culprit]
      properties:
        what: {type: string}
        text: {type: string}
        from: {$ref: '#/components/schemas/Instant'}
        to: {$ref: '#/components/schemas/Instant'}
        pool: {type: [string, 'null']}
        worker: {type: [integer, 'null']}
        tid: {type: [integer, 'null']}
        thread: {type: [integer, 'null'], description: "The id of its lane in the timeline"}
        culprit: {type: boolean}
    Symbol:
      type: object
      additionalProperties: false
      required: [function, location]
      properties:
        function: {type: [string, 'null']}
        location: {type: [string, 'null'], description: "FILE:LINE"}
    Broadcasts:
      type: object
      additionalProperties: false
      required: [total, broadcasts, snapshot]
      properties:
        total: {type: integer}
        broadcasts: {type: array, items: {$ref: '#/components/schemas/BroadcastSummary'}}
        snapshot: {type: [integer, 'null']}
    BroadcastSummary:
      type: object
      additionalProperties: false
      required: [id, pool, function, location, began, duration_ns, open]
      properties:
        id: {type: integer}
        pool: {type: [string, 'null']}
        function: {type: [string, 'null']}
        location: {type: [string, 'null'], description: "FILE:LINE"}
        began: {$ref: '#/components/schemas/Instant'}
        duration_ns: {type: integer}
        open: {type: boolean}
    Broadcast:
      type: object
      additionalProperties: false
      required: [id, pool, function, location, began, duration_ns, open, threads, caller_tid,
        detached, shares, snapshot]
      properties:
        id: {type: integer}
        pool: {type: [string, 'null']}
        function: {type: [string, 'null']}
        location: {type: [string, 'null'], description: "FILE:LINE"}
        began: {$ref: '#/components/schemas/Instant'}
        duration_ns: {type: integer}
        open: {type: boolean}
        threads: {type: integer}
        caller_tid: {type: [integer, 'null']}
        detached: {type: boolean}
        shares: {type: array, items: {$ref: '#/components/schemas/Share'}}
        snapshot: {type: [integer, 'null']}
    Share:
      type: object
      description: "The five parts add up to the time from the beginning of the broadcast to the end
        of the share. The function is the one that it waited behind."
      additionalProperties: false
      required: [worker, thread, status, push_ns, notify_ns, wakeup_ns, waiting_ns, running_ns,
        was_blocked, critical, cause, function, location, name, earlier_broadcast]
      properties:
        worker: {type: integer}
        thread: {type: [integer, 'null']}
        status: {enum: [queued, running, done, withdrawn]}
        push_ns: {type: integer}
        notify_ns: {type: integer}
        wakeup_ns: {type: integer}
        waiting_ns: {type: integer}
        running_ns: {type: integer}
        was_blocked: {type: boolean}
        critical: {type: boolean, description: "The broadcast waited longest for this one"}
        cause: {$ref: '#/components/schemas/Cause'}
        function: {type: [string, 'null']}
        location: {type: [string, 'null'], description: "FILE:LINE"}
        name: {type: [string, 'null']}
        earlier_broadcast: {type: [integer, 'null']}
    Tasks:
      type: object
      additionalProperties: false
      required: [now, total, matching, offset, tasks]
      properties:
        now: {type: integer}
        total: {type: integer}
        matching: {type: integer}
        offset: {type: integer}
        tasks: {type: array, items: {$ref: '#/components/schemas/Task'}}
    Task:
      type: object
      additionalProperties: false
      required: [id, name, function, location, pool, worker, state, since, waits_for]
      properties:
        id: {type: integer}
        name: {type: [string, 'null']}
        function: {type: [string, 'null']}
        location: {type: [string, 'null'], description: "FILE:LINE"}
        pool: {type: [string, 'null']}
        worker: {type: [integer, 'null']}
        state: {enum: [new, ready, running, waiting]}
        since: {$ref: '#/components/schemas/Instant'}
        waits_for: {oneOf: [{$ref: '#/components/schemas/Wait'}, {type: 'null'}]}
    Wait:
      type: object
      additionalProperties: false
      required: [kind, object, deadline, holder_task, holder_tid]
      properties:
        kind: {type: string}
        object: {type: string}
        deadline: {$ref: '#/components/schemas/Instant'}
        holder_task: {type: [integer, 'null']}
        holder_tid: {type: [integer, 'null']}
    Events:
      type: object
      additionalProperties: false
      required: [events, next, snapshot]
      properties:
        events: {type: array, items: {$ref: '#/components/schemas/Event'}}
        next: {oneOf: [{$ref: '#/components/schemas/NextPage'}, {type: 'null'}]}
        snapshot: {type: [integer, 'null']}
    Event:
      type: object
      additionalProperties: false
      required: [time, thread, tid, kind, fields]
      properties:
        time: {type: integer}
        thread: {type: integer}
        tid: {type: integer}
        kind: {type: string}
        fields: {$ref: '#/components/schemas/Fields'}
    NextPage:
      type: object
      description: "The parameters that ask for the next page."
      additionalProperties: false
      required: [offset]
      properties:
        from: {type: integer}
        to: {type: integer}
        offset: {type: integer}
    Timeline:
      type: object
      description: "Times inside lanes and arrows count from `from`. A level is one character, from
        0 for none to X for all."
      additionalProperties: false
      required: [from, to, start, end, overview, threads, labels, lanes, arrows, arrows_left_out,
        snapshot]
      properties:
        from: {type: integer}
        to: {type: integer}
        start: {type: integer, description: "Of all the data"}
        end: {type: integer}
        overview: {type: string, description: "How busy the workers were from start to end, as
          levels"}
        threads: {type: array, items: {$ref: '#/components/schemas/Thread'}}
        labels: {type: array, items: {$ref: '#/components/schemas/Label'}}
        lanes: {type: array, items: {$ref: '#/components/schemas/Lane'}}
        arrows: {type: array, items: {type: integer}, description: "Five numbers an arrow: source
          thread, start, target thread, end, and kind (wake, noop, unanswered, push, task, latch,
          from 0)"}
        arrows_left_out: {type: integer, description: "The quickest go first"}
        snapshot: {type: [integer, 'null']}
    Thread:
      type: object
      additionalProperties: false
      required: [thread, tid, name, pool_id, pool, worker, job_rows, span_rows]
      properties:
        thread: {type: integer}
        tid: {type: integer}
        name: {type: string}
        pool_id: {type: [integer, 'null']}
        pool: {type: [string, 'null']}
        worker: {type: [integer, 'null']}
        job_rows: {type: integer}
        span_rows: {type: integer}
    Label:
      type: object
      additionalProperties: false
      required: [type, name]
      properties:
        type: {enum: [job, wait, span, park, event]}
        name: {type: string}
        job: {type: string}
        source: {type: string}
        function: {type: [string, 'null']}
        location: {type: [string, 'null']}
        ended: {type: string}
        fields: {$ref: '#/components/schemas/Fields'}
    Lane:
      type: object
      additionalProperties: false
      required: [thread, jobs, spans, parks, marks, gaps]
      properties:
        thread: {type: integer}
        states: {type: array, items: {type: integer}, description: "Pairs of a start and a state
          (running, searching, sleepy, blocked, waiting, away, awake, unknown, from 0)"}
        mix: {type: string, description: "In place of states where they are too many: for each
          pixel, the levels of the first five"}
        jobs: {type: array, items: {$ref: '#/components/schemas/Slices'}, description: "By depth"}
        spans: {type: array, items: {$ref: '#/components/schemas/Slices'}}
        parks: {$ref: '#/components/schemas/Slices'}
        marks: {type: array, items: {type: integer}, description: "Pairs of a time and a label"}
        gaps: {type: array, items: {type: integer}, description: "Pairs of a start and an end"}
