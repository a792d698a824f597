#include "cache.h"
#include "source.h"

#include <satom/detail/core/hash.h>

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise the number with any change to an entry's layout, or to how a request is compiled. */
#define FORMAT "satomk3"

/* A key's first byte picks one of 256 folders, so that making room reads only a few names. */
enum { ENTRIES_PER_FOLDER = 64 };

enum { CODE, SYMBOL, LOG, PARAMETERS, PARTS };

/* The parts follow it in order. Numbers are little-endian, and strings have their terminators. */
typedef struct entry_header {
    char format[8];
    uint64_t key[2];
    uint64_t bytes[PARTS];
    uint64_t checksum;
} entry_header;

bool satom_user_cache_path(const char *name, char path[PATH_MAX]) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return snprintf(path, PATH_MAX, "%s/%s", cache, name) < PATH_MAX;
    return home && *home && snprintf(path, PATH_MAX, "%s/.cache/%s", home, name) < PATH_MAX;
}

bool satom_make_folder(const char *path) {
    char parent[PATH_MAX];
    for (const char *end = path; (end = strchr(end + 1, '/'));) {
        snprintf(parent, sizeof parent, "%.*s", (int)(end - path), path);
        mkdir(parent, S_IRWXU);
    }
    mkdir(path, S_IRWXU);
    return access(path, W_OK | X_OK) == 0;
}

/* Each string is hashed alone, so no text can move from one to the next unseen. */
static void add_to_key(uint64_t key[2], const char *string) {
    const satom_u128 own = satom_murmur3((const satom_u8 *)string, string ? strlen(string) : 0, 0);
    const uint64_t both[] = {key[0], key[1], own.lo, own.hi};
    const satom_u128 joined = satom_murmur3((const satom_u8 *)both, sizeof both, 0);
    key[0] = joined.lo;
    key[1] = joined.hi;
}

static uint64_t headers_key[2];

static void hash_headers(void) {
    for (int i = 0; i < satom_header_count; ++i)
        add_to_key(headers_key, satom_header_texts[i]);
}

void satom_cache_locate(const compile_request *request, cache_entry *entry) {
    const char *strings[] = {FORMAT,
                             request->compiler,
                             request->toolkit,
                             request->name,
                             request->file_name,
                             request->source,
                             request->compiler_flags};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_headers);
    entry->key[0] = headers_key[0] ^ (uint64_t)request->sm;
    entry->key[1] = headers_key[1];
    for (size_t i = 0; i < sizeof strings / sizeof *strings; ++i)
        add_to_key(entry->key, strings[i]);
    for (size_t i = 0; i < request->flag_count; ++i)
        add_to_key(entry->key, request->flags[i]);

    char usual[PATH_MAX];
    const char *root = getenv("SATOM_CACHE_DIR");
    if (!root || !*root)
        root = satom_user_cache_path("satom", usual) ? usual : NULL;
    if (!root || !satom_is_self_contained(request) ||
        snprintf(entry->folder, PATH_MAX, "%s/kernels/%02" PRIx64, root, entry->key[0] >> 56) >=
            PATH_MAX)
        entry->folder[0] = '\0';
}

static bool entry_path(const cache_entry *entry, const char *suffix, char path[PATH_MAX]) {
    return *entry->folder &&
           snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 "%s", entry->folder,
                    entry->key[0], entry->key[1], suffix) < PATH_MAX;
}

static uint64_t checksum(const entry_header *header, void *const parts[PARTS]) {
    uint64_t sum = satom_xxh64((const satom_u8 *)header, offsetof(entry_header, checksum), 0);
    for (int i = 0; i < PARTS; ++i)
        sum = satom_xxh64(parts[i], header->bytes[i], sum);
    return sum;
}

static bool read_parts(int file, const cache_entry *entry, entry_header *header,
                       void *parts[PARTS]) {
    struct stat found;
    if (fstat(file, &found) != 0 || read(file, header, sizeof *header) != sizeof *header ||
        memcmp(header->format, FORMAT, sizeof FORMAT) != 0 ||
        memcmp(header->key, entry->key, sizeof entry->key) != 0)
        return false;
    for (int i = 0; i < PARTS; ++i) {
        const uint64_t bytes = header->bytes[i];
        parts[i] = bytes <= (uint64_t)found.st_size ? calloc(bytes + 1, 1) : NULL;
        if (!parts[i] || read(file, parts[i], bytes) != (ssize_t)bytes)
            return false;
    }
    return header->checksum == checksum(header, parts);
}

bool satom_cache_read(const cache_entry *entry, binary *compiled) {
    char path[PATH_MAX];
    const int file = entry_path(entry, "", path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    entry_header header = {0};
    void *parts[PARTS] = {0};
    const bool sound = read_parts(file, entry, &header, parts);
    *compiled = (binary){.code = parts[CODE],
                         .code_bytes = header.bytes[CODE],
                         .symbol = parts[SYMBOL],
                         .log = parts[LOG],
                         .parameters = parts[PARAMETERS],
                         .parameter_count = header.bytes[PARAMETERS] / sizeof(parameter)};
    if (sound)
        futimens(file, NULL);
    else
        satom_binary_clear(compiled);
    close(file);
    return sound;
}

/* Removes the least recently used file of a full folder, which may be one that a writer left. */
static void make_room(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    const int descriptor = dirfd(folder);
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_use = 0;
    int files = 0;
    for (const struct dirent *file; descriptor >= 0 && (file = readdir(folder));) {
        struct stat found;
        if (fstatat(descriptor, file->d_name, &found, 0) != 0 || !S_ISREG(found.st_mode))
            continue;
        if (files++ == 0 || found.st_mtime < oldest_use) {
            oldest_use = found.st_mtime;
            snprintf(oldest, sizeof oldest, "%s", file->d_name);
        }
    }
    if (files >= ENTRIES_PER_FOLDER)
        unlinkat(descriptor, oldest, 0);
    closedir(folder);
}

/* Readers see a whole entry or none, as it is renamed into place. The checksum covers a crash. */
void satom_cache_write(const cache_entry *entry, const binary *compiled) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!entry_path(entry, "", path) || !entry_path(entry, ".XXXXXX", draft) ||
        !satom_make_folder(entry->folder))
        return;
    make_room(entry->folder);
    const int file = mkstemp(draft);
    if (file < 0)
        return;
    void *const parts[] = {compiled->code, compiled->symbol, compiled->log, compiled->parameters};
    entry_header header = {.format = FORMAT,
                           .key = {entry->key[0], entry->key[1]},
                           .bytes = {compiled->code_bytes, strlen(compiled->symbol) + 1,
                                     strlen(compiled->log) + 1,
                                     compiled->parameter_count * sizeof(parameter)}};
    header.checksum = checksum(&header, parts);
    bool written = write(file, &header, sizeof header) == sizeof header;
    for (int i = 0; i < PARTS && written; ++i)
        written = write(file, parts[i], header.bytes[i]) == (ssize_t)header.bytes[i];
    if (close(file) != 0 || !written || rename(draft, path) != 0)
        unlink(draft);
}
