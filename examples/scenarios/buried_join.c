/* A job that waits for its join's other half takes up a long job, and cannot return from under it.
 */
#include "stage.h"

static sem_t stolen, buried;

static int resize_images(void *unused) {
    (void)unused;
    sem_post(&buried);
    arrive();
    sleep_through_hold();
    return 0;
}

static int render_header(void *unused) {
    (void)unused;
    arrive();
    await(&stolen);
    return 0;
}

static int render_body(void *unused) {
    must(rouse_spawn(stage.pool, resize_images, unused));
    sem_post(&stolen);
    await(&buried);
    start_countdown();
    return 0;
}

static int render_page(void *unused) {
    must(rouse_join(render_header, unused, render_body, unused));
    arrive();
    return 0;
}

static void play(void) {
    sem_init(&stolen, 0, 0);
    sem_init(&buried, 0, 0);
    start_on_culprit(as_job, render_page);
    release_workers(1);
    await_arrival();
    release_workers(stage.workers - 2);
    await_arrival();
}

const scenario buried_join = {.name = "buried-join",
                              .about = "a finished join lies under a long job",
                              .kind = "buried_join",
                              .cause = "blocked_job",
                              .function = "resize_images",
                              .play = play};
