/* Cycles of waits. A node is a thread's wait frame, or a task. An edge says "cannot go on before",
 * and is drawn only where that is certain: no deadline, a known holder, and both ends older than
 * the capture. One cycle is then enough, whatever else its members wait for. */
#include "trace/diagnose/inquiry.h"

#include <inttypes.h>
#include <stdlib.h>

#define NONE UINT32_MAX
#define MOST_EDGES (1 << 22)
#define MOST_LINKS_TOLD 12

typedef enum {
    LINK_UNDER,   /* the wait lies under another on the same stack */
    LINK_HELD,    /* the other holds the mutex */
    LINK_AWAITS,  /* the other is the awaited task, or is inside the awaited job */
    LINK_UNTAKEN, /* the other blocks a worker that has yet to take its share */
    LINK_PINNED,  /* the other blocks the task's worker */
} link_kind;

typedef struct edge {
    uint32_t to;
    link_kind kind;
} edge;

typedef struct node {
    const cap_thread *thread; /* NULL for a task, and for a frame that is no node */
    uint32_t first_edge, end_edge;
    uint32_t next_edge, parent; /* of the search */
    enum {
        UNSEEN,
        ON_PATH,
        DONE
    } mark;
} node;

typedef struct graph {
    inquiry *in;
    const capture *cap;
    node *nodes; /* the capture's frames, then its tasks */
    CAP_TABLE(edge) edges;
    CAP_TABLE(const cap_frame *) jobs; /* with an id, by id */
    uint32_t *holders;                 /* each mutex's node */
} graph;

static bool is_old_enough(const graph *all, int64_t since) {
    /* A stopped process may have been continued while it was read. */
    return all->in->frozen ? since <= all->cap->process.now : is_overdue(all->in, since);
}

static const cap_frame *frame_of(const graph *all, uint32_t index) {
    return index < all->cap->frames.count ? &all->cap->frames.items[index] : NULL;
}

static const cap_task *task_of(const graph *all, uint32_t index) {
    return frame_of(all, index) ? NULL : &all->cap->tasks.items[index - all->cap->frames.count];
}

static uint32_t task_node(const graph *all, uint64_t id) {
    const cap_task *task = capture_task(all->cap, id);
    return task ? (uint32_t)(all->cap->frames.count + (size_t)(task - all->cap->tasks.items))
                : NONE;
}

/* The thread's first wait from frame `index` on that began at `since` or later. */
static uint32_t wait_above(const graph *all, const cap_thread *thread, uint32_t index,
                           int64_t since) {
    for (; index < thread->first_frame + thread->frame_count; index++)
        if (frame_of(all, index)->wait && frame_of(all, index)->since >= since)
            return index;
    return NONE;
}

/* The wait in which a worker takes up neither shares nor tasks. */
static uint32_t blocking_wait(const graph *all, const cap_thread *worker) {
    const cap_frame *top = worker ? top_frame(all->cap, worker) : NULL;
    return top && top->wait && holding_job(all->cap, worker)
               ? (uint32_t)(top - all->cap->frames.items)
               : NONE;
}

static void add_edge(graph *all, uint32_t to, link_kind kind) {
    edge *added = to != NONE && all->edges.count < MOST_EDGES
                      ? TABLE_ADD(all->edges, 1, &all->in->out_of_memory)
                      : NULL;
    if (added)
        *added = (edge){to, kind};
}

static void link_to_jobs(graph *all, uint32_t from, unsigned wait, uint64_t object) {
    size_t low = 0, high = all->jobs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all->jobs.items[middle]->id < object)
            low = middle + 1;
        else
            high = middle;
    }
    high = low + CAP_MAX_WORKERS < all->jobs.count ? low + CAP_MAX_WORKERS : all->jobs.count;
    for (; low < high && all->jobs.items[low]->id == object; low++) {
        uint32_t job = (uint32_t)(all->jobs.items[low] - all->cap->frames.items);
        const cap_thread *thread = all->nodes[job].thread;
        /* A scope's body lies under its own wait, and is not awaited. */
        if (frame_ends_wait(all->jobs.items[low], wait, object) &&
            (thread != all->nodes[from].thread || job > from))
            add_edge(all, wait_above(all, thread, job, 0), LINK_AWAITS);
    }
}

static void link_to_untaken(graph *all, uint64_t id) {
    const cap_broadcast *broadcast = capture_broadcast(all->cap, id);
    for (unsigned i = 0; broadcast && i < broadcast->share_count; i++) {
        const cap_share *share = &all->cap->shares.items[broadcast->first_share + i];
        if (!share->started && !share->ended)
            add_edge(all,
                     blocking_wait(all, inquiry_worker(all->in, broadcast->pool, share->worker)),
                     LINK_UNTAKEN);
    }
}

