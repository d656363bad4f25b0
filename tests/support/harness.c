#include "tests/support/harness.h"

#include "runtime/sched/pool.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void check_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: failed: %s (last error: %s)\n", file, line, condition,
            rouse_last_error());
    abort();
}

bool await_step(unsigned round, rouse_time *began) {
    if (round == 0)
        *began = monotonic_ns();
    if (round < 200)
        cpu_relax();
    else
        usleep(round < 250 ? 1 : 200);
    return monotonic_ns() - *began < ROUSE_SEC(60);
}

void assert_message(const char *words) {
    if (!strstr(rouse_last_error(), words))
        fail_msg("\"%s\" is not in \"%s\"", words, rouse_last_error());
}

rouse_pool *pool_with(rouse_pool_config config) {
    rouse_pool *pool;
    config.size = sizeof config;
    CHECK(rouse_pool_create(&pool, &config) == 0);
    return pool;
}

rouse_pool *pool_of(unsigned threads) {
    return POOL(.threads = threads);
}

bool worker_is_parked(const rouse_pool *pool, unsigned index) {
    const worker *target = &pool->workers[index];
    return target->is_blocked && target->driver.parker == PARKER_PARKED;
}

void await_all_parked(const rouse_pool *pool) {
    for (unsigned i = 0; i < pool->threads; i++)
        AWAIT(worker_is_parked(pool, i));
}

int do_nothing(UNUSED void *unused) {
    return 0;
}

int count_run(void *atomic_int_counter) {
    ++*(atomic_int *)atomic_int_counter;
    return 0;
}

int count_share(void *atomic_int_counter, UNUSED unsigned index, UNUSED unsigned threads) {
    return count_run(atomic_int_counter);
}

int wait_at_gate(void *closed_gate) {
    gate *closed = closed_gate;
    closed->index = rouse_worker_index();
    closed->arrived++;
    AWAIT(closed->open);
    return 0;
}

void hold_worker(rouse_pool *pool, gate *closed) {
    int before = closed->arrived;
    CHECK(rouse_spawn(pool, wait_at_gate, closed) == 0);
    AWAIT(closed->arrived > before);
}

enum {
    TRAP_OFF,
    TRAP_ARMED,
    TRAP_HOLDING,
    TRAP_RELEASED
};
static atomic_int trap_state;
static atomic_uint trapped_point, trapped_index;

static void spring_trap(rouse_point point, unsigned index) {
    int armed = TRAP_ARMED;
    if (trap_state != TRAP_ARMED || point != trapped_point || index != trapped_index ||
        !atomic_compare_exchange_strong(&trap_state, &armed, TRAP_HOLDING))
        return;
    AWAIT(trap_state == TRAP_RELEASED);
    trap_state = TRAP_OFF;
}

void trap_point(rouse_point point, unsigned index) {
    trapped_point = point;
    trapped_index = index;
    trap_state = TRAP_ARMED;
    rouse_fault_set_hook(spring_trap);
}

void await_trapped(void) {
    AWAIT(trap_state == TRAP_HOLDING);
}

void release_point(void) {
    trap_state = TRAP_RELEASED;
    AWAIT(trap_state == TRAP_OFF);
    rouse_fault_set_hook(NULL);
}

int run_in_child(int (*fn)(void), char *output, size_t size) {
    int ends[2], status;
    CHECK(pipe(ends) == 0);
    fflush(NULL);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        signal(SIGABRT, SIG_DFL);
        signal(SIGSEGV, SIG_DFL);
        if (output)
            dup2(ends[1], STDERR_FILENO);
        _exit(fn());
    }
    close(ends[1]);
    FILE *from_child = fdopen(ends[0], "r");
    if (output)
        output[fread(output, 1, size - 1, from_child)] = '\0';
    fclose(from_child);
    CHECK(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool refuse_syscall(int number) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
}
