/* rouse: a work-stealing pool and an event-loop driver stack in one scheduler. */
#ifndef ROUSE_ROUSE_H
#define ROUSE_ROUSE_H

#include <rouse/base.h>
#include <rouse/blocking.h>
#include <rouse/broadcast.h>
#include <rouse/channel.h>
#include <rouse/group.h>
#include <rouse/io.h>
#include <rouse/job.h>
#include <rouse/loop.h>
#include <rouse/net.h>
#include <rouse/pool.h>
#include <rouse/process.h>
#include <rouse/scope.h>
#include <rouse/signal.h>
#include <rouse/sync.h>
#include <rouse/task.h>
#include <rouse/time.h>
#include <rouse/trace.h>

#endif
