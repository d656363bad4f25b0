/* watch_health PROGRAM DURATION: runs a healthy program, stops and continues it now and then, and
 * diagnoses it all the while. A lost wakeup or a deadlock is a failure. The threshold is far below
 * the default, so that every preempted waker is a suspect. */
#include "trace/diagnose/diagnose.h"
#include "trace/duration.h"
#include "trace/read/source.h"
#include "trace/record/ticks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define THRESHOLD_NS 500000
#define LEAST_ROUNDS 20

static struct {
    unsigned captures, sampled, stopped, false_alarms;
    uint64_t finished;
} seen;

static cap_status examine(source *patient) {
    capture *cap;
    diagnosis result;
    read_error error = {"out of memory"};
    const source_request request = {.parts = PARTS_DIAGNOSIS, .slow_ns = THRESHOLD_NS};
    if (source_capture(patient, &request, &cap, &error) != 0 ||
        diagnose(cap, &(diagnose_options){.threshold_ns = THRESHOLD_NS}, &result) != 0) {
        fprintf(stderr, "%s\n", error.text);
        exit(2);
    }
    CAP_EACH(found, result.findings) {
        seen.stopped += found->kind == FINDING_STOPPED;
        if (found->kind == FINDING_DEADLOCK || found->cause == CAUSE_LOST_WAKEUP) {
            seen.false_alarms++;
            printf("false alarm: %s\n", found->summary);
        }
    }
    seen.captures++;
    seen.sampled += cap->samples.count != 0;
    seen.finished = 0;
    CAP_EACH(thread, cap->threads)
        seen.finished += thread->finished;
    cap_status status = cap->process.status;
    diagnosis_free(&result);
    capture_free(cap);
    return status;
}

/* Its own process, so that stops also begin and end in the middle of a capture. */
static _Noreturn void keep_interrupting(pid_t patient) {
    for (unsigned seed = 1;;) {
        usleep((unsigned)rand_r(&seed) % 400000);
        kill(patient, SIGSTOP);
        usleep((unsigned)rand_r(&seed) % (rand_r(&seed) % 20 ? 60000 : 1500000));
        kill(patient, SIGCONT);
    }
}

static pid_t fork_tied(void) {
    pid_t child = fork();
    if (child < 0)
        exit(2);
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static void end(pid_t child) {
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv) {
    int64_t duration;
    if (argc != 3 || !duration_parse(argv[2], &duration)) {
        fputs("usage: watch_health PROGRAM DURATION\n", stderr);
        return 2;
    }
    pid_t pid = fork_tied();
    if (pid == 0)
        _exit(execl(argv[1], argv[1], NULL));
    source *patient;
    read_error error;
    for (int status; (status = source_open_pid(&patient, pid, &error)) != 0; usleep(1000))
        if (status == -ESRCH)
            return 2;
    pid_t interrupter = fork_tied();
    if (interrupter == 0)
        keep_interrupting(pid);
    bool alive = true;
    for (int64_t until = monotonic_ns() + duration;
         alive && (monotonic_ns() < until || seen.captures < LEAST_ROUNDS || !seen.stopped ||
                   !seen.sampled || seen.finished < 1000);
         usleep(2000))
        alive = examine(patient) != STATUS_EXITED;
    end(interrupter);
    end(pid);
    source_close(patient);
    printf("%u captures, %u with suspects sampled, %u while stopped; %llu jobs; %u false alarms\n",
           seen.captures, seen.sampled, seen.stopped, (unsigned long long)seen.finished,
           seen.false_alarms);
    if (!alive)
        puts("the program ended by itself");
    return !alive || seen.false_alarms;
}
