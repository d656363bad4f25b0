/* The files of web/ui, which the build compiles in (cmake/Embed.cmake). */
#ifndef ROUSE_WEB_SERVER_UI_FILES_H
#define ROUSE_WEB_SERVER_UI_FILES_H

#include <stddef.h>

typedef struct ui_file {
    const char *path; /* relative to web/ui, such as "index.html" */
    const char *data; /* followed by a NUL that size does not count */
    size_t size;
} ui_file;

/* Ends with an entry whose path is NULL. */
extern const ui_file ui_files[];

#endif
