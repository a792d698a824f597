/* Binaries on disk. Nothing here fails: an entry that cannot be read is missing, and one that
 * cannot be written is dropped. Any threads and processes may share the folder. */
#ifndef SATOM_JIT_CACHE_H
#define SATOM_JIT_CACHE_H

#include "definition.h"

#include <limits.h>

typedef struct cache_entry {
    uint64_t key[2];
    char folder[PATH_MAX]; /* empty if the compile request cannot be cached */
} cache_entry;

void satom_cache_locate(const compile_request *request, cache_entry *entry);

bool satom_cache_read(const cache_entry *entry, binary *compiled);

void satom_cache_write(const cache_entry *entry, const binary *compiled);

/* The path of `name` in the user's cache folder. False if there is none. */
bool satom_user_cache_path(const char *name, char path[PATH_MAX]);

/* Makes a folder and its parents, for their owner alone. False if it cannot then be written. */
bool satom_make_folder(const char *path);

#endif
