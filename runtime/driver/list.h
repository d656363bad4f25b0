/* Circular lists whose links are embedded in their members. A list is a link that is no member. */
#ifndef ROUSE_DRIVER_LIST_H
#define ROUSE_DRIVER_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct list_link {
    struct list_link *next; /* NULL in a member that is in no list */
    struct list_link *prev;
} list_link;

static inline void list_init(list_link *list) {
    list->next = list->prev = list;
}

static inline bool list_is_empty(const list_link *list) {
    return list->next == list;
}

static inline void list_append(list_link *list, list_link *member) {
    member->next = list;
    member->prev = list->prev;
    list->prev->next = member;
    list->prev = member;
}

static inline void list_remove(list_link *member) {
    member->prev->next = member->next;
    member->next->prev = member->prev;
    member->next = NULL;
}

/* Removes and returns the first member, or returns NULL. */
static inline list_link *list_pop(list_link *list) {
    list_link *first = list->next;
    if (first == list)
        return NULL;
    list->next = first->next;
    list->next->prev = list;
    first->next = NULL;
    return first;
}

/* Moves every member of `from` to the end of `list`. */
static inline void list_splice(list_link *list, list_link *from) {
    if (list_is_empty(from))
        return;
    from->next->prev = list->prev;
    from->prev->next = list;
    list->prev->next = from->next;
    list->prev = from->prev;
    list_init(from);
}

#endif
