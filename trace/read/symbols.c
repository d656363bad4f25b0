#include "trace/read/symbols.h"

#include "trace/read/binary.h"
#include "trace/read/debuginfo.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MAX_MODULES 4096 /* libdw takes quadratic time to hear of them */
#define MAX_TEXT 1024
#define RECENT_BITS 10

typedef struct module {
    binary file;
    debuginfo info;
    void *image;
} module;

typedef struct answer {
    uint64_t address;
    uint64_t pass; /* the latest call that added it to a capture */
    code_place place;
} answer;

struct symbols {
    char *debug_dirs;
    Dwfl *session;
    module *modules;
    size_t module_count;
    void *answers; /* a tsearch tree */
    uint64_t pass;
};

static int find_elf(Dwfl_Module *handle, void **userdata, const char *name, Dwarf_Addr base,
                    char **file_name, Elf **elf) {
    (void)handle, (void)name, (void)base, (void)file_name;
    module *own = *userdata;
    *elf = binary_open(&own->file, &own->image);
    return -1;
}

/* libdw's own callbacks would ask debuginfod. Once the DWARF is loaded, a call is for its dwz
 * file, which libdw finds on disk by itself. */
static int find_debuginfo(Dwfl_Module *handle, void **userdata, const char *name, Dwarf_Addr base,
                          const char *file_name, const char *link, GElf_Word crc, char **found) {
    (void)name, (void)base, (void)file_name, (void)crc, (void)found;
    const module *own = *userdata;
    Dwarf_Addr bias;
    dwfl_module_info(handle, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
    return bias == (Dwarf_Addr)-1 ? binary_open_debug(&own->file, link) : -1;
}

static void forget(symbols *cache) {
    tdestroy(cache->answers, free);
    dwfl_end(cache->session);
    for (module *own = cache->modules; own && own < cache->modules + cache->module_count; own++) {
        debuginfo_free(&own->info);
        free(own->image);
        free((char *)own->file.path);
    }
    free(cache->modules);
    *cache = (symbols){.debug_dirs = cache->debug_dirs};
}

symbols *symbols_create(const char *debug_dirs) {
    elf_version(EV_CURRENT);
    symbols *cache = calloc(1, sizeof *cache);
    if (cache && (cache->debug_dirs = strdup(debug_dirs ? debug_dirs : "")))
        return cache;
    free(cache);
    return NULL;
}

void symbols_free(symbols *cache) {
    if (!cache)
        return;
    forget(cache);
    free(cache->debug_dirs);
    free(cache);
}

static bool knows_modules(const symbols *cache, const capture *cap) {
    if (!cache->session || cache->module_count != cap->modules.count)
        return false;
    for (size_t i = 0; i < cache->module_count; i++) {
        cap_module known = cache->modules[i].file.module;
        known.path = cap->modules.items[i].path;
        if (memcmp(&known, &cap->modules.items[i], sizeof known) != 0)
            return false;
    }
    return true;
}

static bool report_module(symbols *cache, const capture *cap, const cap_module *loaded) {
    module *own = &cache->modules[cache->module_count++];
    own->file = (binary){.module = *loaded,
                         .path = strdup(capture_text(cap, loaded->path)),
                         .debug_dirs = cache->debug_dirs};
    if (!own->file.path)
        return false;
    own->info.module =
        dwfl_report_module(cache->session, own->file.path, loaded->start, loaded->end);
    void **userdata;
    if (!dwfl_module_info(own->info.module, &userdata, NULL, NULL, NULL, NULL, NULL, NULL))
        return false;
    *userdata = own;
    return true;
}

static bool learn_modules(symbols *cache, const capture *cap) {
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = find_debuginfo};
    forget(cache);
    cache->modules = calloc(cap->modules.count + 1, sizeof *cache->modules);
    cache->session = dwfl_begin(&callbacks);
    bool whole = cache->modules && cache->session && cap->modules.count <= MAX_MODULES;
    for (size_t i = 0; whole && i < cap->modules.count; i++)
        whole = report_module(cache, cap, &cap->modules.items[i]);
    if (whole && dwfl_report_end(cache->session, NULL, NULL) == 0)
        return true;
    forget(cache);
    return false;
}

