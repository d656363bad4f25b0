/* Finding the traces under a folder, and running libbabeltrace2 over each. */
#include "trace/read/lttng.h"

#include <errno.h>

#ifdef ROUSE_NO_LTTNG

int lttng_read(const char *folder, uint32_t pid, capture_list *captures, read_error *error) {
    (void)folder, (void)pid, (void)captures;
    return read_fail(error, -ENOTSUP,
                     "this rouse cannot read LTTng traces; build it with -DROUSE_LTTNG=ON");
}

#else

#include "trace/read/lttng_decode.h"
#include "trace/read/lttng_merge.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Deep enough for HOST/SESSION/archives/CHUNK/ust/uid/UID/64-bit, and a little more. */
#define MAX_DEPTH 12
#define MAX_FOLDERS 20000
#define METADATA_MAGIC 0x75d11d57

typedef struct reader {
    const char *folder;
    const bt_plugin *ctf, *utils;
    const bt_component_class_source *source;
    const bt_component_class_filter *muxer;
    bt_value *traces; /* for each UUID, the folders that make up that trace */
    bt_value *paths;  /* those of the trace that is being read */
    uint64_t bytes;
    unsigned folders;
    uint32_t pid;
    capture_list *captures;
    read_error *error;
    int status;
} reader;

/* The first cause is the deepest, and the only one that says what is wrong with the file. */
static int library_failed(const reader *self, int code, const char *what) {
    const bt_error *failure = bt_current_thread_take_error();
    const char *cause = "no reason given";
    if (failure && bt_error_get_cause_count(failure))
        cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(failure, 0));
    read_fail(self->error, code, "%s (libbabeltrace2: %.300s)", what, cause);
    if (failure)
        bt_error_release(failure);
    return code;
}

static int no_memory(const reader *self) {
    bt_current_thread_clear_error();
    return read_fail(self->error, -ENOMEM, "there is not enough memory for the trace");
}

/* All the library's status types have the same value for a lack of memory. */
static int failed_with(const reader *self, int status) {
    if (status == BT_GRAPH_RUN_STATUS_MEMORY_ERROR)
        return no_memory(self);
    return library_failed(self, -EBADMSG,
                          "the trace is truncated, damaged or still being written, or it is CTF 2, "
                          "which needs Babeltrace 2.1");
}

static int load_plugins(reader *self) {
    if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &self->ctf) == 0)
        self->source = bt_plugin_borrow_source_component_class_by_name_const(self->ctf, "fs");
    if (self->source &&
        bt_plugin_find("utils", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &self->utils) == 0)
        self->muxer = bt_plugin_borrow_filter_component_class_by_name_const(self->utils, "muxer");
    if (!self->muxer)
        return library_failed(self, -ENOTSUP,
                              "Babeltrace's plugins are missing; install babeltrace2");
    self->traces = bt_value_map_create();
    return self->traces ? 0 : no_memory(self);
}

static int add_to_group(const reader *self, const char *group, const char *path) {
    bt_value *paths = bt_value_map_borrow_entry_value(self->traces, group);
    if ((!paths && bt_value_map_insert_empty_array_entry(self->traces, group, &paths) != 0) ||
        bt_value_array_append_string_element(paths, path) != 0)
        return no_memory(self);
    return 0;
}

static int ask_about(const reader *self, const char *path, const bt_value **answer) {
    bt_value *question = bt_value_map_create();
    bt_query_executor *query = NULL;
    if (question && bt_value_map_insert_string_entry(question, "type", "directory") == 0 &&
        bt_value_map_insert_string_entry(question, "input", path) == 0)
        query = bt_query_executor_create(
            bt_component_class_source_as_component_class_const(self->source),
            "babeltrace.support-info", question);
    int status = query ? bt_query_executor_query(query, answer)
                       : BT_QUERY_EXECUTOR_QUERY_STATUS_MEMORY_ERROR;
    bt_query_executor_put_ref(query);
    bt_value_put_ref(question);
    return status;
}

