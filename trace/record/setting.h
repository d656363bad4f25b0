/* The environment's switches, which all take the same words. */
#ifndef ROUSE_TRACE_RECORD_SETTING_H
#define ROUSE_TRACE_RECORD_SETTING_H

#include <stdbool.h>
#include <strings.h>

/* `setting` is NULL if the variable is not set. */
static inline bool setting_is_off(const char *setting) {
    return setting && (strcasecmp(setting, "0") == 0 || strcasecmp(setting, "off") == 0 ||
                       strcasecmp(setting, "false") == 0 || strcasecmp(setting, "no") == 0);
}

#endif