struct Dwfl *symbols_session(symbols *cache, const capture *cap) {
    if (!knows_modules(cache, cap) && !learn_modules(cache, cap))
        return NULL;
    const cap_process *process = &cap->process;
    bool alive = process->status == STATUS_RUNNING || process->status == STATUS_STOPPED;
    for (size_t i = 0; i < cache->module_count; i++)
        cache->modules[i].file.pid = alive ? (pid_t)process->pid : 0;
    return cache->session;
}

/* For answers and for symbols: both start with their address. */
static int by_address(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* NULL if two modules held the address in turn, since either name could be the wrong one. */
static module *module_at(const symbols *cache, uint64_t address) {
    module *found = NULL;
    for (module *own = cache->modules; own < cache->modules + cache->module_count; own++) {
        if (address < own->file.module.start || address >= own->file.module.end)
            continue;
        if (found)
            return NULL;
        found = own;
    }
    return found;
}

static answer *look_up(symbols *cache, uint64_t address) {
    answer **known = tfind(&(answer){.address = address}, &cache->answers, by_address);
    if (known)
        return *known;
    module *own = module_at(cache, address);
    answer *fresh = own ? malloc(sizeof *fresh) : NULL;
    if (!fresh)
        return NULL;
    *fresh = (answer){.address = address, .place = debuginfo_find(&own->info, address)};
    if (tsearch(fresh, &cache->answers, by_address))
        return fresh;
    free(fresh);
    return NULL;
}

/* Fills in what the symbol lacks. A compiler's suffix, as in "run.part.0", is no part of the name.
 */
static void complete(symbols *cache, capture *cap, cap_symbol *symbol) {
    const answer *found = symbol->function && symbol->file ? NULL : look_up(cache, symbol->address);
    if (!found)
        return;
    const code_place *place = &found->place;
    if (!symbol->function && place->function) {
        size_t length = strcspn(place->function, ".@");
        symbol->function =
            capture_add_text(cap, place->function, length < MAX_TEXT ? length : MAX_TEXT);
    }
    if (!symbol->file && place->file) {
        symbol->file = capture_add_text(cap, place->file, MAX_TEXT);
        symbol->line = place->line;
    }
}

typedef struct collector {
    symbols *cache;
    const capture *cap;
    CAP_TABLE(uint64_t) missing;
    bool out_of_memory;
    uint64_t recent[1 << RECENT_BITS]; /* millions of events repeat a few addresses */
} collector;

static void collect(void *arg, uint64_t address) {
    collector *self = arg;
    uint64_t *recent = &self->recent[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    if (*recent == address)
        return;
    *recent = address;
    answer *found = capture_symbol(self->cap, address) ? NULL : look_up(self->cache, address);
    if (!found || !found->place.function || found->pass == self->cache->pass)
        return;
    found->pass = self->cache->pass;
    uint64_t *slot = TABLE_ADD(self->missing, 1, &self->out_of_memory);
    if (slot)
        *slot = address;
}

void symbols_resolve(symbols *cache, capture *cap) {
    if (!cache || !symbols_session(cache, cap))
        return;
    cache->pass++;
    collector found = {.cache = cache, .cap = cap};
    capture_each_function(cap, collect, &found);
    cap_symbol *added = found.missing.count ? CAPTURE_ADD(cap, symbols, found.missing.count) : NULL;
    for (size_t i = 0; added && i < found.missing.count; i++)
        added[i].address = found.missing.items[i];
    if (added)
        qsort(cap->symbols.items, cap->symbols.count, sizeof *added, by_address);
    free(found.missing.items);
    CAP_EACH(symbol, cap->symbols)
        complete(cache, cap, symbol);
    CAP_EACH(frame, cap->stacks)
        complete(cache, cap, frame);
}