static void link_wait(graph *all, uint32_t from, unsigned wait, uint64_t object) {
    const cap_mutex *mutex = wait == WAIT_MUTEX ? capture_mutex(all->cap, object) : NULL;
    if (mutex)
        add_edge(all, all->holders[mutex - all->cap->mutexes.items], LINK_HELD);
    else if (wait == WAIT_TASK)
        add_edge(all, task_node(all, object), LINK_AWAITS);
    else if (wait <= WAIT_BLOCKING)
        link_to_jobs(all, from, wait, object);
    if (wait == WAIT_BROADCAST)
        link_to_untaken(all, object);
}

static void link_frame(graph *all, uint32_t index) {
    const cap_frame *frame = frame_of(all, index);
    if (!all->nodes[index].thread || !frame->wait || !is_old_enough(all, frame->since))
        return;
    if (frame->deadline == INT64_MAX && !frame->over_at)
        link_wait(all, index, frame->wait, frame->id);
    add_edge(all, wait_above(all, all->nodes[index].thread, index + 1, 0), LINK_UNDER);
}

static void link_task(graph *all, uint32_t index) {
    const cap_task *task = task_of(all, index);
    if (task->state == CAP_TASK_RUNNING || task->since > all->cap->process.now)
        return;
    if (task->state == CAP_TASK_WAITING && task->deadline == INT64_MAX && !task->over_at &&
        is_old_enough(all, task->since))
        link_wait(all, index, task->wait, task->object);
    const cap_pool *pool = task->state == CAP_TASK_NEW ? capture_pool(all->cap, task->pool) : NULL;
    if (task->state != CAP_TASK_NEW || (pool && pool->threads == 1))
        add_edge(all, blocking_wait(all, inquiry_worker(all->in, task->pool, task->worker)),
                 LINK_PINNED);
}

static uint32_t holder_node(const graph *all, const cap_mutex *mutex) {
    if (mutex->since > all->cap->process.now)
        return NONE;
    if (mutex->task)
        return task_node(all, mutex->task);
    const cap_thread *thread = capture_thread(all->cap, mutex->tid);
    return thread && !thread->exited ? wait_above(all, thread, thread->first_frame, mutex->since)
                                     : NONE;
}

static int by_id(const void *left, const void *right) {
    uint64_t a = (*(const cap_frame *const *)left)->id, b = (*(const cap_frame *const *)right)->id;
    return (a > b) - (a < b);
}

static void build(graph *all, uint32_t count) {
    const capture *cap = all->cap;
    CAP_EACH(thread, cap->threads)
        for (uint32_t i = thread->first_frame; i < thread->first_frame + thread->frame_count; i++) {
            const cap_frame *frame = frame_of(all, i), **job;
            all->nodes[i].thread = thread;
            if (!frame->wait && frame->id && frame->since <= cap->process.now &&
                (job = TABLE_ADD(all->jobs, 1, &all->in->out_of_memory)))
                *job = frame;
        }
    if (all->jobs.count)
        qsort(all->jobs.items, all->jobs.count, sizeof(cap_frame *), by_id);
    for (size_t i = 0; i < cap->mutexes.count; i++)
        all->holders[i] = holder_node(all, &cap->mutexes.items[i]);
    for (uint32_t i = 0; i < count; i++) {
        node *from = &all->nodes[i];
        from->first_edge = from->next_edge = (uint32_t)all->edges.count;
        if (frame_of(all, i))
            link_frame(all, i);
        else
            link_task(all, i);
        from->end_edge = (uint32_t)all->edges.count;
    }
}

/* One member of a cycle, whether it is a frame or a task. */
typedef struct member {
    const cap_thread *thread; /* of a task, its worker; may be NULL */
    uint64_t task, function, object;
    int64_t since;
    unsigned wait;
} member;

static member member_of(const graph *all, uint32_t index) {
    const cap_task *task = task_of(all, index);
    if (task)
        return (member){inquiry_worker(all->in, task->pool, task->worker),
                        task->id,
                        task->function,
                        task->object,
                        task->since,
                        task->wait};
    const cap_thread *thread = all->nodes[index].thread;
    const cap_frame *wait = frame_of(all, index), *job = job_at(all->cap, thread, wait);
    return (member){thread, 0, job ? job->function : 0, wait->id, wait->since, wait->wait};
}

static phrase member_phrase(const graph *all, const member *who, bool with_function) {
    if (who->task)
        return task_phrase(all->in, who->task);
    phrase name = thread_phrase(all->in, who->thread);
    return who->function && with_function
               ? phrase_of("%s, in %s,", name.text, function_phrase(all->in, who->function).text)
               : name;
}

static const edge *edge_taken(const graph *all, uint32_t index) {
    return &all->edges.items[all->nodes[index].next_edge - 1];
}

