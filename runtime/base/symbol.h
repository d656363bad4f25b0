/* Naming one of this process's functions in a message, with libc alone. */
#ifndef ROUSE_BASE_SYMBOL_H
#define ROUSE_BASE_SYMBOL_H

#include <stddef.h>
#include <stdint.h>

/* Writes the function's name, or FILE+OFFSET if its file is stripped. */
void symbol_describe(uintptr_t function, char *text, size_t size);

#endif
