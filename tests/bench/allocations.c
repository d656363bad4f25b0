/* Preloaded to count a process's requests for memory, which it passes on to glibc. */
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#pragma GCC visibility push(default)

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *memory, size_t size) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static _Atomic uint64_t requests;

uint64_t bench_allocations(void) {
    return requests;
}

void *malloc(size_t size) {
    requests++;
    return glibc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    requests++;
    return glibc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    requests++;
    return glibc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    requests++;
    return glibc_memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = aligned_alloc(alignment, size);
    return *memory ? 0 : ENOMEM;
}

long mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    requests++;
    return syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}
