/* The table of what a timeline's slices and marks stand for, each thing once. */
#ifndef ROUSE_WEB_SERVER_LABELS_H
#define ROUSE_WEB_SERVER_LABELS_H

#include "web/server/json.h"

#define LABELS_MAX 8192
#define NO_LABEL (-1)

typedef struct labels {
    const capture *cap;
    cJSON *list;
    size_t count;
    uint16_t slots[2 * LABELS_MAX]; /* a hash table of positions, plus one */
    trace_event known[LABELS_MAX];
} labels;

/* `what` is a slice's meaning or a mark's event. Returns its position in the list, adding it if it
 * is new, or NO_LABEL if the table is full. */
int label_of(labels *table, trace_event what);

#endif
