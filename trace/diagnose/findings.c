/* Running an inquiry: grouping repeats, and ranking what is left. */
#include "trace/diagnose/inquiry.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_GROUPS 4096

const char *finding_kind_name(finding_kind kind) {
    static const char *const names[FINDING_KINDS] = {
        "slow_broadcast", "lost_wakeup", "stalled_worker", "starved_pool",
        "buried_join",    "deadlock",    "stopped"};
    return kind < FINDING_KINDS ? names[kind] : "unknown";
}

const char *finding_cause_name(finding_cause cause) {
    static const char *const names[CAUSES] = {"unknown",       "busy_job",          "blocked_job",
                                              "local_backlog", "earlier_broadcast", "slow_handler",
                                              "no_cpu",        "lost_wakeup"};
    return names[cause < CAUSES ? cause : CAUSE_UNKNOWN];
}

const char *lost_step_name(lost_step step) {
    static const char *const names[LOST_STEPS] = {"",       "notify",    "last_look",
                                                  "unpark", "task_wake", "timer"};
    return names[step < LOST_STEPS ? step : LOST_NOTHING];
}

static void free_texts(finding *found) {
    free(found->summary);
    free(found->advice);
    CAP_EACH(sentence, found->evidence)
        free(*sentence);
    free(found->evidence.items);
    CAP_EACH(step, found->chain)
        free(step->text);
    free(found->chain.items);
}

void diagnosis_free(diagnosis *result) {
    CAP_EACH(found, result->findings)
        free_texts(found);
    free(result->findings.items);
    CAP_EACH(sentence, result->remarks)
        free(*sentence);
    free(result->remarks.items);
    *result = (diagnosis){0};
}

static uint64_t key_of(const finding *found, uint64_t subject) {
    const uint64_t parts[] = {found->kind, found->cause,    found->lost,
                              found->pool, found->function, subject};
    uint64_t key = 1;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        key = (key ^ parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
        key ^= key >> 32;
    }
    return key;
}

finding *inquiry_report(inquiry *in, finding found, uint64_t subject, uint64_t repeats) {
    if (found.open)
        found.to = later(found.from, found.to ? found.to : in->now);
    else if (in->options.open_only || found.to < in->options.since)
        return NULL;
    found.key = key_of(&found, subject);
    /* Nothing is known of when the forgotten repeats were. */
    found.count = 1 + (in->options.since ? 0 : repeats);
    found.first_at = found.last_at = found.from;
    CAP_EACH(group, in->result->findings) {
        if (group->key != found.key)
            continue;
        found.count = group->count += found.count;
        found.first_at = group->first_at = earlier(group->first_at, found.from);
        found.last_at = group->last_at = later(group->last_at, found.from);
        if (found.open != group->open ? group->open
                                      : found.to - found.from <= group->to - group->from)
            return NULL;
        free_texts(group);
        *group = found;
        return group;
    }
    finding *added = in->result->findings.count < MAX_GROUPS
                         ? TABLE_ADD(in->result->findings, 1, &in->out_of_memory)
                         : NULL;
    if (added)
        *added = found;
    in->result->left_out += !added;
    return added;
}

static int by_pool_then_index(const void *left, const void *right) {
    const cap_thread *a = *(const cap_thread *const *)left, *b = *(const cap_thread *const *)right;
    return a->pool != b->pool ? (a->pool > b->pool) - (a->pool < b->pool) : a->worker - b->worker;
}

const cap_thread *inquiry_worker(const inquiry *in, uint32_t pool, unsigned worker) {
    const cap_thread wanted = {.pool = pool, .worker = (uint16_t)worker}, *key = &wanted;
    const cap_thread *const *found =
        in->workers.count
            ? bsearch(&key, in->workers.items, in->workers.count, sizeof key, by_pool_then_index)
            : NULL;
    return found ? *found : NULL;
}

static void prepare(inquiry *in) {
    const cap_process *process = &in->cap->process;
    if (in->options.threshold_ns <= 0)
        in->options.threshold_ns = process->slow_ns;
    in->result->threshold_ns = in->options.threshold_ns;
    in->frozen = process->status == STATUS_STOPPED || process->status == STATUS_EXITED;
    in->now = process->status == STATUS_STOPPED ? process->started_at : process->now;
    CAP_EACH(thread, in->cap->threads) {
        const cap_thread **worker;
        in->now = later(in->now, earlier(thread->active_at, process->now));
        if (thread->pool && !thread->exited &&
            (worker = TABLE_ADD(in->workers, 1, &in->out_of_memory)))
            *worker = thread;
    }
    if (in->workers.count)
        qsort(in->workers.items, in->workers.count, sizeof(cap_thread *), by_pool_then_index);
}

/* What is open comes first, a cause before its effects, and then the longest. */
static int by_gravity(const void *left, const void *right) {
    static const int rank[FINDING_KINDS] = {
        [FINDING_STOPPED] = 5,      [FINDING_DEADLOCK] = 4,       [FINDING_LOST_WAKEUP] = 3,
        [FINDING_STARVED_POOL] = 2, [FINDING_SLOW_BROADCAST] = 1,
    };
    const finding *a = left, *b = right;
    int64_t longer = (b->to - b->from) - (a->to - a->from);
    if (a->open != b->open)
        return b->open - a->open;
    if (rank[a->kind] != rank[b->kind] && (a->open || rank[a->kind] > 1 || rank[b->kind] > 1))
        return rank[b->kind] - rank[a->kind];
    return longer ? (longer > 0) - (longer < 0) : (a->key > b->key) - (a->key < b->key);
}

int diagnose(const capture *cap, const diagnose_options *options, diagnosis *result) {
    *result = (diagnosis){0};
    inquiry in = {.cap = cap, .result = result};
    if (options)
        in.options = *options;
    prepare(&in);
    find_process_trouble(&in);
    find_deadlocks(&in);
    find_lost_wakeups(&in);
    find_held_workers(&in);
    find_slow_broadcasts(&in);
    free(in.workers.items);
    if (result->findings.count)
        qsort(result->findings.items, result->findings.count, sizeof(finding), by_gravity);
    for (; result->findings.count > DIAGNOSE_MAX_FINDINGS; result->left_out++)
        free_texts(&result->findings.items[--result->findings.count]);
    if (in.out_of_memory)
        diagnosis_free(result);
    return in.out_of_memory ? -ENOMEM : 0;
}