/* libbabeltrace2 2.0 loops for ever on metadata that ends inside a packet. */
static bool metadata_is_whole(const char *folder) {
    struct {
        uint32_t magic;
        uint8_t uuid[16];
        uint32_t checksum, content_bits, packet_bits;
    } packet = {0};
    char path[PATH_MAX];
    struct stat file;
    snprintf(path, sizeof path, "%s/metadata", folder);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true; /* the library says why */
    bool whole = fstat(fd, &file) == 0;
    for (off_t at = 0; whole && at < file.st_size; at += packet.packet_bits / 8) {
        whole = pread(fd, &packet, sizeof packet, at) == sizeof packet;
        if (at == 0 && packet.magic != METADATA_MAGIC)
            break; /* it is plain text */
        whole = whole && packet.content_bits > sizeof packet * 8 &&
                packet.content_bits <= packet.packet_bits && packet.content_bits % 8 == 0 &&
                at + packet.content_bits / 8 <= file.st_size;
    }
    close(fd);
    return whole;
}

static int add_trace(reader *self, const char *path, uint64_t bytes) {
    self->bytes += bytes;
    if (self->bytes > LTTNG_MAX_BYTES)
        return read_fail(self->error, -EFBIG,
                         "the trace is over the limit of %u GiB; open one chunk or snapshot of "
                         "it, or record for less time",
                         (unsigned)(LTTNG_MAX_BYTES >> 30));
    if (!metadata_is_whole(path))
        return read_fail(self->error, -EBADMSG, "%s/metadata is truncated or damaged", path);
    const bt_value *answer = NULL;
    int status = ask_about(self, path, &answer);
    if (status)
        return failed_with(self, status);
    const bt_value *group =
        bt_value_is_map(answer) ? bt_value_map_borrow_entry_value_const(answer, "group") : NULL;
    status = add_to_group(
        self, group && bt_value_is_string(group) ? bt_value_string_get(group) : path, path);
    bt_value_put_ref(answer);
    return status;
}

