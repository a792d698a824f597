/* The device library as a PTX module for one target. Its pointers are generic, and so are its
 * accesses: beside a call, naming the space would gain little and triple the module. */
#include "formats.h"
#include "library.h"

#include <string.h>

#define ASKED_PARAMETERS ".reg .b64 %name, .reg .b32 %order, .reg .b32 %failure, .reg .b32 %scope"
#define ASKED "%name, %order, %failure, %scope"

/* Pads with zeros up to `size` bytes. */
static void put_initializer(text *out, const char *string, size_t size) {
    for (size_t i = 0; i < size; i++)
        put(out, i ? ", ~d" : "~d", i < strlen(string) ? string[i] : 0);
}

static void put_constant_string(text *out, const char *name, const char *string) {
    put(out, ".global .b8 ^library_~s[~d] = {", name, (int)strlen(string) + 1);
    put_initializer(out, string, strlen(string) + 1);
    put(out, "};\n");
}

static void put_constants(text *out) {
    put(out,
        ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 list);\n\n");
    put_constant_string(out, "message", REFUSAL_MESSAGE "\n");
    put_constant_string(out, "message_of_cas", REFUSAL_MESSAGE_OF_CAS "\n");
    put(out, ".global .b8 ^library_words[~d] = {", (UNKNOWN_ROW + 1) * WORD_WIDTH);
    for (int row = 0; row <= UNKNOWN_ROW; row++) {
        put(out, row ? ",\n\t" : "\n\t");
        put_initializer(out, word_of_row(row), WORD_WIDTH);
    }
    put(out, "};\n\n");
}

static void put_row_function(text *out) {
    emitter ptx = plain_emitter(out, 1);
    put(out, ".func (.reg .b32 %row) ^library_row(.reg .b32 %value)\n{\n");
    emit(&ptx, ".reg .pred %p;");
    emit(&ptx, "mov.b32 %row, ~d;", UNKNOWN_ROW);
    for (int row = 0; row < UNKNOWN_ROW; row++) {
        emit(&ptx, "setp.eq.b32 %p, %value, ~x;", value_of_row(row));
        emit(&ptx, "selp.b32 %row, ~d, %row, %p;", row);
    }
    emit(&ptx, "ret;");
    put(out, "}\n\n");
}

static void emit_scope_row(emitter *ptx, const char *row) {
    emit(ptx, "and.b32 ~s, %scope, ~x;", row, SATOM_SCOPE_PART(~0));
    emit(ptx, "call (~s), ^library_row, (~s);", row, row);
}

/* The word for %row, and then the number. */
static void emit_word_argument(emitter *ptx, int offset, const char *number) {
    emit(ptx, "mad.wide.u32 %pointer, %row, ~d, %words;", WORD_WIDTH);
    emit(ptx, "st.local.b64 [arguments+~d], %pointer;", offset);
    emit(ptx, "st.local.b32 [arguments+~d], ~s;", offset + 8, number);
}

static void put_refusal(text *out, int sm) {
    emitter ptx = plain_emitter(out, 1);
    put(out, ".func ^library_refuse(" ASKED_PARAMETERS ")\n{\n");
    emit(&ptx, ".local .align 8 .b8 arguments[64];");
    emit(&ptx, ".reg .pred %is_cas;");
    emit(&ptx, ".reg .b32 %row;");
    emit(&ptx, ".reg .b64 %words, %pointer;");
    emit(&ptx, "st.local.b64 [arguments], %name;");
    emit(&ptx, "st.local.b32 [arguments+8], ~d;", sm);
    emit(&ptx, "cvta.global.u64 %words, ^library_words;");
    emit_scope_row(&ptx, "%row");
    emit_word_argument(&ptx, 16, "%scope");
    emit(&ptx, "call (%row), ^library_row, (%order);");
    emit_word_argument(&ptx, 32, "%order");
    emit(&ptx, "call (%row), ^library_row, (%failure);");
    emit_word_argument(&ptx, 48, "%failure");
    emit(&ptx, "setp.ne.b32 %is_cas, %failure, ~d;", NO_FAILURE);
    emit(&ptx, "cvta.global.u64 %words, ^library_message;");
    emit(&ptx, "@%is_cas cvta.global.u64 %words, ^library_message_of_cas;");
    emit(&ptx, "cvta.local.u64 %pointer, arguments;");
    open_block(&ptx);
    emit(&ptx, ".param .b32 count;");
    emit(&ptx, ".param .b64 format;");
    emit(&ptx, ".param .b64 list;");
    emit(&ptx, "st.param.b64 [format], %words;");
    emit(&ptx, "st.param.b64 [list], %pointer;");
    emit(&ptx, "call (count), vprintf, (format, list);");
    close_block(&ptx);
    emit(&ptx, "trap;");
    put(out, "}\n\n");
}

