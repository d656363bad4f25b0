#include "trace/read/binary.h"

#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define MAX_IMAGE_SIZE (256u << 20)
#define MAX_SEGMENTS 64

typedef enum {
    SAME_BUILD,   /* only the build id can tell that the file is the module */
    MAPPED,       /* the kernel says so, which is enough for a module without a build id */
    WITH_SYMBOLS, /* the same build, and not stripped */
} demand;

static bool has_symbols(Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            return true;
    return false;
}

static bool suits(Elf *elf, const cap_module *module, demand need) {
    const void *id;
    if (!elf || elf_kind(elf) != ELF_K_ELF)
        return false;
    if (!module->build_id_size)
        return need == MAPPED;
    return dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)module->build_id_size &&
           memcmp(id, module->build_id, module->build_id_size) == 0 &&
           (need != WITH_SYMBOLS || has_symbols(elf));
}

__attribute__((format(printf, 3, 4))) static int try_file(const binary *wanted, demand need,
                                                          const char *format, ...) {
    char path[PATH_MAX];
    struct stat status;
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path, sizeof path, format, args);
    va_end(args);
    if (length >= (int)sizeof path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return -1;
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool right = suits(elf, &wanted->module, need);
    elf_end(elf);
    if (right)
        return fd;
    close(fd);
    return -1;
}

typedef struct mapping {
    uint64_t start, end;
    char path[PATH_MAX]; /* ends in " (deleted)" once the file is replaced */
} mapping;

static bool find_mapping(const binary *wanted, mapping *found) {
    char name[64];
    snprintf(name, sizeof name, "/proc/%d/maps", wanted->pid);
    FILE *maps = wanted->pid ? fopen(name, "re") : NULL;
    if (!maps)
        return false;
    char *line = NULL;
    size_t room = 0;
    bool hit = false;
    while (!hit && getline(&line, &room, maps) > 0) {
        char *rest;
        found->start = strtoull(line, &rest, 16);
        found->end = strtoull(rest + 1, &rest, 16);
        const char *path = rest + strcspn(rest, "/[\n");
        hit = found->start <= wanted->module.start && wanted->module.start < found->end;
        if (hit)
            snprintf(found->path, sizeof found->path, "%.*s", (int)strcspn(path, "\n"), path);
    }
    free(line);
    fclose(maps);
    return hit;
}

static int open_mapped(const binary *wanted) {
    mapping map;
    if (!find_mapping(wanted, &map) || map.path[0] != '/')
        return -1;
    /* map_files is the surest way, but the kernel keeps it for administrators. */
    int fd = try_file(wanted, MAPPED, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, wanted->pid,
                      map.start, map.end);
    if (fd >= 0)
        return fd;
    char exe[64];
    char program[PATH_MAX] = "";
    snprintf(exe, sizeof exe, "/proc/%d/exe", wanted->pid);
    if (readlink(exe, program, sizeof program - 1) > 0 && strcmp(program, map.path) == 0)
        return try_file(wanted, MAPPED, "%s", exe);
    return try_file(wanted, MAPPED, "/proc/%d/root%s", wanted->pid, map.path);
}

static int open_by_build_id(const binary *wanted, const char *root, const char *dir) {
    char hex[2 * sizeof wanted->module.build_id + 1] = "";
    for (size_t i = 0; i < wanted->module.build_id_size; i++)
        snprintf(hex + 2 * i, 3, "%02x", wanted->module.build_id[i]);
    return try_file(wanted, WITH_SYMBOLS, "%s%s/.build-id/%.2s/%s.debug", root, dir, hex, hex + 2);
}

/* The folder may be a tree of build ids, a copy of the machine's root, or just hold the file. */
static int open_in_folder(const binary *wanted, const char *dir) {
    int fd = open_by_build_id(wanted, "", dir);
    if (fd < 0)
        fd = try_file(wanted, WITH_SYMBOLS, "%s/%s", dir, wanted->path);
    DIR *list = fd < 0 ? opendir(dir) : NULL;
    if (!list)
        return fd;
    for (struct dirent *entry; fd < 0 && (entry = readdir(list));)
        fd = try_file(wanted, WITH_SYMBOLS, "%s/%s", dir, entry->d_name);
    closedir(list);
    return fd;
}