/* A session's kernel trace has no events of rouse's, and is often the bulk of it. */
static bool may_hold_traces(const char *name) {
    return name[0] != '.' && strcmp(name, "kernel") != 0 && strcmp(name, "index") != 0;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static int find_traces(reader *self, const char *path, int depth) {
    if (++self->folders > MAX_FOLDERS)
        return read_fail(self->error, -EFBIG, "it holds over %d folders; name the trace's own",
                         MAX_FOLDERS);
    DIR *list = opendir(path);
    if (!list)
        return read_fail(self->error, -errno, "cannot read %s: %s%s", path, strerror(errno),
                         errno == EACCES ? "; run as the user who recorded it, or as root" : "");
    bool is_trace = false;
    uint64_t bytes = 0;
    int status = 0;
    for (struct dirent *entry; !status && (entry = readdir(list));) {
        struct stat file;
        char *inner;
        if (fstatat(dirfd(list), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISREG(file.st_mode)) {
            bytes += (uint64_t)file.st_size;
            is_trace |= strcmp(entry->d_name, "metadata") == 0 && file.st_size > 0;
        } else if (S_ISDIR(file.st_mode) && may_hold_traces(entry->d_name) && depth < MAX_DEPTH) {
            if (asprintf(&inner, "%s/%s", path, entry->d_name) < 0) {
                status = no_memory(self);
                break;
            }
            status = find_traces(self, inner, depth + 1);
            free(inner);
        }
    }
    closedir(list);
    return !status && is_trace ? add_trace(self, path, bytes) : status;
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *upstream,
                                                                  void *decoder) {
    bt_message_array_const messages;
    uint64_t count;
    switch (bt_message_iterator_next(upstream, &messages, &count)) {
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
        for (uint64_t i = 0; i < count; i++) {
            decoder_take(decoder, messages[i]);
            bt_message_put_ref(messages[i]);
        }
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_AGAIN;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_MEMORY_ERROR:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_MEMORY_ERROR;
    default:
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
    }
}

/* Returns the library's status. The muxer opens a new input each time one is connected. */
static int run_graph(const reader *self, unsigned share, unsigned shares, trace_decoder *decoder) {
    const bt_component_source *source;
    const bt_component_filter *muxer;
    const bt_component_sink *sink;
    bt_value *params = bt_value_map_create();
    bt_graph *graph = params ? bt_graph_create(0) : NULL;
    if (!graph || bt_value_map_insert_entry(params, "inputs", self->paths) != 0)
        return BT_GRAPH_RUN_STATUS_MEMORY_ERROR;
    int status = bt_graph_add_source_component(graph, self->source, "trace", params,
                                               BT_LOGGING_LEVEL_NONE, &source);
    if (!status)
        status = bt_graph_add_filter_component(graph, self->muxer, "muxer", NULL,
                                               BT_LOGGING_LEVEL_NONE, &muxer);
    if (!status)
        status =
            bt_graph_add_simple_sink_component(graph, "rouse", NULL, consume, NULL, decoder, &sink);
    if (status)
        return status;
    uint64_t streams = bt_component_source_get_output_port_count(source);
    if (share >= streams)
        return 0;
    for (uint64_t i = share; !status && i < streams; i += shares)
        status = bt_graph_connect_ports(
            graph, bt_component_source_borrow_output_port_by_index_const(source, i),
            bt_component_filter_borrow_input_port_by_index_const(muxer, i / shares), NULL);
    if (!status)
        status = bt_graph_connect_ports(
            graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
            bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL);
    if (status)
        return status;
    do
        status = bt_graph_run(graph);
    while (status == BT_GRAPH_RUN_STATUS_AGAIN);
    return status;
}

/* In a child that exits next, so nothing is freed. */
static void decode_share(const void *arg, unsigned share, unsigned shares, FILE *to) {
    const reader *self = arg;
    trace_decoder *decoder = decoder_create(to);
    int status =
        decoder ? run_graph(self, share, shares, decoder) : BT_GRAPH_RUN_STATUS_MEMORY_ERROR;
    if (status)
        failed_with(self, status);
    else if (decoder_met_foreign_clock(decoder))
        read_fail(self->error, -ENOTSUP,
                  "the trace's clock does not count nanoseconds; record without "
                  "LTTNG_UST_CLOCK_PLUGIN");
    else if (!decoder_finish(decoder))
        no_memory(self);
    else
        return;
    wire_detail detail = {0};
    snprintf(detail.text, sizeof detail.text, "%s", self->error->text);
    wire_send(to, &(wire_record){.type = WIRE_FAILURE}, &detail);
}

static bt_value_map_foreach_entry_func_status read_trace(const char *group, bt_value *paths,
                                                         void *arg) {
    (void)group;
    reader *self = arg;
    trace_builder builder;
    builder_init(&builder, self->pid);
    self->paths = paths;
    self->status = merge_decoders(decode_share, self, &builder, self->error);
    if (!self->status)
        self->status = builder_finish(&builder, self->folder, self->captures, self->error);
    builder_free(&builder);
    return self->status ? BT_VALUE_MAP_FOREACH_ENTRY_FUNC_STATUS_INTERRUPT
                        : BT_VALUE_MAP_FOREACH_ENTRY_FUNC_STATUS_OK;
}

static int by_pid_then_time(const void *left, const void *right) {
    const cap_process *a = &(*(capture *const *)left)->process;
    const cap_process *b = &(*(capture *const *)right)->process;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return (a->started_at > b->started_at) - (a->started_at < b->started_at);
}

static int read_traces(reader *self) {
    capture_list *captures = self->captures;
    size_t before = captures->count;
    if (bt_value_map_get_size(self->traces) == 0)
        return read_fail(self->error, -ENODATA, "there is no LTTng trace in this folder");
    bt_value_map_foreach_entry(self->traces, read_trace, self);
    if (self->status)
        return self->status;
    if (captures->count == before && self->pid)
        return read_fail(self->error, -ENODATA, "the trace has no events of process %u", self->pid);
    if (captures->count == before)
        return read_fail(self->error, -ENODATA,
                         "the trace has no events of rouse's; enable 'rouse:*', and run `lttng "
                         "stop` before reading");
    qsort(captures->items + before, captures->count - before, sizeof(capture *), by_pid_then_time);
    return 0;
}

int lttng_read(const char *folder, uint32_t pid, capture_list *captures, read_error *error) {
    reader self = {.folder = folder, .pid = pid, .captures = captures, .error = error};
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    int status = load_plugins(&self);
    if (!status)
        status = find_traces(&self, folder, 0);
    if (!status)
        status = read_traces(&self);
    bt_value_put_ref(self.traces);
    bt_plugin_put_ref(self.utils);
    bt_plugin_put_ref(self.ctf);
    return status;
}

#endif
