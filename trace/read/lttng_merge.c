#include "trace/read/lttng_merge.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RECORDS_A_TURN 1024
#define PIPE_BYTES (1 << 20)
#define BUFFER_BYTES (1 << 16)

typedef struct feed {
    pid_t child;
    FILE *pipe;
    bool over;
    char buffer[BUFFER_BYTES];
} feed;

static unsigned count_decoders(void) {
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                   : WIRE_MAX_DECODERS;
    return cpus < WIRE_MAX_DECODERS ? (unsigned)cpus : WIRE_MAX_DECODERS;
}

/* Returns in the parent only. */
static int start_feed(feed *self, decode_fn *decode, const void *arg, unsigned share,
                      unsigned shares) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    self->child = fork();
    int status = self->child < 0 ? -errno : 0;
    bool is_child = self->child == 0;
    close(ends[!is_child]);
    self->pipe = fdopen(ends[is_child], is_child ? "w" : "r");
    if (self->pipe)
        setvbuf(self->pipe, self->buffer, _IOFBF, sizeof self->buffer);
    else
        close(ends[is_child]);
    if (!is_child)
        return self->pipe ? status : -ENOMEM;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0); /* an abort is no reason for a core file */
    if (self->pipe) {
        decode(arg, share, shares, self->pipe);
        fflush(self->pipe);
    }
    _exit(0);
}

static void stop_feed(feed *self) {
    if (self->child > 0) {
        kill(self->child, SIGKILL);
        waitpid(self->child, NULL, 0);
    }
    if (self->pipe)
        fclose(self->pipe);
}

static bool receive(feed *from, void *to, size_t size) {
    return fread_unlocked(to, size, 1, from->pipe) == 1;
}

static int take_turn(feed *from, unsigned share, trace_builder *builder, read_error *error) {
    wire_record record;
    wire_detail detail;
    for (unsigned i = 0; i < RECORDS_A_TURN && !from->over; i++) {
        if (!receive(from, &record, sizeof record) ||
            (record.type != WIRE_EVENT && !receive(from, &detail, sizeof detail)))
            return read_fail(error, -EBADMSG,
                             "the trace is damaged (libbabeltrace2 aborted on it)");
        if (record.type == WIRE_FAILURE)
            return read_fail(error, -EBADMSG, "%s", detail.text);
        builder_take(builder, share, &record, &detail);
        from->over = record.type == WIRE_END;
    }
    return 0;
}

/* In turns, and not by time, which would idle a decoder whenever its CPUs were idle. */
static int merge(feed *feeds, unsigned count, trace_builder *builder, read_error *error) {
    int status = 0;
    for (bool more = true; more && !builder->out_of_memory;) {
        more = false;
        for (unsigned i = 0; !status && i < count; i++) {
            status = take_turn(&feeds[i], i, builder, error);
            more |= !status && !feeds[i].over;
        }
    }
    return status;
}

int merge_decoders(decode_fn *decode, const void *arg, trace_builder *builder, read_error *error) {
    unsigned count = count_decoders();
    feed *feeds = calloc(count, sizeof *feeds);
    int status = feeds ? 0 : -ENOMEM;
    for (unsigned i = 0; !status && i < count; i++)
        status = start_feed(&feeds[i], decode, arg, i, count);
    if (status)
        read_fail(error, status, "cannot start reading the trace: %s", strerror(-status));
    else
        status = merge(feeds, count, builder, error);
    for (unsigned i = 0; feeds && i < count; i++)
        stop_feed(&feeds[i]);
    free(feeds);
    return status;
}
