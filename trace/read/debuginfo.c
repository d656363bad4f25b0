#include "trace/read/debuginfo.h"

#include <dwarf.h>
#include <stdlib.h>

#define MAX_SCOPE_DEPTH 32

static void add_range(code_ranges *ranges, uint64_t start, uint64_t end, uint64_t owner) {
    bool failed = false;
    code_range *range = start < end ? TABLE_ADD(*ranges, 1, &failed) : NULL;
    if (range)
        *range = (code_range){start, end, owner};
}

/* Global symbols come last in their table, so of several aliases a public name is found. */
static int by_start(const void *left, const void *right) {
    const code_range *a = left;
    const code_range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->owner > b->owner) - (a->owner < b->owner);
}

static void sort_ranges(code_ranges *ranges) {
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, by_start);
}

static const code_range *find_range(const code_ranges *ranges, uint64_t address) {
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}

static void index_functions(debuginfo *info) {
    int count = dwfl_module_getsymtab(info->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        if (dwfl_module_getsym_info(info->module, i, &symbol, &start, NULL, NULL, NULL) &&
            GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            add_range(&info->functions, start, start + symbol.st_size, (uint64_t)i);
    }
    sort_ranges(&info->functions);
}

static void index_units(debuginfo *info) {
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(info->module, &bias);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
        if (!unit.addr) /* of a version or type that libdw does not know */
            continue;
        Dwarf_Addr base;
        Dwarf_Addr start;
        Dwarf_Addr end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            if (start) /* the linker leaves what it discarded at 0 */
                add_range(&info->units, start + bias, end + bias, dwarf_dieoffset(&unit));
    }
    sort_ranges(&info->units);
}

/* The outermost inlined call under `scope` that covers the address. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_SCOPE_DEPTH
static bool find_inlined(Dwarf_Die *scope, Dwarf_Addr address, int depth, Dwarf_Die *call) {
    Dwarf_Die child;
    if (depth == MAX_SCOPE_DEPTH || dwarf_child(scope, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace && find_inlined(&child, address, depth + 1, call))
            return true;
        bool has_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                        tag == DW_TAG_inlined_subroutine;
        if (has_code && dwarf_haspc(&child, address) > 0) {
            *call = child;
            return tag == DW_TAG_inlined_subroutine ||
                   find_inlined(&child, address, depth + 1, call);
        }
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static void place_call(Dwarf_Die *unit, Dwarf_Die *call, code_place *place) {
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        place->file = dwarf_filesrc(files, file, NULL, NULL);
        place->line = (uint32_t)line;
    }
}

static void find_line(const debuginfo *info, uint64_t address, code_place *place) {
    const code_range *range = find_range(&info->units, address);
    Dwarf_Addr bias;
    Dwarf_Die unit;
    Dwarf_Die call;
    if (!range || !dwarf_offdie(dwfl_module_getdwarf(info->module, &bias), range->owner, &unit))
        return;
    if (find_inlined(&unit, address - bias, 0, &call)) {
        place_call(&unit, &call, place);
        return;
    }
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address - bias);
    int line;
    if (row && dwarf_lineno(row, &line) == 0 && line > 0) {
        place->file = dwarf_linesrc(row, NULL, NULL);
        place->line = (uint32_t)line;
    }
}

code_place debuginfo_find(debuginfo *info, uint64_t address) {
    if (!info->indexed) {
        info->indexed = true;
        index_functions(info);
        index_units(info);
    }
    code_place place = {0};
    const code_range *function = find_range(&info->functions, address);
    GElf_Sym symbol;
    GElf_Addr start;
    if (function)
        place.function = dwfl_module_getsym_info(info->module, (int)function->owner, &symbol,
                                                 &start, NULL, NULL, NULL);
    find_line(info, address, &place);
    return place;
}

void debuginfo_free(debuginfo *info) {
    free(info->functions.items);
    free(info->units.items);
}
