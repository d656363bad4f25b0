#include "web/server/failure.h"

#include <rouse/web.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[512];

int web_fail(int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return code;
}

const char *rouse_web_last_error(void) {
    return message;
}
