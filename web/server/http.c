#include "web/server/http.h"

#include "web/server/failure.h"
#include "web/server/routes.h"
#include "web/server/text.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <strings.h>

#define IDLE_SECONDS 30
#define ACCEPTS_PER_TURN 4 /* few, so that each is heard before it can be displaced */
#define ACCEPT_PAUSE_NS 100000000

static const char *header(const request *asked, const char *name) {
    return MHD_lookup_connection_value(asked->client->connection, MHD_HEADER_KIND, name);
}

static bool has_token(const http *self, request *asked) {
    const char *credentials = header(asked, MHD_HTTP_HEADER_AUTHORIZATION);
    if (credentials && strncasecmp(credentials, "Bearer ", 7) == 0 &&
        access_token_ok(self->rules, span_trim(span_of(credentials + 7)).start))
        return true;
    return access_token_ok(self->rules, param_text(asked, "token"));
}

static void answer(http *self, request *asked) {
    const char *host = header(asked, MHD_HTTP_HEADER_HOST);
    if (!access_host_ok(self->rules, host)) {
        reply_error(asked, MHD_HTTP_FORBIDDEN,
                    "the Host \"%.100s\" is not allowed; use localhost or an IP address, or add "
                    "the name to the server's allowed hosts",
                    host ? host : "");
    } else if (route_asset(asked)) {
        return;
    } else if (!has_token(self, asked)) {
        reply_error(asked, MHD_HTTP_UNAUTHORIZED,
                    "the token is missing or wrong; open the whole URL that the server printed, "
                    "or send the header \"Authorization: Bearer TOKEN\"");
        reply_header(asked, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"rouse\"");
    } else {
        client_set_role(&self->clients, asked->client, ROLE_READER);
        route(asked);
    }
}

static enum MHD_Result send_reply(request *asked) {
    static const char *const always[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
         "require-trusted-types-for 'script'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"}};
    if (!asked->response)
        return MHD_NO;
    for (size_t i = 0; i < sizeof always / sizeof *always; i++)
        reply_header(asked, always[i][0], always[i][1]);
    enum MHD_Result result =
        MHD_queue_response(asked->client->connection, asked->status, asked->response);
    MHD_destroy_response(asked->response);
    return result;
}

static enum MHD_Result handle(void *closure, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *body_size, void **started) {
    (void)version, (void)body;
    http *self = closure;
    request asked = {.clients = &self->clients,
                     .observer = self->observer,
                     .client = client_of(connection),
                     .path = path,
                     .is_head = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0};
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && !asked.is_head) {
        reply_error(&asked, MHD_HTTP_METHOD_NOT_ALLOWED, "this server is read-only; use GET");
        reply_header(&asked, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
        return send_reply(&asked);
    }
    /* A reply to the first call, which comes with the headers, would turn keep-alive off. */
    if (!*started) {
        *started = self;
        return MHD_YES;
    }
    if (*body_size)
        return MHD_NO;
    answer(self, &asked);
    return send_reply(&asked);
}

int http_start(http *self) {
    errno = 0; /* a failure need not set it */
    self->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle,
        self, MHD_OPTION_CONNECTION_LIMIT, (unsigned)CLIENT_SLOTS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_CONNECTION, clients_notify, &self->clients,
        MHD_OPTION_END);
    if (self->daemon)
        return 0;
    if (!errno)
        errno = EIO;
    return web_fail(-errno, "cannot start libmicrohttpd: %m");
}

static void accept_some(http *self) {
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        struct sockaddr_storage peer = {0};
        socklen_t size = sizeof peer;
        int fd =
            accept4(self->listening, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            /* With no descriptors left the socket stays readable, and polling it would spin. */
            if (errno != EAGAIN && errno != ECONNABORTED)
                self->accept_from = clock_ns(CLOCK_MONOTONIC) + ACCEPT_PAUSE_NS;
            return;
        }
        clients_make_room(&self->clients);
        MHD_add_connection(self->daemon, fd, (struct sockaddr *)&peer, size); /* or closes it */
    }
}

static int timeout_ms(const http *self, int64_t now, int64_t deadline) {
    if (self->accept_from > now && self->accept_from < deadline)
        deadline = self->accept_from;
    MHD_UNSIGNED_LONG_LONG ours = deadline > now ? (uint64_t)(deadline - now) / 1000000 + 1 : 0;
    MHD_UNSIGNED_LONG_LONG theirs;
    return (int)(MHD_get_timeout(self->daemon, &theirs) == MHD_YES && theirs < ours ? theirs
                                                                                    : ours);
}

bool http_turn(http *self, int stop, int64_t deadline) {
    enum {
        STOP,
        LISTENER,
        DAEMON,
        FIRST_CLIENT
    };
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    struct pollfd waits[FIRST_CLIENT + CLIENT_SLOTS] = {
        [STOP] = {stop, POLLIN, 0},
        [LISTENER] = {now >= self->accept_from ? self->listening : -1, POLLIN, 0},
        [DAEMON] = {MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN,
                    0}};
    client *waiters[FIRST_CLIENT + CLIENT_SLOTS];
    nfds_t count = FIRST_CLIENT;
    EACH_CLIENT(each, &self->clients) {
        if (each->resumed)
            deadline = now;
        if (each->awaits >= 0) {
            waiters[count] = each;
            waits[count++] = (struct pollfd){each->awaits, POLLIN, 0};
        }
    }
    poll(waits, count, timeout_ms(self, now, deadline));
    for (nfds_t i = FIRST_CLIENT; i < count; i++)
        if (waits[i].revents)
            client_resume(waiters[i]);
    if (waits[LISTENER].revents)
        accept_some(self);
    EACH_CLIENT(each, &self->clients) {
        each->resumed = false;
    }
    MHD_run(self->daemon);
    /* A program that closes every descriptor gives POLLNVAL, which also ends the server. */
    return !waits[STOP].revents;
}

void http_stop(http *self) {
    if (!self->daemon)
        return;
    /* Stopping with a connection suspended would abort the process. */
    EACH_CLIENT(each, &self->clients) {
        client_drop(each);
    }
    MHD_run(self->daemon);
    MHD_stop_daemon(self->daemon);
    self->daemon = NULL;
}
