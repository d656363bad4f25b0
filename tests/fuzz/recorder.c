/* A recorder's memory, read as the file that a dead process left. */
#include "tests/fuzz/fuzz.h"
#include "trace/read/source.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[64];
    int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(write(fd, data, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    source *file = NULL;
    capture *cap = NULL;
    read_error error = {""};
    if (source_open_file(&file, path, &error) == 0 &&
        source_capture(file, &(source_request){.parts = PARTS_ALL}, &cap, &error) == 0)
        present(cap);
    else
        REQUIRE(error.text[0]);
    source_close(file);
    close(fd);
    return 0;
}
