/* One LTTng recording session, run through the `lttng` command so that any version of it serves.
 * Calls that fail have said why, and return EXIT_ERROR. */
#ifndef ROUSE_WEB_CLI_SESSION_H
#define ROUSE_WEB_CLI_SESSION_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Zeroed at first. */
typedef struct session {
    pid_t daemon;  /* if it was started for this session */
    char name[64]; /* empty until the session exists */
} session;

/* Finds the session daemon to which that process reports, or starts it. */
int session_connect(session *self, pid_t traced);
/* Whether the daemon has heard from the process yet. */
bool session_sees(pid_t pid);
/* `pids` is a list with commas, and `folder` an absolute path. */
int session_start(session *self, const char *pids, const char *folder, bool with_steps);
/* Returns once everything is on disk, and undoes whatever the calls above did. */
int session_end(session *self);

#endif
