/* The text that a compiler is given: the caller's, and the headers that are built in. */
#ifndef SATOM_JIT_SOURCE_H
#define SATOM_JIT_SOURCE_H

#include "definition.h"

#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Headers.cmake generates these. A name is such as "satom/atomic.h". */
extern const int satom_header_count;
extern const char *const satom_header_names[];
extern const char *const satom_header_texts[];
extern const char satom_header_digest[];

/* Checks the caller's arguments, and fills in their part of a recipe whose target is set. The
 * caller frees `wanted->source`. */
satom_status satom_read_recipe(const char *name, const char *source,
                               const satom_kernel_options *options, recipe *wanted);

/* Whether a flag goes into the source, as a #define or an #undef, and not to the compiler. NVRTC's
 * own header fails under -DT=float, and OpenCL splits its options at spaces. */
bool satom_flag_is_macro(const char *flag);

/* Appends the vocabulary, those macros, and then the source under its own file name and line
 * numbers. */
void satom_append_source(text *to, const recipe *wanted);

/* Whether the code depends on nothing outside the recipe, such as a file or the date. */
bool satom_is_self_contained(const recipe *wanted);

#endif
