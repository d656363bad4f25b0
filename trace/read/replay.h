/* Playing a capture's events back in order of time, to rebuild what a recorder would have held.
 * Shared by the replay*.c files. Every field of an event may be garbage. */
#ifndef ROUSE_TRACE_READ_REPLAY_H
#define ROUSE_TRACE_READ_REPLAY_H

#include "trace/read/capture.h"
#include "trace/read/id_map.h"

typedef struct lane {
    cap_thread *thread;
    size_t next;          /* in `events`: the one being played, or else the next */
    size_t trusted_event; /* none is missing from here on */
    CAP_TABLE(cap_frame) frames;
    size_t deeper;          /* frames that did not fit */
    unsigned notifies_left; /* of the broadcast that it is sending */
    size_t unparking;       /* the share, plus 1, whose notify it has just found a sleeper for */
    size_t passed_share;    /* the share, plus 1, whose notify found this worker awake */
    cap_usage usage;        /* the latest that it reported */
    size_t delays[3];       /* its latest, plus 1, whose usage may be reported a moment later */
    int64_t late_until, stalled_until; /* the ends of its latest delays of those kinds */
} lane;

typedef struct replay {
    capture *cap;
    lane *lanes;
    int64_t trusted_from; /* the end of the latest gap that has begun */
    int64_t notable_ns;
    id_map workers, waiters; /* lanes: by pool and index, and by tid */
    id_map broadcasts;       /* those that are open */
    id_map tasks, mutexes;
} replay;

lane *replay_worker(const replay *play, uint64_t pool, uint64_t index);
void replay_remember(replay *play, id_map *map, uint64_t id, size_t index);
void histogram_add(cap_histogram *histogram, int64_t ns);

/* Each looks at the events that concern it. replay_frames comes last, so that the others see the
 * frames as they were before the event. */
void replay_broadcasts(replay *play, lane *own, const trace_event *event);
void replay_tasks(replay *play, lane *own, const trace_event *event);
void replay_frames(replay *play, lane *own, const trace_event *event);

/* Notes what the lane did from `from` up to the event being played, unless a gap is in the way. */
cap_delay *replay_delay(replay *play, lane *own, delay_kind kind, int64_t from, uint64_t object);
/* A task or timer has been ready since `from`, and is served only now. */
void replay_stall(replay *play, lane *own, int64_t from, bool is_timer);

#endif
