/* The forms that wrap a sequence. Each writes one whole text. */
#ifndef SATOM_LOWER_FORMATS_H
#define SATOM_LOWER_FORMATS_H

#include "methods.h"
#include "plan.h"

void put_module(text *out, const lowering *lowered, const char *name);
void put_cuda(text *out, const lowering *lowered, const char *name);
void put_llvm(text *out, const lowering *lowered, const char *name, int opaque_pointers);
void put_json(text *out, const lowering *lowered, const operands *names);

/* The first lines of a PTX file. */
void put_ptx_preamble(text *out, satom_target target);

#endif
