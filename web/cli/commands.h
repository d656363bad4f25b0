/* The subcommands. Each returns the exit status. */
#ifndef ROUSE_WEB_CLI_COMMANDS_H
#define ROUSE_WEB_CLI_COMMANDS_H

#include "web/cli/options.h"

int commands_run(int argc, char **argv);

int command_ps(const options *given);
int command_serve(const options *given); /* attach and open */
int command_state(const options *given);
int command_doctor(const options *given);
int command_stacks(const options *given);
int command_save(const options *given);
int command_record(const options *given);
int command_export(const options *given);

#endif
