/* The text that a compiler is given: the caller's, and the headers that are built in. */
#ifndef SATOM_JIT_SOURCE_H
#define SATOM_JIT_SOURCE_H

#include "definition.h"

#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* headers.c.in defines these. A name is such as "satom/atomic.h". */
extern const int satom_header_count;
extern const char *const satom_header_names[];
extern const char *const satom_header_texts[];

/* Checks the caller's arguments, and fills in their part of a request whose target is set. The
 * caller frees `request->source`. */
satom_status satom_read_request(const char *name, const char *source,
                                const satom_kernel_options *options, compile_request *request);

/* Whether a flag goes into the source, as a #define or an #undef, and not to the compiler. NVRTC's
 * own header fails under -DT=float, and OpenCL splits its options at spaces. */
bool satom_flag_is_macro(const char *flag);

/* The whole file to compile: `before`, <satom/portable.h>, those macros, the source under its own
 * file name and line numbers, and `after`. As satom_format. */
char *satom_translation_unit(const char *before, const compile_request *request, const char *after);

/* Whether the code depends on nothing outside the request, such as a file or the date. */
bool satom_is_self_contained(const compile_request *request);

#endif
