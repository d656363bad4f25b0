#include "trace/record/ticks.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define CALIBRATION_NS 200000

ticks_scale ticks = {.per_ms = 1000000, .per_us = 1000};

static bool kernel_trusts_counter(void) {
#if defined(__x86_64__)
    static const char counter[] = "tsc\n";
#else
    static const char counter[] = "arch_sys_counter\n";
#endif
    char name[32] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool trusted = read(fd, name, sizeof name - 1) > 0 && strcmp(name, counter) == 0;
    close(fd);
    return trusted;
}

void ticks_calibrate(void) {
    static bool calibrated; /* a forked child keeps its parent's scale */
    if (calibrated)
        return;
    calibrated = true;
    if (!kernel_trusts_counter())
        return;
    ticks_pair first = ticks_read_pair(), last;
    do
        last = ticks_read_pair();
    while (last.ns - first.ns < CALIBRATION_NS);
    double per_ms = (double)(last.ticks - first.ticks) * 1e6 / (double)(last.ns - first.ns);
    /* A counter that cannot tell a tenth of a microsecond is no use for folding or spinning. */
    if (last.ticks > first.ticks && per_ms >= 1e4)
        ticks = (ticks_scale){true, (uint64_t)per_ms, (uint64_t)(per_ms / 1000)};
}
