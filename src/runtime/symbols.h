/* Fills a table of function pointers from a library that was loaded at run time. */
#ifndef SATOM_RUNTIME_SYMBOLS_H
#define SATOM_RUNTIME_SYMBOLS_H

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

typedef struct symbol {
    const char *name;
    size_t offset; /* of its pointer in the table */
} symbol;

/* Gives the name of the first one that the library lacks, or null. */
static inline const char *bind_symbols(void *library, const symbol *symbols, size_t count,
                                       void *table) {
    for (size_t i = 0; i < count; ++i) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return symbols[i].name;
        memcpy((char *)table + symbols[i].offset, (const void *)&function, sizeof function);
    }
    return NULL;
}

#endif
