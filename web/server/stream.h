/* Server-sent events: `findings` and `state`, again and again. */
#ifndef ROUSE_WEB_SERVER_STREAM_H
#define ROUSE_WEB_SERVER_STREAM_H

#include "web/server/request.h"

void stream_reply(request *asked);

bool streams_are_open(clients *all);
/* Sends the present to each stream that has taken its last message; slow ones just miss some. A
 * fixed capture has no news, so they get a comment, which is how a hang-up is noticed. */
void streams_update(clients *all, observer *from);

#endif
