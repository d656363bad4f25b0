/* Addresses to listen on, and the Host header. */
#include "web/server/address.h"
#include "tests/fuzz/fuzz.h"
#include "web/server/access.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    listen_address address;
    if (!address_parse(text, 4711, &address)) {
        REQUIRE(memchr(address.host, '\0', sizeof address.host));
        REQUIRE(memchr(address.path, '\0', sizeof address.path));
        REQUIRE(address.is_unix ? address.path[0] : address.host[0]);
    }
    access_rules rules = {.token = "token", .hosts = (char[]){"dashboard.example"}};
    /* No name but the allowed ones gets in, and an IP address has digits or colons. */
    if (access_host_ok(&rules, text) && *text)
        REQUIRE(strcasestr(text, "dashboard.example") || strcasestr(text, "localhost") ||
                strpbrk(text, "0123456789:"));
    free(text);
    return 0;
}
