/* Mapping the recorder's tables. All of them are reserved at once, so nothing ever moves, but what
 * is not in use yet is inaccessible: mlockall and core dumps then pay only for the rest. */
#include "trace/record/region.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRAIN 65536 /* a multiple of every page size */
#define PRIVATE_RING 16
#define SMALLEST_SCALE 8

rec_header *_Atomic region;
pthread_mutex_t region_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    int fd;
    struct stat identity;
    bool on_disk;
    size_t reserved[TABLES]; /* bytes */
} backing = {.fd = -1};

static size_t round_up(size_t size) {
    return (size + GRAIN - 1) & ~(size_t)(GRAIN - 1);
}

/* Each step of `scale` halves the tables from the pools on, and every second one halves the rings'
 * length too. */
static void plan(rec_header *header, unsigned scale, bool shared) {
    *header = (rec_header){.size = round_up(sizeof *header),
                           .ring_size = shared ? RECORD_MAX_RING >> scale / 2 : PRIVATE_RING};
    for (unsigned id = 0; id < TABLES; id++) {
        rec_table *table = &header->tables[id];
        table->offset = header->size;
        table->stride = record_stride(id, header->ring_size);
        table->capacity = record_capacity(id) >> (id >= TABLE_POOLS ? scale : 0);
        header->size += round_up((size_t)table->stride * table->capacity);
    }
}

static rlim_t limit_of(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* The program may have closed the descriptor, and opened a file of its own under that number. */
static bool descriptor_is_ours(void) {
    struct stat now;
    return backing.fd >= 0 && fstat(backing.fd, &now) == 0 &&
           now.st_dev == backing.identity.st_dev && now.st_ino == backing.identity.st_ino;
}

/* A store into a hole on a full disk would raise SIGBUS. */
static bool open_up(void *base, size_t offset, size_t size) {
    if (backing.on_disk && !descriptor_is_ours())
        return false;
    if (backing.on_disk && fallocate(backing.fd, 0, (off_t)offset, (off_t)size) != 0) {
        if (region) /* until then, a smaller plan may still fit */
            crash_file_complain(true);
        return false;
    }
    if (mprotect((char *)base + offset, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    madvise((char *)base + offset, size, MADV_DODUMP);
    return true;
}

bool region_reserve(rec_header *header, rec_table_id id, size_t count) {
    const rec_table *table = &header->tables[id];
    size_t have = backing.reserved[id], need = round_up(count * table->stride);
    if (count > table->capacity ||
        (need > have && !open_up(header, table->offset + have, need - have)))
        return false;
    if (need > have)
        backing.reserved[id] = need;
    return true;
}

static rec_header *map_planned(const rec_header *planned) {
    int fd = backing.fd;
    if (fd >= 0 && ftruncate(fd, (off_t)planned->size) != 0)
        return NULL;
    int flags = fd >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    rec_header *header = mmap(NULL, planned->size, PROT_NONE, flags, fd, 0);
    if (header == MAP_FAILED)
        return NULL;
    madvise(header, planned->size, MADV_DONTDUMP);
    madvise(header, planned->size, MADV_NOHUGEPAGE);
    /* The header and the notes, which are written all over, come first. */
    if (!open_up(header, 0, planned->tables[TABLE_NAMES].offset)) {
        munmap(header, planned->size);
        return NULL;
    }
    *header = *planned;
    for (unsigned id = TABLE_DELAYS; id < TABLE_NAMES; id++)
        header->tables[id].used = header->tables[id].capacity;
    return header;
}

/* Passing RLIMIT_FSIZE would raise SIGXFSZ, and a limited address space is the program's. */
static rec_header *map_largest(int fd, bool on_disk) {
    /* A program that started without its standard streams must not print into the recorder. */
    if (fd >= 0 && fd <= STDERR_FILENO) {
        int low = fd;
        fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    backing.fd = fd;
    backing.on_disk = on_disk && fd >= 0;
    if (fd >= 0)
        fstat(fd, &backing.identity);
    for (unsigned scale = 0; scale <= SMALLEST_SCALE; scale++) {
        rec_header planned;
        plan(&planned, scale, fd >= 0);
        bool too_long = fd >= 0 && planned.size > limit_of(RLIMIT_FSIZE);
        if (too_long || planned.size > limit_of(RLIMIT_AS) / 16) {
            errno = too_long ? EFBIG : ENOMEM;
            continue;
        }
        rec_header *header = map_planned(&planned);
        if (header)
            return header;
    }
    if (fd >= 0)
        close(fd);
    backing.fd = -1;
    return NULL;
}

static rec_header *map_shared(void) {
    int fd = crash_file_create();
    rec_header *header = fd >= 0 ? map_largest(fd, true) : NULL;
    if (header)
        return header;
    if (fd >= 0)
        crash_file_complain(false);
    crash_file_remove();
    fd = memfd_create(RECORD_MEMFD_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    header = fd >= 0 ? map_largest(fd, false) : NULL;
    /* From here on only this mapping can write. Before Linux 5.1 the first call fails. */
    if (header) {
        fcntl(backing.fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE);
        fcntl(backing.fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    }
    return header;
}

rec_header *region_create(bool shared) {
    static rec_header no_tables;
    rec_header *header = shared ? map_shared() : NULL;
    if (!header)
        header = map_largest(-1, false);
    return header ? header : memset(&no_tables, 0, sizeof no_tables);
}

void region_disown(void) {
    rec_header *header = region;
    if (descriptor_is_ours())
        close(backing.fd);
    backing.fd = -1;
    backing.on_disk = false;
    if (header && header->size) {
        const rec_header old = *header;
        if (mmap(header, old.size, PROT_NONE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == header) {
            for (unsigned id = 0; id < TABLES; id++)
                open_up(header, old.tables[id].offset, backing.reserved[id]);
            /* A child that was forked inside a job still emits into that worker's slot. */
            static trace_event discarded;
            rec_slot *slots = (rec_slot *)((char *)header + old.tables[TABLE_THREADS].offset);
            for (size_t i = 0; i < backing.reserved[TABLE_THREADS] / sizeof *slots; i++)
                slots[i].thread.ring = (uintptr_t)&discarded;
        }
    }
    memset(backing.reserved, 0, sizeof backing.reserved);
    pthread_mutex_init(&region_lock, NULL);
    region = NULL;
}
