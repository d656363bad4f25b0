/* Keeping LTTng's destructors from running.
 *
 * At exit they take LTTng's locks, wait for its readers and close its descriptors by number. In a
 * forked child those locks and readers belong to threads that are gone, and the numbers may by then
 * be the child's own files, with output still buffered. In the parent, workers may still be
 * tracing. The daemon needs none of it, since it must cope with a killed process anyway.
 *
 * LTTng's tracepoint_disable_destructors() is heeded only by the destructors that its headers put
 * in this module. So the list of destructors is emptied in the ELF dynamic section, where the
 * loader reads its length at exit. */
#include "trace/lttng/provider.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *object, ElfW(Word) type) {
    for (unsigned i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

/* The loader has made the whole pages of the RELRO segment read-only. */
static void clear_word(const struct dl_phdr_info *object, ElfW(Xword) * word) {
    const ElfW(Phdr) *relro = find_segment(object, PT_GNU_RELRO);
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)word & -size;
    uintptr_t begin = relro ? object->dlpi_addr + relro->p_vaddr : 0;
    bool sealed = relro && page >= (begin & -size) && page < ((begin + relro->p_memsz) & -size);
    if (sealed && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    *word = 0;
    if (sealed)
        mprotect((void *)page, size, PROT_READ);
}

/* Objects come in the order of loading. An LTTng library that precedes this module is the
 * program's own business. */
static int cancel_in(struct dl_phdr_info *object, size_t size, void *arg) {
    (void)size;
    bool *reached = arg;
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC);
    if (!segment || !(segment->p_flags & PF_W))
        return 0;
    ElfW(Dyn) *entry = (ElfW(Dyn) *)(object->dlpi_addr + segment->p_vaddr);
    if (entry == _DYNAMIC)
        *reached = true;
    else if (!*reached || !strstr(object->dlpi_name, "/liblttng-ust"))
        return 0;
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FINI_ARRAYSZ)
            clear_word(object, &entry->d_un.d_val);
    return 0;
}

void provider_cancel_destructors(void) {
    bool reached = false;
    dl_iterate_phdr(cancel_in, &reached);
}