static int open_in_system(const binary *wanted, const char *root, const char *link) {
    int fd = open_by_build_id(wanted, root, SYSTEM_DEBUG_DIR);
    int folder = (int)(basename(wanted->path) - wanted->path);
    if (fd < 0 && link)
        fd = try_file(wanted, WITH_SYMBOLS, "%s%.*s%s", root, folder, wanted->path, link);
    if (fd < 0 && link)
        fd = try_file(wanted, WITH_SYMBOLS, "%s%.*s.debug/%s", root, folder, wanted->path, link);
    return fd;
}

int binary_open_debug(const binary *wanted, const char *link) {
    char dir[PATH_MAX];
    int fd = -1;
    if (!wanted->module.build_id_size)
        return -1;
    for (const char *list = wanted->debug_dirs; fd < 0 && *list; list += *list == ':') {
        int length = (int)strcspn(list, ":");
        snprintf(dir, sizeof dir, "%.*s", length, list);
        fd = length ? open_in_folder(wanted, dir) : -1;
        list += length;
    }
    if (fd < 0)
        fd = open_in_system(wanted, "", link);
    if (fd < 0 && wanted->pid) {
        snprintf(dir, sizeof dir, "/proc/%d/root", wanted->pid);
        fd = open_in_system(wanted, dir, link);
    }
    return fd;
}

/* Takes the descriptor. */
static Elf *map_file(int fd) {
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    close(fd);
    return elf;
}

static bool read_memory(int memory, void *to, size_t size, uint64_t address) {
    return pread(memory, to, size, (off_t)address) == (ssize_t)size;
}

/* Puts each loaded segment back at its offset in the file. Writable ones hold the program's data,
 * of which only the dynamic section is wanted. */
static char *copy_segments(int memory, const cap_module *module, size_t *size) {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!read_memory(memory, &header, sizeof header, module->start) ||
        header.e_phnum > MAX_SEGMENTS ||
        !read_memory(memory, segments, header.e_phnum * sizeof *segments,
                     module->start + header.e_phoff))
        return NULL;
    *size = sizeof header;
    for (const Elf64_Phdr *part = segments; part < segments + header.e_phnum; part++) {
        if (part->p_offset > MAX_IMAGE_SIZE || part->p_filesz > MAX_IMAGE_SIZE)
            return NULL;
        if (part->p_offset + part->p_filesz > *size)
            *size = part->p_offset + part->p_filesz;
    }
    char *image = calloc(1, *size);
    if (!image)
        return NULL;
    for (const Elf64_Phdr *part = segments; part < segments + header.e_phnum; part++)
        if (part->p_type == PT_DYNAMIC || (part->p_type == PT_LOAD && !(part->p_flags & PF_W)))
            read_memory(memory, image + part->p_offset, part->p_filesz,
                        module->bias + part->p_vaddr);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(image, &header, sizeof header);
    return image;
}

/* For the vDSO and for a library that is gone from disk: enough to unwind, and exported names. */
static Elf *rebuild_from_memory(const binary *wanted, void **image) {
    char name[64];
    size_t size;
    snprintf(name, sizeof name, "/proc/%d/mem", wanted->pid);
    int memory = wanted->pid ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    if (memory < 0)
        return NULL;
    *image = copy_segments(memory, &wanted->module, &size);
    close(memory);
    Elf *elf = *image ? elf_memory(*image, size) : NULL;
    if (suits(elf, &wanted->module, MAPPED))
        return elf;
    elf_end(elf);
    return NULL;
}

Elf *binary_open(const binary *wanted, void **image) {
    Elf *elf = map_file(open_mapped(wanted));
    if (!elf)
        elf = map_file(try_file(wanted, SAME_BUILD, "%s", wanted->path));
    if (!elf)
        elf = rebuild_from_memory(wanted, image);
    return elf ? elf : map_file(binary_open_debug(wanted, NULL));
}
