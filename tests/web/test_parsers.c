/* Addresses, query values, hosts and names: the pure functions under the server. */
#include "tests/support/harness.h"
#include "web/server/access.h"
#include "web/server/query.h"

#include <stdlib.h>
#include <string.h>

static void assert_tcp(const char *text, const char *host, int port) {
    listen_address address;
    assert_null(address_parse(text, 42, &address));
    assert_false(address.is_unix);
    assert_string_equal(address.host, host);
    assert_int_equal(address.port, port);
}

TEST(addresses_as_people_write_them) {
    assert_tcp(" localhost:7070\n", "localhost", 7070);
    assert_tcp("[::1]:0", "::1", 0);
    assert_tcp(":65535", "127.0.0.1", 65535);
    assert_tcp("7070", "127.0.0.1", 7070);
    listen_address address;
    assert_null(address_parse("UNIX:/run/100%%/web-%p.sock ", 42, &address));
    assert_true(address.is_unix);
    assert_string_equal(address.path, "/run/100%/web-42.sock");
}

TEST(bad_addresses_say_what_is_wrong) {
    static const char *const cases[][2] = {
        {"", "HOST:PORT"},     {"localhost", "HOST:PORT"}, {"a:65536", "65535"},
        {"a:-1", "65535"},     {"::1:80", "brackets"},     {"http://localhost:80", "http://"},
        {"a b:80", "neither"}, {"unix:", "empty"},         {"unix:/a%", "%p"},
        {"unix:/a%s", "%p"}};
    listen_address address;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_non_null(strstr(address_parse(cases[i][0], 42, &address), cases[i][1]));

    char text[128] = "unix:%p";
    memset(text + 7, 'x', 105);
    assert_null(address_parse(text, 42, &address));
    assert_non_null(strstr(address_parse(text, 420, &address), "107"));
}

TEST(query_values) {
    int64_t value;
    assert_true(query_integer(" 12 ", 0, 12, &value) && value == 12);
    assert_true(query_time("1152921504606846975", &value) && value == QUERY_MAX_TIME - 1);
    assert_true(query_time(" -1.5 MS", &value) && value == -1500000);
    static const char *const bad[] = {"",
                                      " ",
                                      "-",
                                      "0x10",
                                      "1e3",
                                      "nan",
                                      "1 2",
                                      "--1s",
                                      "1.5",
                                      "99999999999999999999",
                                      "99999999 days"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_false(query_integer(bad[i], INT64_MIN, INT64_MAX, &value));
        assert_false(query_time(bad[i], &value));
    }
    int index;
    assert_true(query_choice(" Desc", "asc, desc", &index) && index == 1);
    assert_false(query_choice("des", "asc, desc", &index));
}

TEST(hosts) {
    access_rules rules = {.hosts = "localhost,,a.example"};
    static const char *const good[] = {"A.example:80", "192.0.2.1", "[::1]", "[::1]:80"};
    static const char *const bad[] = {NULL,          "",           ":80", "[]", "example",
                                      "a.example.b", "[a.example]"};
    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        assert_true(access_host_ok(&rules, good[i]));
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(access_host_ok(&rules, bad[i]));
}

#define BAD "\xef\xbf\xbd"

TEST(any_bytes_become_text) {
    static const char *const cases[][2] = {
        {"", ""},
        {"é日本\xf0\x9f\x98\x80 \"<\\", "é日本\xf0\x9f\x98\x80 \"<\\"},
        {"a\x1b\x7f\xc2\x9bz", "a" BAD BAD BAD "z"},   /* controls of both sets */
        {"cut\xe6\x97", "cut" BAD BAD},                /* a name cut inside a character */
        {"\xc0\xaf\xed\xa0\x80", BAD BAD BAD BAD BAD}, /* overlong, and a surrogate */
        {"a\xe2\x80\xaez\xe2\x80\xac", "a" BAD "z" BAD}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *clean = text_clean(cases[i][0]);
        assert_string_equal(clean, cases[i][1]);
        free(clean);
    }
    char *beyond_unicode = text_clean("\xf4\x90\x80\x80");
    assert_null(strchr(beyond_unicode, '\xf4'));
    free(beyond_unicode);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(addresses_as_people_write_them),
                                       cmocka_unit_test(bad_addresses_say_what_is_wrong),
                                       cmocka_unit_test(query_values), cmocka_unit_test(hosts),
                                       cmocka_unit_test(any_bytes_become_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
