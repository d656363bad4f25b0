/* Writing a file whole or not at all. */
#ifndef ROUSE_WEB_CLI_OUTPUT_H
#define ROUSE_WEB_CLI_OUTPUT_H

#include "trace/read/capture.h"

#include <stdio.h>

typedef int output_writer(const capture *cap, FILE *to); /* 0 or a negative errno */

/* An earlier file stays as it was unless all of the new one reached the disk. The new one is for
 * its owner only, since it shows the process's addresses. A device, a pipe or "-" is written in
 * place. Returns 0, or EXIT_ERROR once it has said why. */
int output_write(const char *path, output_writer *writer, const capture *cap);

#endif
