/* A growing array. */
#ifndef SATOM_JIT_OPENCL_LIST_H
#define SATOM_JIT_OPENCL_LIST_H

#include <stdlib.h>
#include <string.h>

#define LIST(item)                                                                                 \
    struct {                                                                                       \
        item *all;                                                                                 \
        size_t count;                                                                              \
    }
#define PUSH(list, item) ((list).all = appended((list).all, &(list).count, &(item), sizeof(item)))

/* A list doubles whenever its count is a power of two. Without memory, it is freed. */
static inline void *appended(void *all, size_t *count, const void *item, size_t item_bytes) {
    char *grown = *count & (*count - 1) ? all : realloc(all, (2 * *count + 1) * item_bytes);
    if (grown)
        memcpy(grown + (*count)++ * item_bytes, item, item_bytes);
    else
        free(all);
    return grown;
}

#endif
