/* The `findings` report. */
#include "web/server/json.h"
#include "web/server/report.h"

/* Timelines name a thread by its serial, since a tid may be reused or shared by two lanes. */
static void add_place(cJSON *json, const capture *cap, uint32_t pool, uint16_t worker,
                      uint32_t tid) {
    const cap_thread *thread = worker != TRACE_NO_WORKER ? capture_worker(cap, pool, worker)
                               : tid                     ? capture_thread(cap, tid)
                                                         : NULL;
    json_pool(json, "pool", cap, pool);
    json_worker(json, "worker", worker);
    json_id(json, "tid", tid);
    if (thread)
        json_uint(json, "thread", thread->serial);
    else
        json_null(json, "thread");
}

static void add_step(cJSON *chain, const capture *cap, const finding_step *step) {
    cJSON *json = json_object(chain, NULL);
    json_text(json, "what", step->what);
    json_text(json, "text", step->text);
    json_instant(json, "from", cap, step->from);
    json_instant(json, "to", cap, step->to);
    add_place(json, cap, step->pool, step->worker, step->tid);
    json_bool(json, "culprit", step->culprit);
}

static void add_stack(cJSON *json, const capture *cap, uint32_t tid) {
    cJSON *stack = NULL;
    CAP_EACH(frame, cap->stacks) {
        if (frame->tid != tid)
            continue;
        if (!stack)
            stack = json_array(json, "stack");
        json_symbol(json_object(stack, NULL), cap, frame, frame->address);
    }
}

static void add_finding(cJSON *list, const capture *cap, const finding *found) {
    cJSON *json = json_object(list, NULL);
    json_hex(json, "id", found->key);
    json_word(json, "kind", finding_kind_name(found->kind));
    json_word(json, "cause", finding_cause_name(found->cause));
    json_name(json, "lost_step", lost_step_name(found->lost));
    add_place(json, cap, found->pool, found->worker, found->tid);
    json_function(json, cap, found->function);
    json_bool(json, "open", found->open);
    json_int(json, "duration_ns", found->to - found->from);
    json_instant(json, "from", cap, found->from);
    json_instant(json, "to", cap, found->to);
    json_uint(json, "count", found->count);
    json_instant(json, "first_at", cap, found->first_at);
    json_instant(json, "last_at", cap, found->last_at);
    json_id(json, "broadcast", found->broadcast);
    json_id(json, "task", found->task);
    json_text(json, "summary", found->summary);
    cJSON *evidence = json_array(json, "evidence");
    CAP_EACH(sentence, found->evidence)
        json_text(evidence, NULL, *sentence);
    json_text(json, "advice", found->advice);
    cJSON *chain = json_array(json, "chain");
    CAP_EACH(step, found->chain)
        add_step(chain, cap, step);
    if (found->open)
        add_stack(json, cap, found->tid);
}

cJSON *findings_json(const capture *cap, const diagnosis *found) {
    cJSON *json = json_begin();
    json_uint(json, "pid", cap->process.pid);
    json_int(json, "threshold_ns", found->threshold_ns);
    json_uint(json, "left_out", found->left_out);
    cJSON *list = json_array(json, "findings");
    CAP_EACH(each, found->findings)
        add_finding(list, cap, each);
    cJSON *remarks = json_array(json, "remarks");
    CAP_EACH(remark, found->remarks)
        json_text(remarks, NULL, *remark);
    return json_finish(json);
}
