/* Format 1 of saved captures: each struct as S(type, size, its fields as F(name, offset)).
 * Files of this format exist, so nothing here may change. */
#ifndef ROUSE_TESTS_READ_FORMAT1_H
#define ROUSE_TESTS_READ_FORMAT1_H

/* clang-format off */
#define FORMAT1_STRUCTS(S, F) \
    S(cap_process, 208, \
      F(started_at, 0) F(now, 8) F(wall_offset, 16) F(slow_ns, 24) F(settled_at, 32) \
      F(lost_threads, 40) F(lost_tasks, 48) F(lost_names, 56) F(pid, 64) F(inner_pid, 68) \
      F(parts, 72) F(origin, 76) F(status, 77) F(unseen_threads, 78) F(name, 80) F(host, 144)) \
    S(cap_pool, 512, \
      F(broadcasts, 0) F(injected, 8) F(queued, 16) F(queued_since, 24) F(broadcast_latency, 32) \
      F(wake_latency, 232) F(id, 432) F(threads, 436) F(current_thread, 440) F(enable_io, 441) \
      F(enable_time, 442) F(closing, 443) F(closed, 444) F(unused, 445) F(name, 448)) \
    S(cap_thread, 368, \
      F(serial, 0) F(first_event, 8) F(event_count, 16) F(events_written, 24) F(phase_since, 32) \
      F(active_at, 40) F(held_since, 48) F(usage, 56) F(finished, 96) F(steals, 104) \
      F(parks, 112) F(failures, 120) F(queued, 128) F(queued_since, 136) F(shares_queued, 144) \
      F(next_timer, 152) F(tasks, 160) F(timers, 164) F(descriptors, 168) F(saw, 172) \
      F(bottom, 173) F(parker, 174) F(park_ended, 175) F(sleepy_at, 176) F(looked_at, 184) \
      F(parked_at, 192) F(park_ended_at, 200) F(park_deadline, 208) F(pushed_at, 216) \
      F(notified_at, 224) F(woken_at, 232) F(unparked_at, 240) F(pushed_broadcast, 248) \
      F(notified_broadcast, 256) F(notified_by, 264) F(unparked_by, 268) F(notified_reason, 272) \
      F(notified_was_blocked, 273) F(unparked_previous, 274) F(phase, 275) F(waking, 276) \
      F(isolated, 277) F(exited, 278) F(too_deep, 279) F(first_frame, 280) F(frame_count, 284) \
      F(tid, 288) F(outer_tid, 292) F(pool, 296) F(worker, 300) F(unused, 302) F(name, 304)) \
    S(cap_frame, 48, \
      F(since, 0) F(deadline, 8) F(over_at, 16) F(function, 24) F(id, 32) F(name, 40) F(job, 44) \
      F(source, 45) F(wait, 46) F(unused, 47)) \
    S(trace_event, 32, \
      F(time, 0) F(a, 8) F(b, 16) F(c, 24) F(d, 28) F(e, 30) F(kind, 31)) \
    S(cap_gap, 32, \
      F(from, 0) F(to, 8) F(events, 16) F(thread, 24) F(unused, 28)) \
    S(cap_task, 64, \
      F(id, 0) F(function, 8) F(object, 16) F(since, 24) F(deadline, 32) F(over_at, 40) \
      F(name, 48) F(pool, 52) F(worker, 56) F(state, 58) F(wait, 59) F(unused, 60)) \
    S(cap_mutex, 32, \
      F(address, 0) F(task, 8) F(since, 16) F(tid, 24) F(unused, 28)) \
    S(cap_broadcast, 56, \
      F(id, 0) F(function, 8) F(began, 16) F(ended, 24) F(first_share, 32) F(share_count, 36) \
      F(threads, 38) F(pool, 40) F(caller_tid, 44) F(repeats, 48) F(detached, 52) F(unused, 53)) \
    S(cap_share, 48, \
      F(pushed, 0) F(notified, 8) F(awake, 16) F(started, 24) F(ended, 32) F(worker, 40) \
      F(was_blocked, 42) F(withdrawn, 43) F(unparked, 44) F(slept_through, 45) F(unused, 46)) \
    S(cap_delay, 200, \
      F(from, 0) F(to, 8) F(object, 16) F(waiter, 24) F(repeats, 32) F(window, 40) F(usage, 136) \
      F(pool, 176) F(tid, 180) F(tasks, 184) F(timers, 188) F(descriptors, 192) F(worker, 196) \
      F(kind, 198) F(wait, 199)) \
    S(cap_sample, 48, \
      F(at, 0) F(cpu_ns, 8) F(runqueue_ns, 16) F(voluntary_switches, 24) \
      F(involuntary_switches, 32) F(tid, 40) F(state, 44) F(unused, 45)) \
    S(cap_module, 64, \
      F(bias, 0) F(start, 8) F(end, 16) F(path, 24) F(build_id_size, 28) F(build_id, 32)) \
    S(cap_symbol, 24, \
      F(address, 0) F(function, 8) F(file, 12) F(line, 16) F(tid, 20)) \
    S(cap_histogram, 200, \
      F(sum_ns, 0) F(buckets, 8)) \
    S(cap_usage, 40, \
      F(from, 0) F(to, 8) F(cpu_ns, 16) F(runqueue_least_ns, 24) F(runqueue_most_ns, 32)) \
    S(window_summary, 96, \
      F(holder, 0) F(busiest, 56) F(busiest_time, 64) F(local_time, 72) F(local_jobs, 80) \
      F(shares_time, 88)) \
    S(window_job, 56, \
      F(function, 0) F(id, 8) F(since, 16) F(until, 24) F(held, 32) F(waited, 40) F(name, 48) \
      F(job, 52) F(source, 53) F(wait, 54) F(unused, 55))

