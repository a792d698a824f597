#include "pocl_cache.h"
#include "jit/cache.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POCL_FOLDER "POCL_CACHE_DIR"

/* A program's folder is named for its hash, in letters. */
#define PROGRAMS "/[A-P][A-P]/[A-P][A-P][A-P][A-P][A-P][A-P][A-P][A-P]*"

/* PoCL has no device without a folder to write in, and splits that folder's path as it does a
 * command line. */
static bool suits_pocl(const char *path) {
    return !strpbrk(path, " \t\n\"'\\") && satom_make_folder(path);
}

static bool find_folder(char path[PATH_MAX]) {
    const char *chosen = getenv(POCL_FOLDER);
    return chosen && *chosen ? snprintf(path, PATH_MAX, "%s", chosen) < PATH_MAX
                             : satom_user_cache_path("pocl/kcache", path);
}

/* Code is loaded from there, so no one else may have made the folder or be able to write in it. */
static bool find_spare_folder(char path[PATH_MAX]) {
    const char *parents[] = {getenv("TMPDIR"), "/tmp"};
    struct stat found;
    for (size_t i = 0; i < sizeof parents / sizeof *parents; ++i)
        if (parents[i] && *parents[i] &&
            snprintf(path, PATH_MAX, "%s/satom-pocl-%u", parents[i], geteuid()) < PATH_MAX &&
            suits_pocl(path) && lstat(path, &found) == 0 && S_ISDIR(found.st_mode) &&
            found.st_uid == geteuid() && !(found.st_mode & (S_IWGRP | S_IWOTH)))
            return true;
    return false;
}

void satom_choose_pocl_cache(void) {
    char path[PATH_MAX];
    /* PoCL takes the folder from the environment alone. */
    if (!(find_folder(path) && suits_pocl(path)) && find_spare_folder(path))
        setenv(POCL_FOLDER, path, 1);
}

/* Linkers write the sections' headers last, and the last of those has a type. */
static bool is_whole_library(int file) {
    Elf64_Ehdr header;
    Elf64_Shdr last;
    return read(file, &header, sizeof header) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           pread(file, &last, sizeof last,
                 (off_t)(header.e_shoff + (header.e_shnum - 1U) * sizeof last)) == sizeof last &&
           last.sh_type != SHT_NULL;
}

/* After the magic number come blocks, each with its id and its length in words. One has names. */
static bool is_whole_bitcode(int file) {
    enum { STRTAB = 23, HEAD_BYTES = 8 };
    bool has_names = false;
    off_t at = 4;
    for (uint32_t block[2]; pread(file, block, HEAD_BYTES, at) == HEAD_BYTES && block[1];) {
        has_names |= (block[0] >> 2 & UINT8_MAX) == STRTAB;
        at += HEAD_BYTES + 4 * (off_t)block[1];
    }
    return has_names && at == lseek(file, 0, SEEK_END);
}

/* PoCL renames its files into place, so none of these is still being written. */
static void remove_unless(bool (*is_whole)(int file), const char *folder, const char *files) {
    char *pattern = strdup("");
    for (; *folder; ++folder)
        APPEND(pattern, "%s%c", strchr("*?[\\", *folder) ? "\\" : "", *folder);
    APPEND(pattern, "%s", files);
    glob_t found = {0};
    if (pattern)
        glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; ++i) {
        const int file = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        if (!is_whole(file))
            unlink(found.gl_pathv[i]);
        close(file);
    }
    globfree(&found);
    free(pattern);
}

void satom_repair_pocl_cache(void) {
    char folder[PATH_MAX];
    if (!find_folder(folder))
        return;
    remove_unless(is_whole_bitcode, folder, PROGRAMS "/program.bc");
    remove_unless(is_whole_library, folder, PROGRAMS "/*/*/*.so");
}
