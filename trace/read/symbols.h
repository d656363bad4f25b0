/* Names, files and lines for a capture's addresses, through libdw.
 *
 * Only local files are read, never debuginfod, and a file whose build id is not the module's is
 * never used. What cannot be named stays an address, so nothing here fails. */
#ifndef ROUSE_TRACE_READ_SYMBOLS_H
#define ROUSE_TRACE_READ_SYMBOLS_H

#include "trace/read/capture.h"

/* Open files and earlier answers, for the captures of one process. One thread at a time may use it.
 * It holds a descriptor for each separate debug file, and keeps working after the process has
 * exited. */
typedef struct symbols symbols;

/* `debug_dirs` is NULL, or folders separated by colons that hold unstripped binaries or their debug
 * files, by name or as .build-id/xx/yyyy.debug. Returns NULL if there is no memory. */
symbols *symbols_create(const char *debug_dirs);
void symbols_free(symbols *cache); /* ignores NULL */

/* Adds a symbol for each function in the capture that has none yet, and names the frames of its
 * stacks. The binaries of a live process are found through /proc, so they may be in another mount
 * namespace or replaced on disk. `cache` may be NULL, which does nothing. */
void symbols_resolve(symbols *cache, capture *cap);

/* libdw's view of the capture's modules, for unwinding. It lasts until the next call with other
 * modules. NULL if there is no memory. */
struct Dwfl *symbols_session(symbols *cache, const capture *cap);

#endif
