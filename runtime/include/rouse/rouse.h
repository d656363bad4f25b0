/* rouse: a work-stealing pool and an event-loop driver stack in one scheduler. */
#ifndef ROUSE_ROUSE_H
#define ROUSE_ROUSE_H

#include <rouse/base.h>
#include <rouse/broadcast.h>
#include <rouse/job.h>
#include <rouse/loop.h>
#include <rouse/pool.h>
#include <rouse/scope.h>
#include <rouse/task.h>
#include <rouse/trace.h>

#endif