#define FORMAT1_TABLES \
    "text names pools threads frames events gaps tasks mutexes broadcasts shares delays samples " \
    "modules symbols stacks "

/* In the order of their numbers. A reader refuses an event that it does not know. */
#define FORMAT1_EVENTS \
    "find_work: e=source d=victim c=outcome searches: b=began c=count broadcast_begin: " \
    "a=broadcast b=function c=pool d=threads e=detached broadcast_push: a=broadcast c=pool " \
    "d=target broadcast_withdraw: a=broadcast c=pool d=target broadcast_end: a=broadcast " \
    "b=status c=pool d=last slow_broadcast: a=broadcast c=pool d=pending " \
    "notify_worker_latch_is_set: a=broadcast c=pool d=target b=reason e=was_blocked sleepy: " \
    "a=jec b=searching d=sleeping blocked: a=jec b=searching d=sleeping e=saw awake: e=why " \
    "park: a=timeout_ns e=bottom d=previous park_end: e=ended c=events unpark: c=pool d=target " \
    "e=previous inject: a=function b=id c=pool e=job job_push: a=function b=id e=job job_begin: " \
    "a=function b=id c=name d=source e=job job_end: a=function b=id e=job jobs: a=function " \
    "b=began c=count d=source e=job job_failed: a=function b=status c=pool wait_begin: a=object " \
    "b=deadline e=wait wait_end: a=object e=wait latch_set: a=object c=waiter_tid e=wait " \
    "task_spawn: a=task b=function c=name d=target task_wait: a=task b=object d=timed e=wait " \
    "task_wake: a=task c=pool d=target task_end: a=task b=status mutex_holder: a=mutex b=task " \
    "c=holder_tid timer_set: a=timer b=deadline timers_fired: c=count a=late_ns io_ready: c=fd " \
    "a=events signal_received: c=number process_spawn: c=child process_exit: c=child a=status " \
    "e=orphan span_begin: c=name a=task span_end: c=name a=task mark: c=name a=task b=value " \
    "cpu_usage: a=span_ns b=cpu_ns c=runqueue_us e=runqueue_is d=slept "

#define FORMAT1_ENUMS \
    "phase: running searching sleepy blocked away source: local broadcast task steal injector " \
    "inline outcome: found empty retry job: spawn join install scope loop share task timer " \
    "blocking hook wait: none join scope install broadcast blocking task group sleep read write " \
    "send recv mutex semaphore notify signal process timer shutdown reason: broadcast latch " \
    "task timer new_work shutdown sight: nothing latch broadcast task timer injector deque jec " \
    "notified driver bottom: futex epoll parker: empty parked notified ended: unpark timeout io " \
    "signal spurious bound: unknown exact at_most "
/* clang-format on */

#endif
