/* The loaded objects and their build ids, so that addresses can be named after a crash. */
#include "trace/record/region.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

pthread_mutex_t modules_lock = PTHREAD_MUTEX_INITIALIZER;

static unsigned long long loads_seen;

static void find_build_id(rec_module *module, const ElfW(Phdr) * notes) {
    const char *at = (const char *)(module->bias + notes->p_vaddr), *end = at + notes->p_memsz;
    size_t pad = notes->p_align == 8 ? 7 : 3;
    while (end - at >= (ptrdiff_t)sizeof(ElfW(Nhdr))) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        size_t value = (sizeof *note + note->n_namesz + pad) & ~pad;
        if (value + note->n_descsz > (size_t)(end - at))
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= sizeof module->build_id) {
            module->build_id_size = note->n_descsz;
            memcpy(module->build_id, at + value, note->n_descsz);
        }
        at += (value + note->n_descsz + pad) & ~pad;
    }
}

static void describe(rec_module *module, const struct dl_phdr_info *object) {
    *module = (rec_module){.bias = object->dlpi_addr, .start = UINT64_MAX};
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uint64_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_NOTE)
            find_build_id(module, segment);
        if (segment->p_type == PT_LOAD) {
            module->start = start < module->start ? start : module->start;
            module->end = end > module->end ? end : module->end;
        }
    }
}

static void set_path(rec_module *module, const char *name) {
    char *resolved = name[0] == '/' ? NULL : realpath(name[0] ? name : "/proc/self/exe", NULL);
    const char *path = resolved ? resolved : name;
    memcpy(module->path, path, strnlen(path, sizeof module->path - 1));
    free(resolved);
}

static int add_module(struct dl_phdr_info *object, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    if (object->dlpi_adds == loads_seen)
        return 1;
    rec_module module;
    describe(&module, object);
    uint32_t used = region_used(TABLE_MODULES);
    for (uint32_t i = 0; i < used; i++) {
        rec_module *known = region_item(TABLE_MODULES, i);
        if (memcmp(known, &module, offsetof(rec_module, path)) == 0)
            return 0;
        if (known->start < module.end && module.start < known->end)
            __atomic_store_n(&known->end, 0, __ATOMIC_SEQ_CST);
    }
    if (region_reserve(region, TABLE_MODULES, used + 1)) {
        set_path(&module, object->dlpi_name);
        *(rec_module *)region_item(TABLE_MODULES, used) = module;
        region_publish(TABLE_MODULES, used + 1);
    }
    return 0;
}

void modules_refresh(void) {
    if (pthread_mutex_trylock(&modules_lock) != 0)
        return;
    unsigned long long loads = loads_seen;
    dl_iterate_phdr(add_module, &loads);
    loads_seen = loads;
    pthread_mutex_unlock(&modules_lock);
}

void modules_reset(void) {
    loads_seen = 0;
}
