/* The message behind rouse_web_last_error. */
#ifndef ROUSE_WEB_SERVER_FAILURE_H
#define ROUSE_WEB_SERVER_FAILURE_H

/* Sets it and returns `code`. */
__attribute__((cold, format(printf, 2, 3))) int web_fail(int code, const char *format, ...);

#endif
