#include "web/server/access.h"

#include "web/server/failure.h"
#include "web/server/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static int set_token(access_rules *rules, text_span token) {
    token = span_trim(token);
    if (token.length == 0 || token.length >= ACCESS_TOKEN_SIZE)
        return web_fail(-EINVAL, "the token must have 1 to %d characters", ACCESS_TOKEN_SIZE - 1);
    memcpy(rules->token, token.start, token.length);
    /* What HTTP allows in a bearer token, which covers hex and both kinds of base64. */
    if (strspn(rules->token, TEXT_ALPHANUMERIC "-._~+/=") != token.length)
        return web_fail(-EINVAL, "the token may hold only letters, digits and -._~+/=");
    return 0;
}

static int read_token(access_rules *rules, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return web_fail(-errno, "cannot open the token file %s: %m", path);
    char text[2 * ACCESS_TOKEN_SIZE];
    size_t length = fread(text, 1, sizeof text, file);
    int status = ferror(file) ? web_fail(-errno, "cannot read the token file %s: %m", path)
                              : set_token(rules, (text_span){text, length});
    (void)fclose(file);
    return status;
}

static int make_token(access_rules *rules) {
    unsigned char bytes[16];
    if (getentropy(bytes, sizeof bytes) != 0)
        return web_fail(-errno, "cannot make a random token (%m); configure one");
    for (size_t i = 0; i < sizeof bytes; i++)
        (void)snprintf(rules->token + 2 * i, 3, "%02x", bytes[i]);
    return 0;
}

int access_init(access_rules *rules, const rouse_web_config *config,
                const listen_address *address) {
    *rules = (access_rules){0};
    if (config->token && config->token_file)
        return web_fail(-EINVAL, "set either token or token_file, not both");
    int status = config->token        ? set_token(rules, span_of(config->token))
                 : config->token_file ? read_token(rules, config->token_file)
                 : address->is_unix   ? 0
                                      : make_token(rules);
    if (status == 0 && asprintf(&rules->hosts, "localhost,%s,%s", address->host,
                                config->allowed_hosts ? config->allowed_hosts : "") < 0) {
        rules->hosts = NULL;
        return web_fail(-ENOMEM, "out of memory");
    }
    return status;
}

void access_destroy(access_rules *rules) {
    free(rules->hosts);
}

bool access_token_ok(const access_rules *rules, const char *token) {
    if (!rules->token[0])
        return true;
    char offered[ACCESS_TOKEN_SIZE] = {0};
    if (token)
        memcpy(offered, token, strnlen(token, sizeof offered));
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < sizeof offered; i++)
        difference |= (unsigned char)(offered[i] ^ rules->token[i]);
    return difference == 0;
}

static text_span without_port(text_span host) {
    const char *colon = memrchr(host.start, ':', host.length);
    if (colon && host.start[host.length - 1] != ']')
        host.length = (size_t)(colon - host.start);
    return host;
}

static bool is_ip_address(text_span host) {
    bool v6 = host.length > 2 && host.start[0] == '[' && host.start[host.length - 1] == ']';
    char text[INET6_ADDRSTRLEN] = {0};
    struct in6_addr parsed;
    if (host.length >= sizeof text)
        return false;
    memcpy(text, host.start + v6, host.length - (v6 ? 2 : 0));
    return inet_pton(v6 ? AF_INET6 : AF_INET, text, &parsed) == 1;
}

/* The check stops DNS rebinding, which needs a name, so any IP address passes. */
bool access_host_ok(const access_rules *rules, const char *header) {
    text_span host = without_port(span_trim(span_of(header ? header : ""))), allowed;
    if (host.length == 0)
        return false;
    for (const char *list = rules->hosts; span_next_item(&list, &allowed);)
        if (span_is(host, without_port(allowed)))
            return true;
    return is_ip_address(host);
}
