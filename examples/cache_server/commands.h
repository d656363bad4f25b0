#ifndef CACHE_COMMANDS_H
#define CACHE_COMMANDS_H

#include "protocol.h"

/* Each worker counts for itself, with no atomics. INFO gathers them by broadcast. */
typedef struct statistics {
    long long connections;
    long long commands;
    long long hits;
    long long misses;
    unsigned generation; /* of the worker's settings; filled in when gathered */
} statistics;

extern _Thread_local statistics worker_statistics;

/* Call it in a task; it may suspend. Returns false if the client has asked to quit. */
bool command_run(const request *asked, buffer *out);

#endif
