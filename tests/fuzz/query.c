/* Paths and query parameters, sent to a real server on a Unix socket of its own. */
#include "tests/fuzz/fuzz.h"
#include "trace/read/saved.h"
#include "web/server/server.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MAX_INPUT 1024
#define LINE_SIZE 256

static rouse_web *web;

static void stop(void) {
    rouse_web_stop(web);
}

/* run.sh starts each target in a private folder that holds the seeds. */
static void start(void) {
    FILE *file = fopen("saved/live", "re");
    read_error error;
    server_input input = {0};
    REQUIRE(file && saved_read(file, &input.fixed, &error) == 0);
    fclose(file);
    rouse_web_config config = ROUSE_WEB_CONFIG_INIT;
    config.listen = "unix:query.sock";
    REQUIRE(server_start(&web, &config, input) == 0);
    atexit(stop);
}

static FILE *send_request(const uint8_t *data, size_t size) {
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "query.sock"};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    REQUIRE(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    FILE *connection = fdopen(fd, "r+");
    fputs("GET /api/v1/", connection);
    for (size_t i = 0; i < size && i < MAX_INPUT; i++)
        fprintf(connection, isgraph(data[i]) ? "%c" : "%%%02x", data[i]);
    fputs(" HTTP/1.0\r\nHost: localhost\r\n\r\n", connection);
    fflush(connection);
    return connection;
}

/* libFuzzer's timer interrupts system calls. */
static bool read_line(FILE *connection, char line[LINE_SIZE]) {
    for (; !fgets(line, LINE_SIZE, connection); clearerr(connection))
        if (feof(connection) || errno != EINTR)
            return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!web)
        start();
    FILE *connection = send_request(data, size);
    char line[LINE_SIZE];
    REQUIRE(read_line(connection, line) && strlen(line) > strlen("HTTP/1.1 200"));
    long status = strtol(line + strlen("HTTP/1.1"), NULL, 10);
    REQUIRE(status == 200 || (status >= 400 && status < 500));
    while (read_line(connection, line) && !strstr(line, "text/event-stream"))
        continue;
    fclose(connection);
    return 0;
}
