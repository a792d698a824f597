/* The PTX of each satom_method. Every rendering wraps this text. */
#ifndef SATOM_LOWER_METHODS_H
#define SATOM_LOWER_METHODS_H

#include "instruction.h"

/* A result is written only once every input has been read. */
void emit_access(emitter *ptx, const access_spec *access, const operands *names);
void emit_sequence(emitter *ptx, const sequence_spec *sequence, const operands *names);

#endif