static void put_key_function(text *out, satom_target target) {
    order_case cases[MAX_ORDER_CASES];
    const int count = list_order_cases(target, cases);
    emitter ptx = plain_emitter(out, 1);
    put(out, ".func (.reg .b32 %key) ^library_key(.reg .b32 %access, .reg .b32 %order, "
             ".reg .b32 %failure, .reg .b32 %scope)\n{\n");
    emit(&ptx, ".reg .pred %p;");
    emit(&ptx, ".reg .b32 %code, %part;");
    emit(&ptx, "call (%part), ^library_row, (%order);");
    emit(&ptx, "mad.lo.u32 %code, %access, ~d, %part;", 1 << ROW_BITS);
    emit(&ptx, "call (%part), ^library_row, (%failure);");
    emit(&ptx, "mad.lo.u32 %code, %code, ~d, %part;", 1 << ROW_BITS);
    emit(&ptx, "mov.b32 %key, ~x;", KEY_INVALID);
    for (int i = 0; i < count; i++) {
        emit(&ptx, "setp.eq.b32 %p, %code, ~x;", cases[i].code);
        emit(&ptx, "selp.b32 %key, ~x, %key, %p;",
             cases[i].key | row_of(SATOM_GENERIC) << KEY_SPACE_SHIFT);
    }
    emit_scope_row(&ptx, "%part");
    emit(&ptx, "or.b32 %key, %key, %part;");
    /* Any space will do, or none, but not a value that is neither. */
    emit(&ptx, "and.b32 %part, %scope, ~x;", SATOM_SPACE_PART(~0));
    emit(&ptx, "call (%part), ^library_row, (%part);");
    emit(&ptx, "setp.lt.u32 %p, %part, ~d;", FIRST_SPACE_ROW);
    emit(&ptx, "setp.gt.or.u32 %p, %part, ~d, %p;", ZERO_ROW);
    emit(&ptx, "selp.b32 %key, ~x, %key, %p;", KEY_INVALID);
    emit(&ptx, "ret;");
    put(out, "}\n\n");
}

/* Runs the sequence for %key, or refuses. */
static void emit_dispatch(emitter *ptx, function f, satom_target target) {
    static const operands names = {
        "%cell", {"%value0", "%value1"}, {"%expected0", "%expected1"}, {"%old0", "%old1"}};
    variants known = {0};
    dispatch table = {0};
    make_dispatch(f, target, /* generic only */ 1, &known, &table);
    for (int i = 0; i < table.count; i++) {
        emit(ptx, "setp.eq.b32 %p, %key, ~x;", table.cases[i].key);
        emit(ptx, "@%p bra variant~d;", table.cases[i].variant);
    }
    emit(ptx, "call ^library_refuse, (" ASKED ");");
    emit(ptx, "bra served;");
    for (int i = 0; i < known.count; i++) {
        put(ptx->out, "variant~d:\n", i);
        emit_sequence(ptx, &known.sequences[i], &names);
        emit(ptx, "bra served;");
    }
    put(ptx->out, "served:\n");
}

static void put_fence_function(text *out, satom_target target) {
    emitter ptx = plain_emitter(out, 1);
    put(out, ".func ^library_fence(.reg .b32 %key, " ASKED_PARAMETERS ")\n{\n");
    emit(&ptx, ".reg .pred %p;");
    emit_dispatch(&ptx, (function){.op = SATOM_OP_FENCE}, target);
    emit(&ptx, "ret;");
    put(out, "}\n\n");
}

/* The calling convention widens a value to 32 bits. */
static int parameter_bits(function f) {
    return SATOM_BYTES(f.type) <= 4 ? 32 : 64;
}

static void put_signature(text *out, function f) {
    put(out, ".visible .func ");
    if (f.op == SATOM_OP_CAS || (has_result(f) && !by_pointer(f)))
        put(out, "(.param .b~d result) ", f.op == SATOM_OP_CAS ? 32 : parameter_bits(f));
    put_function_name(out, f);
    put(out, f.op == SATOM_OP_FENCE ? "(" : "(.param .b64 cell, ");
    if (f.op == SATOM_OP_CAS)
        put(out, ".param .b64 expected, ");
    if (takes_value(f.op))
        put(out, ".param .b~d value, ", parameter_bits(f));
    if (by_pointer(f) && has_result(f) && f.op != SATOM_OP_CAS)
        put(out, ".param .b64 old, ");
    put(out, ".param .b32 order, ~s.param .b32 scope)\n{\n",
        f.op == SATOM_OP_CAS ? ".param .b32 failure, " : "");
}

static void emit_read_through(emitter *ptx, int type, const char *name) {
    emit(ptx, "ld.param.b64 %pointer, [~s];", name);
    for (int i = 0; i < register_count(type); i++)
        emit(ptx, "ld.b~d %~s~d, [%pointer+~d];", memory_bits(type), name, i, 8 * i);
}

static void emit_write_old(emitter *ptx, const char *guard, int type, const char *name) {
    emit(ptx, "ld.param.b64 %pointer, [~s];", name);
    for (int i = 0; i < register_count(type); i++)
        emit(ptx, "~sst.b~d [%pointer+~d], %old~d;", guard, memory_bits(type), 8 * i, i);
}

