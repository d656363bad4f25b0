#include "trace/read/id_map.h"

#include <stdlib.h>

struct id_entry {
    uint64_t id;
    size_t place; /* the index plus 1; 0 in an empty entry */
};

static size_t home_of(const id_map *map, uint64_t id) {
    return (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->room - 1);
}

static struct id_entry *probe(const id_map *map, uint64_t id) {
    size_t at = home_of(map, id);
    while (map->entries[at].place && map->entries[at].id != id)
        at = (at + 1) & (map->room - 1);
    return &map->entries[at];
}

size_t id_map_get(const id_map *map, uint64_t id) {
    return map->count ? probe(map, id)->place - 1 : ID_NOT_FOUND;
}

bool id_map_put(id_map *map, uint64_t id, size_t index) {
    if (map->count >= map->room / 2) {
        id_map larger = {.count = map->count, .room = map->room ? map->room * 2 : 64};
        if (!(larger.entries = calloc(larger.room, sizeof *larger.entries)))
            return false;
        for (size_t i = 0; i < map->room; i++)
            if (map->entries[i].place)
                *probe(&larger, map->entries[i].id) = map->entries[i];
        free(map->entries);
        *map = larger;
    }
    struct id_entry *entry = probe(map, id);
    map->count += !entry->place;
    *entry = (struct id_entry){id, index + 1};
    return true;
}

/* Later entries of the same run move up, so that no probe stops short at the hole. */
void id_map_remove(id_map *map, uint64_t id) {
    if (id_map_get(map, id) == ID_NOT_FOUND)
        return;
    size_t mask = map->room - 1, hole = (size_t)(probe(map, id) - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].place; at = (at + 1) & mask)
        if (((at - home_of(map, map->entries[at].id)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    map->entries[hole].place = 0;
    map->count--;
}

void id_map_clear(id_map *map) {
    free(map->entries);
    *map = (id_map){0};
}
