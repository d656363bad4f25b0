#include "protocol.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NUMBER_SIZE 24
#define LONGEST_LINE 65536

enum {
    MALFORMED = -1,
    INCOMPLETE,
    TAKEN
};

bool buffer_reserve(buffer *self, size_t more) {
    if (self->capacity - self->size >= more)
        return true;
    size_t capacity = self->capacity * 2 + more;
    char *bytes = realloc(self->bytes, capacity);
    if (!bytes) {
        self->failed = true;
        return false;
    }
    self->bytes = bytes;
    self->capacity = capacity;
    return true;
}

bool text_is(text word, const char *name) {
    return word.size == strlen(name) && strncasecmp(word.bytes, name, word.size) == 0;
}

bool text_to_number(text word, long long *number) {
    char digits[NUMBER_SIZE] = {0}, *end;
    if (word.size == 0 || word.size >= sizeof digits)
        return false;
    memcpy(digits, word.bytes, word.size);
    errno = 0;
    *number = strtoll(digits, &end, 10);
    return errno == 0 && end == digits + word.size;
}

static text take(text *input, size_t size, size_t skipped) {
    text taken = {input->bytes, size};
    input->bytes += size + skipped;
    input->size -= size + skipped;
    return taken;
}

static int take_line(text *input, text *line) {
    const char *end = memchr(input->bytes, '\n', input->size);
    if (!end)
        return input->size > LONGEST_LINE ? MALFORMED : INCOMPLETE;
    size_t size = (size_t)(end - input->bytes);
    bool has_return = size && end[-1] == '\r';
    *line = take(input, size - has_return, 1 + has_return);
    return TAKEN;
}

static int take_length(text *input, char type, size_t *length) {
    text line;
    long long number;
    int state = take_line(input, &line);
    if (state != TAKEN)
        return state;
    if (!line.size || *take(&line, 1, 0).bytes != type || !text_to_number(line, &number) ||
        number < 0)
        return MALFORMED;
    *length = (size_t)number;
    return TAKEN;
}

static int take_array(text *input, request *parsed) {
    int state = take_length(input, '*', &parsed->count);
    if (state == TAKEN && parsed->count > MOST_WORDS)
        return MALFORMED;
    for (size_t i = 0, size; state == TAKEN && i < parsed->count; i++) {
        if ((state = take_length(input, '$', &size)) != TAKEN)
            break;
        if (input->size < size + 2)
            return INCOMPLETE;
        if (memcmp(input->bytes + size, "\r\n", 2) != 0)
            return MALFORMED;
        parsed->words[i] = take(input, size, 2);
    }
    return state;
}

static int take_inline(text *input, request *parsed) {
    text line;
    int state = take_line(input, &line);
    while (state == TAKEN && line.size) {
        const char *space = memchr(line.bytes, ' ', line.size);
        text word =
            space ? take(&line, (size_t)(space - line.bytes), 1) : take(&line, line.size, 0);
        if (word.size && parsed->count == MOST_WORDS)
            return MALFORMED;
        if (word.size)
            parsed->words[parsed->count++] = word;
    }
    return state;
}

ssize_t request_parse(text input, request *parsed) {
    if (!input.size)
        return INCOMPLETE;
    text rest = input;
    parsed->count = 0;
    int state = *input.bytes == '*' ? take_array(&rest, parsed) : take_inline(&rest, parsed);
    return state == TAKEN ? rest.bytes - input.bytes : state;
}

static void append_line(buffer *out, text line) {
    if (!buffer_reserve(out, line.size + 2))
        return;
    memcpy(out->bytes + out->size, line.bytes, line.size);
    out->size += line.size;
    out->bytes[out->size++] = '\r';
    out->bytes[out->size++] = '\n';
}

void reply_line(buffer *out, const char *line) {
    append_line(out, (text){line, strlen(line)});
}

void reply_number(buffer *out, char type, long long number) {
    char line[NUMBER_SIZE];
    snprintf(line, sizeof line, "%c%lld", type, number);
    reply_line(out, line);
}

void reply_string(buffer *out, text string) {
    reply_number(out, '$', (long long)string.size);
    append_line(out, string);
}