static void emit_result(emitter *ptx, function f) {
    const int bits = register_bits(f.type);
    if (f.op == SATOM_OP_CAS) {
        emit(ptx, "setp.eq.b~d %p, %old0, %expected0;", bits);
        if (by_pointer(f))
            emit(ptx, "setp.eq.and.b64 %p, %old1, %expected1, %p;");
        emit_write_old(ptx, "@!%p ", f.type, "expected");
        emit(ptx, "selp.b32 %word, 1, 0, %p;");
        emit(ptx, "st.param.b32 [result], %word;");
    } else if (by_pointer(f)) {
        emit_write_old(ptx, "", f.type, "old");
    } else if (bits == 16) {
        const char *sign = SATOM_KIND(f.type) == SATOM_KIND_SIGNED ? "s" : "u";
        emit(ptx, "cvt.~s32.~s~d %word, %old0;", sign, sign, memory_bits(f.type));
        emit(ptx, "st.param.b32 [result], %word;");
    } else {
        emit(ptx, "st.param.b~d [result], %old0;", bits);
    }
}

static void emit_fence_if(emitter *ptx, int flag) {
    emit(ptx, "and.b32 %word, %orders, ~x;", flag);
    emit(ptx, "setp.ne.b32 %p, %word, 0;");
    emit(ptx, "@%p call ^library_fence, (%fence_key, " ASKED ");");
}

static void emit_access_body(emitter *ptx, function f, satom_target target) {
    emit(ptx, ".reg .b64 %cell, %pointer;");
    emit(ptx, ".reg .b~d %expected<2>, %value<2>, %old<2>;", register_bits(f.type));
    emit(ptx, "ld.param.b64 %cell, [cell];");
    if (f.op == SATOM_OP_CAS)
        emit_read_through(ptx, f.type, "expected");
    if (takes_value(f.op) && by_pointer(f))
        emit_read_through(ptx, f.type, "value");
    else if (takes_value(f.op))
        emit(ptx, "ld.param.b~d %value0, [value];", memory_bits(f.type));

    emit(ptx, "call (%orders), ^library_key, (~d, %order, %failure, %scope);", access_of(f));
    emit(ptx, "and.b32 %key, %orders, ~x;", ~(KEY_FENCE_BEFORE | KEY_FENCE_AFTER));
    emit(ptx, "and.b32 %fence_key, %key, ~x;", (1 << ROW_BITS) - 1);
    emit(ptx, "or.b32 %fence_key, %fence_key, ~x;", row_of(SATOM_SEQ_CST) << KEY_QUALIFIER_SHIFT);
    emit_fence_if(ptx, KEY_FENCE_BEFORE);
    emit_dispatch(ptx, f, target);
    if (!satom_has(target, SATOM_FEATURE_MEMORY_MODEL))
        emit_fence_if(ptx, KEY_FENCE_AFTER);
    if (has_result(f))
        emit_result(ptx, f);
}

static void emit_fence_body(emitter *ptx) {
    emit_scope_row(ptx, "%key");
    emit(ptx, "call (%word), ^library_row, (%order);");
    emit(ptx, "mad.lo.u32 %key, %word, ~x, %key;", 1 << KEY_QUALIFIER_SHIFT);
    emit(ptx, "call ^library_fence, (%key, " ASKED ");");
}

static void put_public_function(text *out, function f, satom_target target) {
    char name[64] = "";
    put_function_name(&(text){name, sizeof name - 1, 0}, f);
    put_constant_string(out, name, name);
    put_signature(out, f);

    emitter ptx = plain_emitter(out, 1);
    emit(&ptx, ".reg .pred %p;");
    emit(&ptx, ".reg .b32 %order, %failure, %scope, %orders, %key, %fence_key, %word;");
    emit(&ptx, ".reg .b64 %name;");
    emit(&ptx, "cvta.global.u64 %name, ^library_~s;", name);
    emit(&ptx, "ld.param.b32 %order, [order];");
    emit(&ptx, "ld.param.b32 %scope, [scope];");
    emit(&ptx, f.op == SATOM_OP_CAS ? "ld.param.b32 %failure, [failure];" : "mov.b32 %failure, ~d;",
         NO_FAILURE);
    if (f.op == SATOM_OP_FENCE)
        emit_fence_body(&ptx);
    else
        emit_access_body(&ptx, f, target);
    emit(&ptx, "ret;");
    put(out, "}\n\n");
}

void put_ptx_library(text *out, satom_target target) {
    put(out, "// satom's device library. Written by `satom library --emit ptx`.\n");
    put_ptx_preamble(out, target);
    put_constants(out);
    put_row_function(out);
    put_refusal(out, target.sm);
    put_key_function(out, target);
    put_fence_function(out, target);
    for (function f = {.op = -1}; next_function(&f);)
        put_public_function(out, f, target);
}
