/* Starting the recorder, its settings, and its header. */
#include "trace/record/emit.h"

#include "trace/duration.h"
#include "trace/record/region.h"
#include "trace/record/setting.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define DEFAULT_SLOW_NS 10000000
#define TINY_US 5
#define REFRESH_MS 100

recorder_limits recorder;

static _Atomic uint64_t next_refresh;

/* Half the threshold is notable, since a late start and a long run can add up to a slow share. */
static void apply_threshold(rec_header *header, int64_t slow_ns) {
    recorder.slow_ns = slow_ns;
    recorder.notable = (uint64_t)((double)slow_ns / 2e6 * (double)ticks.per_ms);
    RECORD_SET(header->slow_ns, slow_ns);
}

static int64_t configured_threshold(void) {
    const char *setting = secure_getenv("ROUSE_SLOW_THRESHOLD");
    int64_t slow_ns;
    if (!setting || !*setting)
        return DEFAULT_SLOW_NS;
    if (duration_parse(setting, &slow_ns) && slow_ns >= RECORD_LEAST_SLOW_NS &&
        slow_ns <= RECORD_MOST_SLOW_NS)
        return slow_ns;
    fprintf(stderr,
            "rouse: ROUSE_SLOW_THRESHOLD must be a duration from 100us to 1h, such as 50ms, not "
            "\"%s\". Using 10ms.\n",
            setting);
    return DEFAULT_SLOW_NS;
}

/* A reader that sees half of this finds the two clocks at odds, and uses the calibrated rate. */
static void set_anchor(rec_header *header) {
    ticks_pair now = ticks.counter ? ticks_read_pair() : (ticks_pair){0};
    int64_t ns = monotonic_ns();
    RECORD_SET(header->latest.ticks, ticks.counter ? now.ticks : (uint64_t)ns);
    RECORD_SET(header->latest.ns, ticks.counter ? now.ns : ns);
    RECORD_SET(header->wall_offset, wall_offset_ns());
}

void recorder_refresh(uint64_t now) {
    uint64_t due = next_refresh;
    if (now < due ||
        !atomic_compare_exchange_strong(&next_refresh, &due, now + REFRESH_MS * ticks.per_ms))
        return;
    set_anchor(region);
    modules_refresh();
}

static void before_fork(void) {
    pthread_mutex_lock(&modules_lock);
}

static void after_fork_in_parent(void) {
    pthread_mutex_unlock(&modules_lock);
}

static void after_fork_in_child(void) {
    int saved = errno;
    pthread_mutex_unlock(&modules_lock);
    region_disown();
    modules_reset();
    names_reset();
    objects_reset();
    slots_reset();
    errno = saved;
}

static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void create(void) {
    ticks_calibrate();
    rec_header *header = region_create(!setting_is_off(secure_getenv("ROUSE_RECORDER")));
    header->version = RECORD_VERSION;
    header->pid = (uint32_t)getpid();
    header->counter = ticks.counter;
    header->ticks_per_ms = ticks.per_ms;
    set_anchor(header);
    header->first = header->latest;
    name_copy(header->program, program_invocation_short_name);
    struct utsname system;
    if (uname(&system) == 0)
        name_copy(header->host, system.nodename);
    recorder.tiny = TINY_US * ticks.per_us;
    apply_threshold(header, recorder.slow_ns ? recorder.slow_ns : configured_threshold());
    uint64_t magic;
    memcpy(&magic, RECORD_MAGIC, sizeof magic);
    __atomic_store_n((uint64_t *)(void *)header, magic, __ATOMIC_SEQ_CST);
    region = header;
}

void recorder_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (region)
        return;
    int saved = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&region_lock);
    if (!region)
        create();
    pthread_mutex_unlock(&region_lock);
    modules_refresh();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
}

void recorder_set_threshold(int64_t slow_ns) {
    recorder_start();
    apply_threshold(region, slow_ns);
}
