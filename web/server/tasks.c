/* The `tasks` report: filtered, sorted and paged here, since there may be a million. */
#include "web/server/lists.h"
#include "web/server/query.h"

#include <stdlib.h>
#include <string.h>

typedef struct task_row {
    const cap_task *task;
    const char *text; /* rows are ordered by this, then by `number`, then by id */
    int64_t number;
} task_row;

static const char *symbol_of(const capture *cap, const cap_task *task) {
    const cap_symbol *symbol = capture_symbol(cap, task->function);
    return symbol ? capture_text(cap, symbol->function) : "";
}

static const char *wait_of(const cap_task *task) {
    return task->state == CAP_TASK_WAITING ? trace_wait_name(task->wait) : "";
}

static bool matches(const capture *cap, const task_query *query, const cap_task *task) {
    const cap_pool *pool = query->pool ? capture_pool(cap, task->pool) : NULL;
    if ((query->pool && (!pool || strcmp(pool->name, query->pool) != 0)) ||
        (query->state >= 0 && task->state != query->state))
        return false;
    int64_t id;
    return !query->search || text_contains(capture_name(cap, task->name), query->search) ||
           text_contains(symbol_of(cap, task), query->search) ||
           text_contains(wait_of(task), query->search) ||
           (query_integer(query->search, 1, INT64_MAX, &id) && (uint64_t)id == task->id);
}

static task_row make_row(const capture *cap, task_sort sort, const cap_task *task) {
    const char *name = capture_name(cap, task->name);
    switch (sort) {
    case SORT_NAME:
        return (task_row){task, name[0] ? name : symbol_of(cap, task), 0};
    case SORT_STATE:
        return (task_row){task, "", task->state};
    case SORT_WAIT:
        return (task_row){task, wait_of(task), 0};
    case SORT_AGE:
        return (task_row){task, "", -task->since};
    case SORT_WORKER:
        return (task_row){task, "", (int64_t)task->pool << 16 | task->worker};
    default:
        return (task_row){task, "", 0};
    }
}

static int compare_rows(const void *left, const void *right) {
    const task_row *a = left, *b = right;
    int order = a->text == b->text ? 0 : strcmp(a->text, b->text);
    if (order || a->number != b->number)
        return order ? order : a->number < b->number ? -1 : 1;
    return (a->task > b->task) - (a->task < b->task);
}

/* Who or what stands between a task and the end of its wait. */
static void add_wait(cJSON *parent, const capture *cap, const cap_task *task) {
    if (task->state != CAP_TASK_WAITING) {
        json_null(parent, "waits_for");
        return;
    }
    cJSON *json = json_object(parent, "waits_for");
    json_word(json, "kind", wait_of(task));
    json_hex(json, "object", task->object);
    json_instant(json, "deadline", cap, task->deadline);
    const cap_mutex *mutex = task->wait == WAIT_MUTEX ? capture_mutex(cap, task->object) : NULL;
    json_id(json, "holder_task", mutex ? mutex->task : 0);
    json_id(json, "holder_tid", mutex ? mutex->tid : 0);
}

static void add_task(cJSON *list, const capture *cap, const cap_task *task) {
    cJSON *json = json_object(list, NULL);
    json_uint(json, "id", task->id);
    json_name(json, "name", capture_name(cap, task->name));
    json_function(json, cap, task->function);
    json_pool(json, "pool", cap, task->pool);
    json_worker(json, "worker", task->worker);
    json_word(json, "state", cap_task_state_name(task->state));
    json_instant(json, "since", cap, task->since);
    add_wait(json, cap, task);
}

cJSON *tasks_json(const capture *cap, const task_query *query) {
    task_row *rows = malloc((cap->tasks.count + 1) * sizeof *rows);
    if (!rows)
        return NULL;
    size_t count = 0;
    CAP_EACH(task, cap->tasks)
        if (matches(cap, query, task))
            rows[count++] = make_row(cap, (task_sort)query->sort, task);
    if (query->sort != SORT_ID)
        qsort(rows, count, sizeof *rows, compare_rows);

    cJSON *json = json_begin();
    json_int(json, "now", cap->process.now - cap->process.started_at);
    json_uint(json, "total", cap->tasks.count);
    json_uint(json, "matching", count);
    json_uint(json, "offset", query->offset);
    cJSON *list = json_array(json, "tasks");
    for (size_t i = query->offset; i < count && i - query->offset < query->limit; i++)
        add_task(list, cap, rows[query->descending ? count - 1 - i : i].task);
    free(rows);
    return json_finish(json);
}