static phrase link_phrase(const graph *all, uint32_t index) {
    const edge *taken = edge_taken(all, index);
    member from = member_of(all, index), to = member_of(all, taken->to);
    phrase who = member_phrase(all, &from, true), other = member_phrase(all, &to, false);
    phrase what = wait_phrase(all->in, from.wait, from.object);
    switch (taken->kind) {
    case LINK_HELD:
        return phrase_of("%s waits for %s, which %s holds", who.text, what.text, other.text);
    case LINK_UNTAKEN:
        return phrase_of("%s waits for %s, which needs %s", who.text, what.text, other.text);
    case LINK_PINNED:
        return phrase_of("%s can run only on %s", who.text, other.text);
    case LINK_UNDER:
        return phrase_of("%s took up %s while it waited for %s", who.text,
                         function_phrase(all->in, to.function).text, what.text);
    default:
        return to.task ? phrase_of("%s waits for %s", who.text, other.text)
                       : phrase_of("%s waits for %s, which runs on %s", who.text, what.text,
                                   other.text);
    }
}

/* A job that blocks its worker is the likeliest thing to mend; failing that, the last to arrive. */
static uint32_t find_culprit(const graph *all, uint32_t start, int64_t *closed_at) {
    uint32_t culprit = start, at = start;
    int64_t best = -1;
    do {
        member who = member_of(all, at);
        bool blocks_worker = !who.task && who.thread->pool && !wait_takes_work(who.wait);
        int64_t score = who.since + (blocks_worker ? 2 : who.function ? 1 : 0) * CAP_MAX_TIME;
        if (score > best) {
            best = score;
            culprit = at;
        }
        *closed_at = later(*closed_at, who.since);
        at = edge_taken(all, at)->to;
    } while (at != start);
    return culprit;
}

static void report_cycle(graph *all, uint32_t start) {
    inquiry *in = all->in;
    finding draft = {.kind = FINDING_DEADLOCK, .cause = CAUSE_BLOCKED_JOB, .open = true};
    uint32_t culprit = find_culprit(all, start, &draft.from), at = culprit;
    member who = member_of(all, culprit);
    draft.pool = who.thread ? who.thread->pool : 0;
    draft.worker = who.thread ? who.thread->worker : TRACE_NO_WORKER;
    draft.tid = who.thread && !who.task ? who.thread->tid : 0;
    draft.function = who.function;
    draft.task = who.task;
    finding *found = inquiry_report(in, draft, 0, 0);
    if (!found)
        return;
    uint64_t links = 0;
    do {
        who = member_of(all, at);
        if (who.wait == WAIT_BROADCAST)
            found->broadcast = who.object;
        if (links++ < MOST_LINKS_TOLD)
            say_step(in, found, who.thread, STEP("wait", who.since, found->to, at == culprit), "%s",
                     link_phrase(all, at).text);
        at = edge_taken(all, at)->to;
    } while (at != culprit);
    phrase second = links > 1 ? link_phrase(all, edge_taken(all, culprit)->to) : (phrase){""};
    say_summary(in, found, "deadlock since %s (%s): %s%s%s%s.", time_phrase(in, found->from).text,
                LASTING(found->to - found->from), link_phrase(all, culprit).text,
                links > 1 ? "; " : "", second.text,
                links > 2 ? phrase_of("; and so on, in a cycle of %" PRIu64, links).text : "");
    say_evidence(in, found, "the cycle has %s, and none has a deadline.",
                 count_phrase(links, "wait").text);
    say_advice(
        in, found, "%s",
        found->broadcast
            ? "A broadcast needs every worker, so hold no mutex across it that a job may "
              "want. rouse_spawn_broadcast does not wait, and rouse_broadcast_until gives up."
            : "Take mutexes in one order, and release them before waiting for a task or job "
              "that may want them. A job that holds one across a join needs rouse_isolate.");
}

static void search_from(graph *all, uint32_t root) {
    all->nodes[root].parent = NONE;
    for (uint32_t at = root; at != NONE;) {
        node *here = &all->nodes[at];
        here->mark = ON_PATH;
        if (here->next_edge == here->end_edge) {
            here->mark = DONE;
            at = here->parent;
            continue;
        }
        uint32_t to = all->edges.items[here->next_edge++].to;
        if (all->nodes[to].mark == UNSEEN) {
            all->nodes[to].parent = at;
            at = to;
        } else if (all->nodes[to].mark == ON_PATH) {
            /* Each node is told of in one cycle only, which keeps the search linear. */
            report_cycle(all, to);
            for (; at != all->nodes[to].parent; at = all->nodes[at].parent)
                all->nodes[at].mark = DONE;
        }
    }
}

void find_deadlocks(inquiry *in) {
    const capture *cap = in->cap;
    size_t count = cap->frames.count + cap->tasks.count;
    graph all = {.in = in,
                 .cap = cap,
                 .nodes = count < NONE ? calloc(count + 1, sizeof(node)) : NULL,
                 .holders = calloc(cap->mutexes.count + 1, sizeof(uint32_t))};
    if (all.nodes && all.holders) {
        build(&all, (uint32_t)count);
        for (uint32_t i = 0; i < count; i++)
            if (all.nodes[i].mark == UNSEEN)
                search_from(&all, i);
    } else {
        in->out_of_memory = true;
    }
    free(all.nodes);
    free(all.holders);
    free(all.edges.items);
    free(all.jobs.items);
}
