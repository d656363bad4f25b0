/* What must hold whenever every thread is at rest. The includer defines LOST_WAKEUP. */

#define PARKED_COUNT ((parked_workers & 1) + (parked_workers >> 1 & 1) + (parked_workers >> 2 & 1))
#define MISCOUNTED (searching != 0 || sleeping != PARKED_COUNT)

active proctype check() {
    bit lost_wakeup, miscounted;
    atomic {
        at_work == 0 && (LOST_WAKEUP || MISCOUNTED) ->
        lost_wakeup = LOST_WAKEUP;
        miscounted = MISCOUNTED;
        assert(!lost_wakeup);
        assert(!miscounted)
    }
}
