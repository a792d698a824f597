/* How the library's code fails. */
#ifndef SATOM_RUNTIME_STATUS_H
#define SATOM_RUNTIME_STATUS_H

#include "sized.h"

#include <satom/runtime.h>

__attribute__((format(printf, 1, 2))) void satom_set_message(const char *format, ...);

/* Sets the thread's message and gives the status. As macros, these show an analyser that a failure
 * is never SATOM_OK. */
#define FAIL(status, ...) (satom_set_message(__VA_ARGS__), (status))
#define INVALID(...) FAIL(SATOM_INVALID_ARGUMENT, __VA_ARGS__)

/* Returns from the calling function unless the call succeeds. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const satom_status tried = (call);                                                         \
        if (tried != SATOM_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Whether a wait saw the stream's work through. A bad index in earlier work does not stop it. */
#define WORK_RAN(status) ((status) == SATOM_OK || (status) == SATOM_BAD_INDEX)

/* Returns from the calling function if the argument is null. */
#define REQUIRE(pointer)                                                                           \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return INVALID("%s: `%s` is null", __func__, #pointer);                                \
    } while (0)

/* The same, and if the `size` that starts the struct cannot be right. */
#define REQUIRE_SIZED(pointer, type)                                                               \
    do {                                                                                           \
        REQUIRE(pointer);                                                                          \
        if (!has_struct_size(pointer))                                                             \
            return INVALID("`%s->size` is %zu: set it to sizeof(%s)", #pointer, (pointer)->size,   \
                           #type);                                                                 \
    } while (0)

/* The same, and then copies the struct to `own`, which has every member of this version. */
#define READ_SIZED(pointer, type, own)                                                             \
    do {                                                                                           \
        REQUIRE_SIZED(pointer, type);                                                              \
        if (!read_sized(own, sizeof(type), pointer))                                               \
            return INVALID("the %s sets members that this version of libsatom lacks", #type);      \
    } while (0)

#endif
