/* What concerns the process as a whole: being stopped or dead, and the limits of the evidence. */
#include "trace/diagnose/inquiry.h"

#define MOST_WORKERS_NAMED 16

static void report_stopped(inquiry *in) {
    const cap_process *process = &in->cap->process;
    finding *found = inquiry_report(in,
                                    (finding){.kind = FINDING_STOPPED,
                                              .open = true,
                                              .from = in->now,
                                              .to = process->now,
                                              .worker = TRACE_NO_WORKER},
                                    0, 0);
    if (!found)
        return;
    say_summary(in, found, "process %u is stopped, so nothing in it can run.", process->pid);
    say_evidence(in, found, "its last scheduling step was at %s, %s ago.",
                 time_phrase(in, found->from).text, LASTING(found->to - found->from));
    say_advice(in, found,
               "Resume it with `kill -CONT %u`, detach the debugger, or unpause its container.",
               process->pid);
}

static void tell_last_jobs(inquiry *in) {
    unsigned named = 0;
    CAP_EACH(worker, in->workers) {
        const cap_frame *job = holding_job(in->cap, *worker);
        if (job && named++ < MOST_WORKERS_NAMED)
            say_remark(in, "when the process %s, %s was inside %s, which began at %s.",
                       in->cap->process.status == STATUS_STOPPED ? "stopped" : "ended",
                       thread_phrase(in, *worker).text, function_phrase(in, job->function).text,
                       time_phrase(in, job->since).text);
    }
}

void find_process_trouble(inquiry *in) {
    const cap_process *process = &in->cap->process;
    if (process->status == STATUS_STOPPED)
        report_stopped(in);
    if (process->status == STATUS_EXITED)
        say_remark(in, "the process has ended. Its last sign of life was at %s.",
                   time_phrase(in, in->now).text);
    if (in->frozen)
        tell_last_jobs(in);
    if (process->origin == ORIGIN_RECORDER_FILE && !in->frozen)
        say_remark(in,
                   "this file's process is still running; give its pid to see what is stuck now.");
    if (process->unseen_threads)
        say_remark(in, "the recorder has no room for %s, so a lost wakeup cannot be told for sure.",
                   count_phrase(process->unseen_threads, "running thread").text);
    if (process->lost_tasks)
        say_remark(in, "the recorder had no room for %s.",
                   count_phrase(process->lost_tasks, "task").text);
    if (process->origin == ORIGIN_LTTNG && in->cap->gaps.count)
        say_remark(in, "the trace has %s, and nothing is concluded from what spans one.",
                   count_phrase(in->cap->gaps.count, "gap").text);
}
