#include "runtime/base/symbol.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static bool read_at(int file, void *buffer, size_t size, uint64_t offset) {
    return pread(file, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const Elf64_Ehdr *header, unsigned index, Elf64_Shdr *section) {
    return read_at(file, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

/* Returns the offset of the name in the table's strings, or 0. */
static uint32_t find_in_table(int file, const Elf64_Shdr *table, uint64_t address) {
    Elf64_Sym symbols[128];
    for (uint64_t done = 0; done < table->sh_size; done += sizeof symbols) {
        size_t size =
            table->sh_size - done < sizeof symbols ? table->sh_size - done : sizeof symbols;
        if (!read_at(file, symbols, size, table->sh_offset + done))
            return 0;
        for (size_t i = 0; i < size / sizeof *symbols; i++)
            if (symbols[i].st_value == address && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC)
                return symbols[i].st_name;
    }
    return 0;
}

/* dladdr knows only exported functions, and most jobs are static. */
static bool name_from_file(int file, uint64_t address, char *text, size_t size) {
    Elf64_Ehdr header;
    Elf64_Shdr table, strings;
    if (!read_at(file, &header, sizeof header, 0))
        return false;
    for (unsigned i = 0; i < header.e_shnum && read_section(file, &header, i, &table); i++) {
        uint32_t name = table.sh_type == SHT_SYMTAB ? find_in_table(file, &table, address) : 0;
        if (!name || !read_section(file, &header, table.sh_link, &strings))
            continue;
        ssize_t length = pread(file, text, size - 1, (off_t)(strings.sh_offset + name));
        text[length > 0 ? length : 0] = '\0';
        return length > 0;
    }
    return false;
}

void symbol_describe(uintptr_t function, char *text, size_t size) {
    Dl_info found;
    struct link_map *object;
    if (!dladdr1((void *)function, &found, (void **)&object, RTLD_DL_LINKMAP)) {
        snprintf(text, size, "%#zx", function);
        return;
    }
    if ((uintptr_t)found.dli_saddr == function) {
        snprintf(text, size, "%s", found.dli_sname);
        return;
    }
    uintptr_t offset = function - object->l_addr;
    int file = open(*object->l_name ? object->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0 || !name_from_file(file, offset, text, size))
        snprintf(text, size, "%s+%#zx", found.dli_fname, offset);
    if (file >= 0)
        close(file);
}
