/* A hash map from 64-bit ids to indices. A zeroed one is empty. */
#ifndef ROUSE_TRACE_READ_ID_MAP_H
#define ROUSE_TRACE_READ_ID_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ID_NOT_FOUND SIZE_MAX

typedef struct id_map {
    struct id_entry *entries;
    size_t count, room;
} id_map;

size_t id_map_get(const id_map *map, uint64_t id);
bool id_map_put(id_map *map, uint64_t id, size_t index); /* false if there is no memory */
void id_map_remove(id_map *map, uint64_t id);
void id_map_clear(id_map *map); /* frees its memory too */

#endif
