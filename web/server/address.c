#include "web/server/address.h"

#include "web/server/query.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *parse_path(text_span text, int pid, char *path) {
    if (text.length == 0)
        return "the path after unix: is empty";
    size_t used = 0;
    for (size_t i = 0; i < text.length; i++) {
        char piece[16] = {text.start[i]};
        if (piece[0] == '%') {
            if (++i == text.length || (text.start[i] != 'p' && text.start[i] != '%'))
                return "only %p (the pid) and %% may follow a % in the path";
            if (text.start[i] == 'p')
                (void)snprintf(piece, sizeof piece, "%d", pid);
        }
        size_t length = strlen(piece);
        if (used + length >= ADDRESS_PATH_SIZE)
            return "a socket's path holds at most 107 bytes";
        memcpy(path + used, piece, length + 1);
        used += length;
    }
    return NULL;
}

static const char *parse_host(text_span text, char *host) {
    bool bracketed = text.length > 2 && text.start[0] == '[' && text.start[text.length - 1] == ']';
    if (bracketed)
        text = (text_span){text.start + 1, text.length - 2};
    else if (text.length == 0)
        text = span_of("127.0.0.1");
    else if (memchr(text.start, ':', text.length))
        return "write an IPv6 address in brackets, as in [::1]:7070, and leave out http://";
    if (text.length >= ADDRESS_HOST_SIZE)
        return "the host name is too long";
    memcpy(host, text.start, text.length);
    if (strspn(host, TEXT_ALPHANUMERIC ".-_:%") != text.length)
        return "the host is neither a name nor an IP address";
    return NULL;
}

const char *address_parse(const char *text, int pid, listen_address *address) {
    *address = (listen_address){0};
    text_span all = span_trim(span_of(text));
    if (strncasecmp(all.start, "unix:", 5) == 0) {
        address->is_unix = true;
        return parse_path((text_span){all.start + 5, all.length - 5}, pid, address->path);
    }
    const char *colon = memrchr(all.start, ':', all.length);
    const char *digits = colon ? colon + 1 : all.start;
    int64_t port;
    if (!query_integer(digits, 0, UINT16_MAX, &port))
        return "write HOST:PORT, with a port from 0 to 65535, or unix:PATH";
    address->port = (uint16_t)port;
    return parse_host((text_span){all.start, colon ? (size_t)(colon - all.start) : 0},
                      address->host);
}
