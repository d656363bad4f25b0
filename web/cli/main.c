/* The rouse command. */
#include "web/cli/commands.h"
#include "web/cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

int main(int argc, char **argv) {
    /* A file size limit is then an error to report, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    int status = commands_run(argc, argv);
    if (status != EXIT_ERROR && (fflush(stdout) != 0 || ferror(stdout)))
        return complain("cannot write to standard output: %s", strerror(errno));
    return status;
}
