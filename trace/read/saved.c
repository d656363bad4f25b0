/* A saved capture is a header, the process, each table as it is in memory, and a checksum. Both
 * supported machines lay those structs out alike, and a test pins every field of format 1. */
#include "trace/read/saved.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "saved captures are little-endian");

#define COUNT_TABLE(type, table) TABLE_##table,
enum {
    CAPTURE_TABLES(COUNT_TABLE) TABLES
};

/* Tables are read in pieces, so that a false count costs no more memory than the file has bytes. */
#define PIECE_BYTES (1u << 20)

typedef struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t sections;
} file_header;

typedef struct section_header {
    uint64_t item_size, count;
} section_header;

typedef struct stream {
    FILE *file;
    uint64_t checksum;
    uint64_t bytes;
    int status;
} stream;

static const char zeroes[8];

/* Every block is padded to whole words, so how it is cut into pieces does not matter. */
static void add_to_checksum(stream *self, const void *data, size_t size) {
    uint64_t sum = self->checksum;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        if (size - at >= 8)
            memcpy(&word, (const char *)data + at, 8);
        else
            memcpy(&word, (const char *)data + at, size - at);
        sum = ((sum << 29 | sum >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    self->checksum = sum;
}

static void put(stream *self, const void *data, size_t size) {
    if (self->status || !size)
        return;
    add_to_checksum(self, data, size);
    if (fwrite(data, 1, size, self->file) != size ||
        fwrite(zeroes, 1, -size % 8, self->file) != -size % 8)
        self->status = errno ? -errno : -EIO;
}

static void put_section(stream *self, const void *items, size_t item_size, size_t count) {
    put(self, &(section_header){item_size, count}, sizeof(section_header));
    put(self, items, item_size * count);
}

int saved_write(const capture *cap, FILE *to) {
    stream self = {.file = to};
    file_header header = {.version = SAVED_VERSION, .sections = 1 + TABLES};
    memcpy(header.magic, SAVED_MAGIC, sizeof header.magic);
    put(&self, &header, sizeof header);
    put_section(&self, &cap->process, sizeof cap->process, 1);
#define PUT_TABLE(type, table) put_section(&self, cap->table.items, sizeof(type), cap->table.count);
    CAPTURE_TABLES(PUT_TABLE)
    uint64_t checksum = self.checksum;
    put(&self, &checksum, sizeof checksum);
    if (!self.status && fflush(to) != 0)
        return -errno;
    return self.status;
}

static int damaged(read_error *error, const char *what) {
    return read_fail(error, -EBADMSG, "the capture is damaged: %s; copy or save it again", what);
}

static int get(stream *self, void *data, size_t size, read_error *error) {
    char padding[8] = {0};
    size_t got = fread(data, 1, size, self->file);
    got += fread(padding, 1, -size % 8, self->file);
    self->bytes += got;
    if (ferror(self->file))
        return read_fail(error, -EIO, "cannot read the capture: %s", strerror(errno));
    if (got != size + -size % 8)
        return read_fail(error, -EBADMSG,
                         "the capture is truncated after %llu bytes; copy or save it again",
                         (unsigned long long)self->bytes);
    add_to_checksum(self, data, size);
    return memcmp(padding, zeroes, sizeof zeroes) ? damaged(error, "its padding is not zero") : 0;
}

static int get_section_header(stream *self, size_t item_size, uint64_t *count, read_error *error) {
    section_header header;
    int status = get(self, &header, sizeof header, error);
    if (status)
        return status;
    if (header.item_size != item_size)
        return damaged(error, "a table has items of the wrong size");
    if (self->bytes > SAVED_MAX_BYTES || header.count > (SAVED_MAX_BYTES - self->bytes) / item_size)
        return read_fail(error, -EFBIG, "the capture is damaged, or over the limit of %u GiB",
                         (unsigned)(SAVED_MAX_BYTES >> 30));
    *count = header.count;
    return 0;
}

static int get_table(stream *self, void *table, size_t item_size, read_error *error) {
    const uint64_t piece = PIECE_BYTES / item_size / 8 * 8;
    uint64_t left = 0;
    int status = get_section_header(self, item_size, &left, error);
    while (!status && left) {
        size_t count = left < piece ? left : piece;
        bool failed = false;
        void *items = table_grow(table, item_size, count, &failed);
        if (!items)
            return read_fail(error, -ENOMEM, "there is not enough memory for the capture");
        status = get(self, items, count * item_size, error);
        left -= count;
    }
    return status;
}

static int get_header(stream *self, read_error *error) {
    file_header header = {0};
    int status = get(self, &header, sizeof header, error);
    size_t seen = self->bytes < sizeof header.magic ? self->bytes : sizeof header.magic;
    if (memcmp(header.magic, SAVED_MAGIC, seen) != 0)
        return read_fail(error, -EBADMSG, "this is not a capture that `rouse save` wrote");
    if (status)
        return status;
    if (header.version > SAVED_VERSION)
        return read_fail(error, -EPROTONOSUPPORT,
                         "the capture has a newer format (%u) than this rouse reads (%u); upgrade "
                         "rouse to open it",
                         header.version, SAVED_VERSION);
    if (header.version != SAVED_VERSION || header.sections != 1 + TABLES)
        return damaged(error, "its header is wrong");
    return 0;
}

static int get_process(stream *self, cap_process *process, read_error *error) {
    uint64_t count = 0;
    int status = get_section_header(self, sizeof *process, &count, error);
    if (status)
        return status;
    if (count != 1)
        return damaged(error, "it does not hold one process");
    return get(self, process, sizeof *process, error);
}

static int get_end(stream *self, read_error *error) {
    uint64_t expected = self->checksum;
    uint64_t stated;
    int status = get(self, &stated, sizeof stated, error);
    if (status)
        return status;
    if (stated != expected)
        return damaged(error, "its checksum is wrong");
    return getc(self->file) == EOF ? 0 : damaged(error, "there are bytes after its end");
}

static int get_capture(stream *self, capture *cap, read_error *error) {
#define TABLE_PLACE(type, table) {&cap->table, sizeof(type)},
    const struct {
        void *table;
        size_t item_size;
    } tables[] = {CAPTURE_TABLES(TABLE_PLACE)};
    int status = get_header(self, error);
    if (!status)
        status = get_process(self, &cap->process, error);
    for (size_t i = 0; !status && i < TABLES; i++)
        status = get_table(self, tables[i].table, tables[i].item_size, error);
    if (!status)
        status = get_end(self, error);
    return status ? status : capture_validate(cap, error);
}

int saved_read(FILE *from, capture **taken, read_error *error) {
    capture *cap = calloc(1, sizeof *cap);
    if (!cap)
        return read_fail(error, -ENOMEM, "there is not enough memory for the capture");
    int status = get_capture(&(stream){.file = from}, cap, error);
    if (status) {
        capture_free(cap);
        return status;
    }
    *taken = cap;
    return 0;
}
