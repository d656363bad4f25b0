/* What one module's symbol table and DWARF say about an address.
 *
 * libdw searches the whole symbol table for each address, and finds no lines in what clang emits,
 * for want of .debug_aranges. So both are indexed here, on first use. */
#ifndef ROUSE_TRACE_READ_DEBUGINFO_H
#define ROUSE_TRACE_READ_DEBUGINFO_H

#include "trace/read/capture.h"

#include <elfutils/libdwfl.h>

typedef struct code_range {
    uint64_t start, end;
    uint64_t owner; /* the index of a symbol, or the offset of a compilation unit */
} code_range;

typedef CAP_TABLE(code_range) code_ranges;

/* Zeroed, but for `module`. */
typedef struct debuginfo {
    Dwfl_Module *module;
    bool indexed;
    code_ranges functions, units;
} debuginfo;

/* The strings are the module's, and NULL where unknown. */
typedef struct code_place {
    const char *function, *file;
    uint32_t line;
} code_place;

/* The line is in the named function's own source: for inlined code, that of the call. */
code_place debuginfo_find(debuginfo *info, uint64_t address);
void debuginfo_free(debuginfo *info);

#endif
