#include "emitter.h"

void start_line(emitter *ptx) {
    put_string(ptx->out, ptx->line_start);
    for (int level = 0; level < ptx->depth; level++)
        put_string(ptx->out, ptx->indent);
}

void emit_rest(emitter *ptx, const char *template, ...) {
    va_list arguments;
    va_start(arguments, template);
    put_list(ptx->out, template, arguments);
    va_end(arguments);
    put_string(ptx->out, ptx->line_end);
}

void emit(emitter *ptx, const char *template, ...) {
    start_line(ptx);
    va_list arguments;
    va_start(arguments, template);
    put_list(ptx->out, template, arguments);
    va_end(arguments);
    put_string(ptx->out, ptx->line_end);
}

void emit_label(emitter *ptx, const char *name) {
    ptx->depth--;
    emit(ptx, "^~s:", name);
    ptx->depth++;
}

void open_block(emitter *ptx) {
    emit(ptx, "{");
    ptx->depth++;
}

void close_block(emitter *ptx) {
    ptx->depth--;
    emit(ptx, "}");
}
