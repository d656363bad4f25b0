/* rouse state */
#include "web/cli/commands.h"
#include "web/cli/subject.h"
#include "web/cli/terminal.h"
#include "web/server/report.h"

static int print_state(const options *given, subject *each, size_t index, size_t count) {
    (void)given, (void)index, (void)count;
    return print_json(state_json(each->cap));
}

int command_state(const options *given) {
    return subjects_visit(given, PARTS_STATE, print_state);
}
