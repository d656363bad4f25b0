/* What a scenario has to work with: a pool, and ways to put trouble on one chosen worker. */
#ifndef ROUSE_SCENARIOS_STAGE_H
#define ROUSE_SCENARIOS_STAGE_H

#include <rouse/rouse.h>
#include <semaphore.h>

typedef struct scenario {
    const char *name, *about;
    const char *kind, *cause, *function; /* what `rouse doctor` should find */
    void (*play)(void);                  /* one round */
    bool lasts;                          /* the trouble never ends, so there is only one round */
} scenario;

/* clang-format off */
#define SCENARIOS(S)                                                                            \
    S(slow_broadcast) S(busy_job) S(local_backlog) S(earlier_broadcast) S(slow_handler)         \
    S(no_cpu) S(two_phases) S(lost_wakeup) S(lost_notify) S(lost_unpark) S(lost_task_wake)      \
    S(deadlock) S(pthread_deadlock) S(task_deadlock) S(stalled_worker) S(starved_pool)          \
    S(buried_join) S(stopped)
/* clang-format on */
#define DECLARE_SCENARIO(name) extern const scenario name;
SCENARIOS(DECLARE_SCENARIO)

extern struct stage {
    rouse_pool *pool;
    unsigned workers, culprit;
    rouse_time hold; /* how long the trouble lasts */
    rouse_time lead; /* how much of that is over when the broadcast comes */
} stage;

void stage_init(void);
void must(int status); /* exits with rouse's message unless it is 0 */
void await(sem_t *signal);

/* Occupies every worker but the culprit, and has that one call `launch` with `fn`. It returns when
 * the work has called `arrive`. Since nobody else is free, what `launch` spawns stays there. */
void start_on_culprit(void (*launch)(rouse_fn fn), rouse_fn fn);
void as_job(rouse_fn fn);
void as_task(rouse_fn fn);
void arrive(void);
void await_arrival(void);
void release_workers(unsigned count); /* lets go of occupied workers, and waits until they leave */

/* All three: a job or a task on the culprit, with the others free again. */
void run_on_culprit(void (*launch)(rouse_fn fn), rouse_fn fn);

/* The hold ends `hold - lead` after the countdown starts, however loaded the machine is. */
void start_countdown(void);
void sleep_through_hold(void);
bool hold_is_over(void);

/* A share that starts the countdown once every worker but the culprit has run it. */
int reload_config(void *unused, unsigned index, unsigned threads);
/* Lets `lead` pass, then broadcasts that share and waits. */
void broadcast_reload(void);

#endif
