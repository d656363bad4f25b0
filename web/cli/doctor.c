/* rouse doctor */
#include "trace/read/stacks.h"
#include "web/cli/commands.h"
#include "web/cli/subject.h"
#include "web/cli/terminal.h"
#include "web/server/report.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>

#define NS_PER_SECOND 1000000000
#define MAX_STACKS 16

/* A time of day means its latest occurrence before the capture was taken. */
static int64_t since_of(const options *given, const cap_process *process) {
    if (!(given->given & OPTION_SINCE))
        return 0;
    if (given->since_ns)
        return process->now - given->since_ns;
    time_t now = (process->now + process->wall_offset) / NS_PER_SECOND;
    time_t then = now + 1;
    for (int days_ago = 0; then > now && days_ago < 2; days_ago++) {
        struct tm day;
        localtime_r(&now, &day);
        then = mktime(&(struct tm){.tm_year = day.tm_year,
                                   .tm_mon = day.tm_mon,
                                   .tm_mday = day.tm_mday - days_ago,
                                   .tm_hour = given->since_seconds / 3600,
                                   .tm_min = given->since_seconds / 60 % 60,
                                   .tm_sec = given->since_seconds % 60,
                                   .tm_isdst = -1});
    }
    return (int64_t)then * NS_PER_SECOND - process->wall_offset;
}

static bool has_stack(const capture *cap, uint32_t tid) {
    CAP_EACH(frame, cap->stacks)
        if (frame->tid == tid)
            return true;
    return false;
}

/* Leaves the reason in `refusal` if the kernel allows none. */
static void take_stacks(subject *patient, const diagnosis *found, read_error *refusal) {
    capture *cap = patient->cap;
    unsigned taken = 0;
    CAP_EACH(each, found->findings) {
        const cap_thread *thread = each->open && each->tid ? capture_thread(cap, each->tid) : NULL;
        read_error error;
        if (!thread || has_stack(cap, each->tid) || taken++ >= MAX_STACKS)
            continue;
        if (stacks_take(patient->names, cap, thread, &error) == -EPERM) {
            *refusal = error;
            break;
        }
    }
    if (taken)
        symbols_resolve(patient->names, cap);
}

static void say_finding(const capture *cap, const finding *found) {
    char repeats[32] = "";
    if (found->count > 1)
        snprintf(repeats, sizeof repeats, ", %" PRIu64 " times", found->count);
    putchar('\n');
    say(found->open ? STYLE_OPEN : STYLE_PAST, 0, "%s (%s), %s%s", finding_kind_name(found->kind),
        finding_cause_name(found->cause), found->open ? "still open" : "over", repeats);
    say(STYLE_PLAIN, 2, "%s", found->summary);
    CAP_EACH(sentence, found->evidence)
        say(STYLE_PLAIN, 2, "- %s", *sentence);
    if (found->chain.count &&
        (found->cause == CAUSE_LOST_WAKEUP || found->kind == FINDING_DEADLOCK)) {
        say(STYLE_BOLD, 2, "How it came about:");
        CAP_EACH(step, found->chain)
            say(step->culprit ? STYLE_BOLD : STYLE_PLAIN, 4, "%td. %s",
                step - found->chain.items + 1, step->text);
    }
    if (found->open && has_stack(cap, found->tid)) {
        say(STYLE_BOLD, 2, "Stack of thread %u:", found->tid);
        say_stack(cap, found->tid, 4);
    }
    if (found->advice && *found->advice)
        say(STYLE_GOOD, 2, "Try: %s", found->advice);
}

static void say_diagnosis(const options *given, const subject *patient, const diagnosis *found) {
    char threshold[DURATION_SIZE];
    size_t count = found->findings.count + found->left_out;
    size_t open = 0;
    CAP_EACH(each, found->findings)
        open += each->open;
    say_process(patient->cap, patient->live);
    duration_text(found->threshold_ns, threshold);
    if (count)
        say(STYLE_PLAIN, 0, "%zu finding%s, %zu still open (threshold %s).", count, plural(count),
            open, threshold);
    else
        say(STYLE_GOOD, 0, "No %sfindings%s (threshold %s).",
            given->given & OPTION_OPEN ? "open " : "",
            given->given & OPTION_SINCE ? " in that time" : "", threshold);
    CAP_EACH(each, found->findings)
        say_finding(patient->cap, each);
    if (found->left_out)
        say(STYLE_DIM, 0,
            "%" PRIu64 " lesser findings are left out; raise --threshold to see fewer.",
            found->left_out);
    if (count && found->remarks.count)
        putchar('\n');
    CAP_EACH(remark, found->remarks)
        say(STYLE_PLAIN, 0, "%s", *remark);
}

static int examine(const options *given, subject *patient, size_t index, size_t count) {
    (void)count;
    diagnose_options wanted = {.threshold_ns = given->threshold_ns,
                               .since = since_of(given, &patient->cap->process),
                               .open_only = given->given & OPTION_OPEN};
    diagnosis found = {0};
    read_error refusal = {""};
    int status = diagnose(patient->cap, &wanted, &found) ? complain("out of memory") : 0;
    if (!status && patient->live)
        take_stacks(patient, &found, &refusal);
    if (!status && given->given & OPTION_JSON) {
        status = print_json(findings_json(patient->cap, &found));
    } else if (!status) {
        if (index)
            putchar('\n');
        say_diagnosis(given, patient, &found);
    }
    if (refusal.text[0])
        note("no stacks: %s", refusal.text);
    if (!status && found.findings.count)
        status = EXIT_FINDINGS;
    diagnosis_free(&found);
    return status;
}

int command_doctor(const options *given) {
    return subjects_visit(given, given->threshold_ns ? PARTS_ALL : PARTS_DIAGNOSIS, examine);
}
