/* Holds a launch against the kernel's signature and limits. */
#include "definition.h"

#include <inttypes.h>
#include <stdio.h>

static satom_status check_sizes(const definition *kernel, const char *what, const uint64_t sizes[3],
                                const uint64_t limits[3]) {
    for (int axis = 0; axis < 3; ++axis)
        if (sizes[axis] == 0 || sizes[axis] > limits[axis])
            return INVALID("%.128s: the %s's size along %c is %" PRIu64
                           ", and must be from 1 to %" PRIu64,
                           kernel->name, what, "xyz"[axis], sizes[axis], limits[axis]);
    return SATOM_OK;
}

static satom_status check_total(const definition *kernel, const char *what, uint64_t count,
                                const char *unit, uint64_t limit) {
    if (count <= limit)
        return SATOM_OK;
    return INVALID("%.128s: the %s has %" PRIu64 " %s, and this kernel's limit is %" PRIu64,
                   kernel->name, what, count, unit, limit);
}

static satom_status check_shape(const definition *kernel, const satom_launch_shape *shape) {
    const launch_limits *limits = &kernel->limits;
    const uint64_t *grid = shape->grid, *block = shape->block;
    TRY(check_sizes(kernel, "grid", grid, limits->grid));
    TRY(check_sizes(kernel, "block", block, limits->block));
    TRY(check_total(kernel, "grid", grid[0] * grid[1] * grid[2], "blocks", limits->blocks));
    TRY(check_total(kernel, "block", block[0] * block[1] * block[2], "threads",
                    limits->block_threads));
    return check_total(kernel, "launch", shape->shared_bytes, "bytes of dynamic shared memory",
                       limits->shared_bytes);
}

typedef struct phrase {
    char words[64];
} phrase;

static phrase describe(bool is_pointer, int type, uint64_t bytes) {
    phrase said;
    const char *word = satom_word_of(SATOM_TYPE_WORDS, type);
    if (word)
        snprintf(said.words, sizeof said.words, "%s %s",
                 is_pointer ? "a pointer to" : "a value of type", word);
    else if (is_pointer)
        snprintf(said.words, sizeof said.words, "a pointer");
    else
        snprintf(said.words, sizeof said.words, "a struct of %" PRIu64 " bytes", bytes);
    return said;
}

static bool fits(parameter taken, const satom_argument *given) {
    if (taken.is_pointer)
        return given->kind == SATOM_BY_POINTER &&
               (given->type == taken.type || given->type == SATOM_UNTYPED ||
                taken.type == SATOM_UNTYPED);
    return given->kind == SATOM_BY_VALUE && given->type == taken.type &&
           (taken.type != SATOM_UNTYPED || given->bytes == taken.bytes);
}

static satom_status check_argument(const definition *kernel, size_t index,
                                   const satom_argument *given) {
#define WRONG(format, ...)                                                                         \
    INVALID("%.128s: argument %zu " format, kernel->name, index + 1, __VA_ARGS__)
    const parameter taken = kernel->compiled.parameters[index];
    if (given->kind != SATOM_BY_VALUE && given->kind != SATOM_BY_POINTER)
        return WRONG("has kind %d, which is neither SATOM_BY_VALUE nor SATOM_BY_POINTER",
                     given->kind);
    if (given->type != taken.type && given->type != SATOM_UNTYPED &&
        !satom_word_of(SATOM_TYPE_WORDS, given->type))
        return WRONG("has type %d, which is no satom_type", given->type);
    if (!fits(taken, given))
        return WRONG("is %s, but the kernel takes %s",
                     describe(given->kind == SATOM_BY_POINTER, given->type, given->bytes).words,
                     describe(taken.is_pointer, taken.type, taken.bytes).words);
    if (!taken.is_pointer && !given->data)
        return WRONG("is a value, and its `%s` is null", "data");
    if (taken.is_pointer && taken.bytes && (uintptr_t)given->data % taken.bytes != 0)
        return WRONG("is not aligned to its %" PRIu32 "-byte elements", taken.bytes);
    return SATOM_OK;
#undef WRONG
}

satom_status satom_check_launch(const definition *kernel, const satom_launch_shape *shape,
                                const satom_argument *arguments, size_t argument_count) {
    const size_t wanted = kernel->compiled.parameter_count;
    if (argument_count != wanted)
        return INVALID("%.128s takes %zu argument%s, but was given %zu", kernel->name, wanted,
                       wanted == 1 ? "" : "s", argument_count);
    if (wanted && !arguments)
        return INVALID("%.128s: `arguments` is null", kernel->name);
    for (size_t i = 0; i < wanted; ++i)
        TRY(check_argument(kernel, i, &arguments[i]));
    return check_shape(kernel, shape);
}
