/* Loading the provider module, and passing events to it. */
#include "trace/lttng/gate.h"

#include "trace/lttng/gate_provider.h"
#include "trace/record/setting.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static const int closed;

#define CLOSED(name, level, fields, text) &closed,
const volatile int *gate_flags[EVENT_KINDS] = {&closed, TRACE_EVENTS(CLOSED, , )};

const provider *_Atomic gate_provider;
provider_origin gate_origin;

#ifdef ROUSE_NO_LTTNG

void gate_load(void) {
}

#else

static void take_identity(void) {
    gate_origin = (provider_origin){(uint32_t)getpid(), (uint16_t)(monotonic_ns() >> 6)};
}

static void point_gates(const provider *module) {
    gate_provider = module;
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++)
        __atomic_store_n(&gate_flags[kind],
                         module && module->flags[kind] ? module->flags[kind] : &closed,
                         __ATOMIC_SEQ_CST);
}

/* The child shares its parent's buffers and descriptors, and has none of LTTng's threads. */
static void after_fork_in_child(void) {
    const provider *module = gate_provider;
    take_identity();
    if (module && !module->follows_fork)
        point_gates(NULL);
}

/* The file that holds this code: librouse, or a program that links it statically. Whoever runs a
 * set-id program can choose its folder with a hard link, so that folder is not trusted. */
static bool find_own_file(char path[PATH_MAX]) {
    Dl_info info;
    struct link_map *object;
    if (!dladdr1(&closed, &info, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    if (object->l_name[0])
        return realpath(object->l_name, path) != NULL;
    return !getauxval(AT_SECURE) && realpath("/proc/self/exe", path) != NULL;
}

static void *open_module(void) {
    const int mode = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    static const char beside[] = "/rouse/librouse-lttng.so";
    char path[PATH_MAX + sizeof beside];
    void *module = NULL;
    if (find_own_file(path)) {
        memcpy(strrchr(path, '/'), beside, sizeof beside);
        module = dlopen(path, mode);
    }
#ifdef ROUSE_PROVIDER_PATH
    if (!module)
        module = dlopen(ROUSE_PROVIDER_PATH, mode);
#endif
    return module;
}

static void load(void) {
    if (setting_is_off(getenv("ROUSE_LTTNG")))
        return;
    void *module = open_module();
    provider_open_fn *open = module ? (provider_open_fn *)dlsym(module, PROVIDER_ENTRY) : NULL;
    dlerror(); /* a failure here is not for the program's next dlerror to find */
    const provider *table = open ? open(PROVIDER_VERSION, EVENT_KINDS) : NULL;
    take_identity();
    if (table && pthread_atfork(NULL, NULL, after_fork_in_child) == 0)
        point_gates(table);
}

void gate_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    pthread_once(&once, load);
    errno = saved;
}

#endif

void gate_emit(const rec_thread *self, trace_kind kind, uint64_t a, uint64_t b, uint32_t c,
               uint32_t d_and_e) {
    const provider *module = gate_provider;
    if (!module)
        return;
    int saved = errno;
    trace_event event = {.a = a,
                         .b = b,
                         .c = c,
                         .d = (uint16_t)d_and_e,
                         .e = (uint8_t)(d_and_e >> 16),
                         .kind = (uint8_t)kind};
    /* A trigger may take a snapshot on this event, from buffers that have wrapped. */
    if (kind == EVENT_slow_broadcast)
        gate_hasten_names();
    module->emit(gate_origin, self, &event);
    errno = saved;
}
