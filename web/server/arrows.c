/* Links each push, notify and wake to what it caused on another thread. Where the effect is not in
 * the capture, there is no arrow. */
#include "web/server/lanes.h"

#include <stdlib.h>

#define SKEW_NS 1000   /* CPUs' clocks differ by a little, so an effect may seem to come first */
#define LOOK_AHEAD 128 /* resumes that may stand between a cause and its effect */

/* Where the last searches in one lane ended. */
typedef struct hints {
    const lane *owner; /* the lane whose causes they served */
    size_t stretch, wake, resume;
} hints;

typedef struct linker {
    lanes *all;
    lane *from;
    hints *hints;
    lane **by_tid;
} linker;

static hints *hints_for(linker *self, const lane *target) {
    hints *found = &self->hints[target - self->all->items];
    if (found->owner != self->from)
        *found = (hints){.owner = self->from};
    return found;
}

static int compare_place(const void *key, const void *item) {
    const trace_event *event = key;
    const cap_thread *thread = ((const lane *)item)->thread;
    if (!thread->pool || event->c != thread->pool)
        return !thread->pool || event->c < thread->pool ? -1 : 1;
    return (event->d > thread->worker) - (event->d < thread->worker);
}

/* Every event that names a worker has its pool in slot c and its index in slot d. */
static const lane *target_of(const linker *self, const trace_event *event) {
    return bsearch(event, self->all->items, self->all->count, sizeof(lane), compare_place);
}

static void add(linker *self, arrow_kind kind, int64_t from, const lane *target, int64_t to) {
    arrow *added = TABLE_ADD(self->from->arrows, 1, &self->all->out_of_memory);
    if (!added)
        return;
    *added = (arrow){from, to > from ? to : from, (uint32_t)(target - self->all->items), kind};
    if (to - from > self->from->longest_arrow)
        self->from->longest_arrow = to - from;
}

static bool has_gap(const lane *of, int64_t from, int64_t to) {
    size_t next = lane_seek(of->gaps, 0, from);
    return next < of->gaps.count && of->gaps.items[next].from < to;
}

/* The states cannot say when a sleep ended, since the next one may begin at the same instant. */
static void link_wake(linker *self, int64_t time, const lane *target) {
    hints *hint = hints_for(self, target);
    hint->stretch = lane_seek(target->stretches, hint->stretch, time);
    hint->wake = lane_seek(target->wakes, hint->wake, time - 1);
    lane_state state =
        hint->stretch ? target->stretches.items[hint->stretch - 1].state : LANE_UNKNOWN;
    bool woke = hint->wake < target->wakes.count;
    int64_t until = woke ? target->wakes.items[hint->wake].time : self->all->end;
    if (state == LANE_SLEEPY || state == LANE_BLOCKED) {
        if (!has_gap(target, time, until))
            add(self, woke ? ARROW_WAKE : ARROW_UNANSWERED, time, target, until);
    } else if (state != LANE_UNKNOWN) {
        add(self, ARROW_WAKE, time, target, time); /* it was up before the notify read the clock */
    }
}

static bool is_effect(arrow_kind kind, uint64_t id, const trace_event *event) {
    if (kind == ARROW_LATCH)
        return event->kind == EVENT_wait_end && event->a == id;
    return event->kind == EVENT_job_begin && event->b == id &&
           event->e == (kind == ARROW_PUSH ? JOB_SHARE : JOB_TASK);
}

static bool link_resume(linker *self, arrow_kind kind, const moment *cause, const lane *target) {
    if (!target || target == self->from)
        return false;
    hints *hint = hints_for(self, target);
    hint->resume = lane_seek(target->resumes, hint->resume, cause->time - SKEW_NS);
    for (size_t i = hint->resume; i < target->resumes.count && i < hint->resume + LOOK_AHEAD; i++) {
        const moment *effect = &target->resumes.items[i];
        /* Only a broadcast's id is used once: for the others, an earlier match is an older wait. */
        if (kind != ARROW_PUSH && effect->time < cause->time)
            continue;
        /* The step may be in this fold, and then a later one is not its effect. */
        if (kind == ARROW_TASK && effect->event->kind == EVENT_jobs)
            return false;
        if (is_effect(kind, cause->event->a, effect->event)) {
            if (kind == ARROW_PUSH || !has_gap(target, cause->time, effect->time))
                add(self, kind, cause->time, target, effect->time);
            return true;
        }
    }
    return false;
}

static int compare_tids(const void *left, const void *right) {
    uint32_t a = (*(lane *const *)left)->thread->tid, b = (*(lane *const *)right)->thread->tid;
    return (a > b) - (a < b);
}

/* A tid may have several lanes: it can be reused, and one thread can be both caller and worker. */
static void link_latch(linker *self, const moment *cause) {
    size_t low = 0, high = self->all->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->by_tid[middle]->thread->tid < cause->event->c)
            low = middle + 1;
        else
            high = middle;
    }
    while (low < self->all->count && self->by_tid[low]->thread->tid == cause->event->c &&
           !link_resume(self, ARROW_LATCH, cause, self->by_tid[low]))
        low++;
}

static void link_cause(linker *self, const moment *cause) {
    const trace_event *event = cause->event;
    const lane *target = event->kind == EVENT_latch_set ? NULL : target_of(self, event);
    if (event->kind == EVENT_latch_set)
        link_latch(self, cause);
    else if (event->kind != EVENT_notify_worker_latch_is_set)
        link_resume(self, event->kind == EVENT_task_wake ? ARROW_TASK : ARROW_PUSH, cause, target);
    else if (target && target != self->from && event->e)
        link_wake(self, cause->time, target);
    else if (target && target != self->from)
        add(self, ARROW_NOOP, cause->time, target, cause->time);
}

void lanes_link(lanes *all) {
    linker self = {.all = all,
                   .hints = calloc(all->count + 1, sizeof(hints)),
                   .by_tid = calloc(all->count + 1, sizeof(lane *))};
    all->out_of_memory |= !self.hints || !self.by_tid;
    lane *end = all->items + all->count;
    if (self.hints && self.by_tid) {
        for (size_t i = 0; i < all->count; i++)
            self.by_tid[i] = &all->items[i];
        qsort(self.by_tid, all->count, sizeof(lane *), compare_tids);
        for (self.from = all->items; self.from < end; self.from++)
            CAP_EACH(cause, self.from->causes)
                link_cause(&self, cause);
    }
    for (lane *each = all->items; each < end; each++) {
        free(each->causes.items);
        free(each->resumes.items);
        free(each->wakes.items);
        each->causes = each->wakes = each->resumes = (moment_list){0};
    }
    free(self.hints);
    free(self.by_tid);
}
