#include "runtime/task/address.h"

#include "runtime/base/error.h"
#include "runtime/task/blocking.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/un.h>

#define UNIX_PREFIX "unix:"
#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)
#define SPACE " \t\r\n"

static int refuse(const char *text, const char *why) {
    return error_set(-EINVAL, "bad address \"%.160s\": %s", text, why);
}

static int parse_unix(const char *text, const char *path, size_t length, rouse_address *exact) {
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    if (length == 0)
        return refuse(text, "write unix:PATH, or unix:@NAME for an abstract socket");
    if (length >= sizeof local.sun_path)
        return refuse(text, "the path of a Unix socket can have at most 107 bytes");
    memcpy(local.sun_path, path, length);
    bool abstract = path[0] == '@';
    if (abstract)
        local.sun_path[0] = '\0';
    memcpy(&exact->storage, &local, sizeof local);
    exact->size = (socklen_t)(PATH_OFFSET + length + !abstract);
    return 0;
}

static bool parse_port(const char *digits, const char *end, uint16_t *port) {
    unsigned value = 0;
    for (const char *at = digits; at < end; at++) {
        if (*at < '0' || *at > '9' || (value = value * 10 + (unsigned)(*at - '0')) > UINT16_MAX)
            return false;
    }
    *port = (uint16_t)value;
    return digits < end;
}

static int look_up(const parsed_address *parsed, int flags, rouse_address *addresses,
                   size_t *count) {
    char port[8];
    (void)snprintf(port, sizeof port, "%u", parsed->port);
    /* One socket type, or each address would come once for every type. */
    struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int failure = getaddrinfo(parsed->host, port, &hints, &found);
    if (failure != 0)
        return failure;
    size_t stored = 0;
    for (struct addrinfo *each = found; each && stored < *count; each = each->ai_next) {
        addresses[stored] = (rouse_address){.size = each->ai_addrlen};
        memcpy(&addresses[stored++].storage, each->ai_addr, each->ai_addrlen);
    }
    freeaddrinfo(found);
    *count = stored;
    return 0;
}

static int parse_ip(const char *text, const char *host, const char *end, parsed_address *parsed) {
    const char *colon = memrchr(host, ':', (size_t)(end - host));
    if (!colon || end[-1] == ']')
        return refuse(text, "write HOST:PORT, [IPV6]:PORT or unix:PATH");
    size_t length = (size_t)(colon - host);
    bool bracketed = length >= 2 && host[0] == '[' && colon[-1] == ']';
    if (!bracketed && memchr(host, ':', length))
        return refuse(text, "leave out any scheme, and put IPv6 in brackets, as in [::1]:8080");
    if (!parse_port(colon + 1, end, &parsed->port))
        return refuse(text, "the port must be a number from 0 to 65535");
    if (bracketed) {
        host++;
        length -= 2;
    }
    if (length == 0)
        return refuse(text, "name a host: 127.0.0.1 for this machine only, or 0.0.0.0 for all");
    if (length >= sizeof parsed->host)
        return refuse(text, "a host name can have at most 255 bytes");
    memcpy(parsed->host, host, length);

    /* getaddrinfo would read 010 as octal, and make an address of any lone number. */
    bool dotted = strspn(parsed->host, "0123456789.") == length;
    bool misleads = dotted && inet_pton(AF_INET, parsed->host, &(struct in_addr){0}) != 1;
    if (!misleads && look_up(parsed, AI_NUMERICHOST, &parsed->exact, &(size_t){1}) == 0)
        return 0;
    if (bracketed || dotted)
        return refuse(text, "the host is not a valid IP address");
    return strpbrk(parsed->host, SPACE "[]/") ? refuse(text, "the host is not a valid name") : 0;
}

int address_parse(const char *text, parsed_address *parsed) {
    *parsed = (parsed_address){0};
    if (!text)
        return error_fixed(-EINVAL, "the address is NULL");
    const char *start = text + strspn(text, SPACE);
    const char *end = start + strlen(start);
    while (end > start && strchr(SPACE, end[-1]))
        end--;
    if (strncasecmp(start, UNIX_PREFIX, strlen(UNIX_PREFIX)) != 0)
        return parse_ip(text, start, end, parsed);
    start += strlen(UNIX_PREFIX);
    return parse_unix(text, start, (size_t)(end - start), &parsed->exact);
}

typedef struct lookup {
    parsed_address parsed;
    rouse_address *addresses;
    size_t count;
} lookup;

static int look_up_name(void *arg) {
    lookup *self = arg;
    int failure = look_up(&self->parsed, 0, self->addresses, &self->count);
    if (failure == 0)
        return 0;
    if (failure == EAI_SYSTEM && errno)
        return error_system(-errno, "cannot look up a host");
    int status = failure == EAI_AGAIN ? -EAGAIN : failure == EAI_MEMORY ? -ENOMEM : -ENOENT;
    return error_set(status, "cannot look up \"%s\": %s", self->parsed.host, gai_strerror(failure));
}

int rouse_resolve(const char *text, rouse_address *addresses, size_t capacity,
                  rouse_deadline deadline) {
    if (!addresses || capacity == 0)
        return error_fixed(-EINVAL, "rouse_resolve needs room for at least one address");
    lookup request = {.addresses = addresses, .count = capacity};
    int status = address_parse(text, &request.parsed);
    if (status != 0)
        return status;
    if (request.parsed.exact.size) {
        *addresses = request.parsed.exact;
        return 1;
    }
    status = blocking_run(look_up_name, &request, deadline, NULL);
    return status != 0 ? status : (int)request.count;
}

static void format_unix(const rouse_address *address, char *text) {
    struct sockaddr_un local;
    memcpy(&local, &address->storage, sizeof local);
    size_t size = address->size < sizeof local ? address->size : sizeof local;
    int length = size > PATH_OFFSET ? (int)(size - PATH_OFFSET) : 0;
    if (length && !local.sun_path[0])
        local.sun_path[0] = '@';
    (void)snprintf(text, ROUSE_ADDRESS_SIZE, UNIX_PREFIX "%.*s", length, local.sun_path);
}

const char *rouse_address_text(const rouse_address *address, char text[ROUSE_ADDRESS_SIZE]) {
    char host[INET6_ADDRSTRLEN + 16], port[8];
    int family = address ? address->storage.ss_family : AF_UNSPEC;
    if (family == AF_UNIX)
        format_unix(address, text);
    else if (address &&
             getnameinfo((const struct sockaddr *)&address->storage, address->size, host,
                         sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        (void)snprintf(text, ROUSE_ADDRESS_SIZE, family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
                       port);
    else
        (void)snprintf(text, ROUSE_ADDRESS_SIZE, "unknown");
    return text;
}
