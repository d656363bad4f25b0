/* From a SOURCE on the command line to the processes that it stands for. */
#ifndef ROUSE_WEB_CLI_SUBJECT_H
#define ROUSE_WEB_CLI_SUBJECT_H

#include "trace/read/source.h"
#include "trace/read/symbols.h"
#include "web/cli/options.h"

typedef struct subject {
    source *live; /* NULL unless it was named by its pid */
    capture *cap; /* with its symbols */
    symbols *names;
} subject;

typedef CAP_TABLE(subject) subject_list;

/* Captures at least `parts` of each process. Returns 0, or EXIT_ERROR once it has said why. The
 * caller frees the list either way. */
int subjects_open(const options *given, unsigned parts, subject_list *subjects);
void subjects_free(subject_list *subjects);

/* Opens the source, visits each process, and returns the highest status. */
int subjects_visit(const options *given, unsigned parts,
                   int (*visit)(const options *given, subject *each, size_t index, size_t count));

#endif
