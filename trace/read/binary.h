/* Finding the ELF files of a capture's modules. Every path may come from an untrusted capture, so
 * only regular files are opened, and only those that are provably the module are returned. */
#ifndef ROUSE_TRACE_READ_BINARY_H
#define ROUSE_TRACE_READ_BINARY_H

#include "trace/read/capture.h"

#include <libelf.h>
#include <sys/types.h>

typedef struct binary {
    cap_module module;
    const char *path;       /* as the process knew it */
    const char *debug_dirs; /* separated by colons */
    pid_t pid;              /* 0 unless the process may be alive */
} binary;

/* The binary itself, what the process has loaded of it, or else its debug file; NULL if there is
 * none. The handle holds no descriptor. The caller frees *image, if set, after the handle. */
Elf *binary_open(const binary *wanted, void **image);

/* A descriptor of its separate debug file, or -1. `link` is its .gnu_debuglink, or NULL. */
int binary_open_debug(const binary *wanted, const char *link);

#endif
