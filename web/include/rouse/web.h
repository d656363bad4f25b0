/* A read-only HTTP server for this process: the dashboard, its JSON API and Prometheus metrics.
 * It has its own threads, runs none of your code and never waits for a worker.
 *
 *     rouse_web *web;
 *     if (rouse_web_start(&web, NULL) != 0)
 *         fprintf(stderr, "%s\n", rouse_web_last_error());
 *     else
 *         printf("%s\n", rouse_web_url(web));
 */
#ifndef ROUSE_WEB_H
#define ROUSE_WEB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ROUSE_WEB_API extern "C" __attribute__((visibility("default")))
#else
#define ROUSE_WEB_API extern __attribute__((visibility("default")))
#endif

typedef struct rouse_web rouse_web;

/* Zero is the default for every field but `size`. Strings are copied. */
typedef struct rouse_web_config {
    size_t size;
    /* "HOST:PORT", "[IPV6]:PORT" or "unix:PATH", where %p in PATH is the pid. Port 0 picks a free
     * one. Default "127.0.0.1:0". A Unix socket gets mode 0600. */
    const char *listen;
    /* What clients must present. Over TCP the default is a random one; a Unix socket needs none. */
    const char *token;
    const char *token_file; /* holds the token, in place of `token` */
    /* Host names, separated by commas, that clients may use besides localhost, the name in `listen`
     * and IP addresses. */
    const char *allowed_hosts;
    /* Nanoseconds from which a delay is a finding. Default: the recorder's threshold. */
    int64_t threshold;
} rouse_web_config;

/* clang-format off */
#define ROUSE_WEB_CONFIG_INIT {sizeof(rouse_web_config), NULL, NULL, NULL, NULL, 0}
/* clang-format on */

/* `config` may be NULL. Returns 0 or a negative errno. It may come before or after the first pool.
 */
ROUSE_WEB_API int rouse_web_start(rouse_web **web, const rouse_web_config *config);

/* "http://127.0.0.1:PORT/?token=TOKEN", or "unix:PATH". Valid until the server stops. */
ROUSE_WEB_API const char *rouse_web_url(const rouse_web *web);

/* Closes every connection, joins the threads and removes a Unix socket. NULL is ignored. In a
 * forked child it only closes the child's copy of the listening socket. */
ROUSE_WEB_API void rouse_web_stop(rouse_web *web);

/* Why this thread's last rouse_web_start failed, in words. */
ROUSE_WEB_API const char *rouse_web_last_error(void);

#endif
