/* Replies too large to hold in memory. A thread of their own writes them into a pipe, so they cost
 * the server no time and go only as fast as the client reads. */
#ifndef ROUSE_WEB_SERVER_DOWNLOAD_H
#define ROUSE_WEB_SERVER_DOWNLOAD_H

#include "web/server/request.h"

#include <stdio.h>

/* It runs on the download's thread, and must give up once the stream fails. It must not use fputc,
 * or a one-character constant that compiles to it: that byte rests in the stream, where the
 * program's fflush(NULL) would find it. */
typedef int (*download_writer)(const capture *cap, FILE *out);

void download_reply(request *asked, snapshot *of, download_writer writer, const char *type);

#endif
