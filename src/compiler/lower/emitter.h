/* Writes PTX statements, either plain or inside another language's string. */
#ifndef SATOM_LOWER_EMITTER_H
#define SATOM_LOWER_EMITTER_H

#include "text.h"

typedef struct emitter {
    text *out;
    const char *line_start;
    const char *line_end;
    const char *indent;
    int depth;
} emitter;

static inline emitter plain_emitter(text *out, int depth) {
    return (emitter){out, "", "\n", "\t", depth};
}

/* One statement. start_line() leaves it open, for emit_rest(). */
void emit(emitter *ptx, const char *template, ...);
void start_line(emitter *ptx);
void emit_rest(emitter *ptx, const char *template, ...);

void emit_label(emitter *ptx, const char *name);

/* Registers and labels are local to their braces, which is what lets a sequence be used twice. */
void open_block(emitter *ptx);
void close_block(emitter *ptx);

#endif
