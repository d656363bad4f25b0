/* Prints how many items one table has, of the saved capture on standard input. */
#include "trace/read/saved.h"

#include <string.h>

int main(int argc, char **argv) {
    capture *cap;
    read_error error;
    if (argc != 2 || saved_read(stdin, &cap, &error) != 0) {
        fprintf(stderr, "%s\n", argc == 2 ? error.text : "usage: tally TABLE <CAPTURE");
        return 2;
    }
#define PRINT_COUNT(type, table)      \
    if (strcmp(argv[1], #table) == 0) \
        printf("%zu\n", cap->table.count);
    CAPTURE_TABLES(PRINT_COUNT)
    capture_free(cap);
    return 0;
}
