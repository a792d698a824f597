/* The device library as one LLVM module for every target.
 *
 * The sm is always tested first, by a branch of its own. NVVMReflect folds such a branch even at
 * -O0, so no instruction that the target lacks is left for ptxas to reject. */
#include "inline_asm.h"
#include "library.h"
#include "request.h"
#include "words.h"

#include <string.h>

#define INLINED "alwaysinline nounwind"
/* What was asked, which goes along so that a refusal can print it. */
#define ASKED "ptr %name, i32 %order, i32 %failure, i32 %scope"
#define READ_ARCH                                                                                  \
    "  %arch = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(1) @satom.arch to "       \
    "ptr))\n"

static void put_constant_string(text *out, const char *name, const char *string, int with_newline) {
    put(out, "@~s = private unnamed_addr addrspace(1) constant [~d x i8] c\"~s~s\\00\"\n", name,
        (int)strlen(string) + 1 + with_newline, string, with_newline ? "\\0A" : "");
}

static void put_preamble(text *out, int ptx) {
    put(out,
        "; satom's device library. Written by `satom library --emit llvm`.\n"
        "; Give opt and llc the target's -mcpu, and llc -mattr=+ptx~d or later.\n"
        "target datalayout = \"e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64\"\n"
        "target triple = \"nvptx64-nvidia-cuda\"\n\n"
        "declare i32 @__nvvm_reflect(ptr)\n"
        "declare i32 @vprintf(ptr, ptr)\n"
        "declare void @llvm.trap()\n"
        "declare i1 @llvm.is.constant.i1(i1)\n"
        "declare i1 @llvm.nvvm.isspacep.global(ptr)\n"
        "declare i1 @llvm.nvvm.isspacep.shared(ptr)\n\n",
        ptx);
    put_constant_string(out, "satom.arch", "__CUDA_ARCH", 0);
    put_constant_string(out, "satom.message", REFUSAL_MESSAGE, 1);
    put_constant_string(out, "satom.message_of_cas", REFUSAL_MESSAGE_OF_CAS, 1);
    put(out, "@satom.words = private unnamed_addr addrspace(1) constant [~d x i8] c\"",
        (UNKNOWN_ROW + 1) * WORD_WIDTH);
    for (int row = 0; row <= UNKNOWN_ROW; row++) {
        put(out, "~s", word_of_row(row));
        for (size_t used = strlen(word_of_row(row)); used < WORD_WIDTH; used++)
            put(out, "\\00");
    }
    put(out, "\"\n\n");
}

static void put_rows(text *out) {
    put(out,
        "define internal i32 @satom.row(i32 %value) " INLINED " {\n"
        "  switch i32 %value, label %row~d [\n",
        UNKNOWN_ROW);
    for (int row = 0; row < UNKNOWN_ROW; row++)
        put(out, "    i32 ~d, label %row~d\n", value_of_row(row), row);
    put(out, "  ]\n");
    for (int row = 0; row <= UNKNOWN_ROW; row++)
        put(out, "row~d:\n  ret i32 ~d\n", row, row);
    put(out,
        "}\n\ndefine internal i32 @satom.scope_row(i32 %scope) " INLINED " {\n"
        "  %bare_scope = and i32 %scope, ~d\n"
        "  %row = call i32 @satom.row(i32 %bare_scope)\n"
        "  ret i32 %row\n}\n\n",
        SATOM_SCOPE_PART(~0));
}

static void put_refusal(text *out) {
    static const char *const arguments[] = {
        "ptr %name",       "i32 %sm",    "ptr %scope.word",   "i32 %scope",
        "ptr %order.word", "i32 %order", "ptr %failure.word", "i32 %failure"};
    put(out,
        "define internal ptr @satom.word(i32 %value) " INLINED " {\n"
        "  %row = call i32 @satom.row(i32 %value)\n"
        "  %words = addrspacecast ptr addrspace(1) @satom.words to ptr\n"
        "  %word = getelementptr [~d x i8], ptr %words, i32 %row\n"
        "  ret ptr %word\n}\n\n",
        WORD_WIDTH);
    put(out,
        "; Only a compare-exchange has a failure order other than 0.\n"
        "define internal void @satom.refuse(" ASKED ") cold noinline nounwind {\n"
        "  %arguments = alloca [~d x i64], align 8\n" READ_ARCH "  %sm = udiv i32 %arch, 10\n"
        "  %bare_scope = and i32 %scope, ~d\n"
        "  %scope.word = call ptr @satom.word(i32 %bare_scope)\n"
        "  %order.word = call ptr @satom.word(i32 %order)\n"
        "  %failure.word = call ptr @satom.word(i32 %failure)\n",
        COUNT_OF(arguments), SATOM_SCOPE_PART(~0));
    for (int i = 0; i < COUNT_OF(arguments); i++)
        put(out, "  %slot~d = getelementptr i64, ptr %arguments, i32 ~d\n  store ~s, ptr %slot~d\n",
            i, i, arguments[i], i);
    put(out,
        "  %is_cas = icmp ne i32 %failure, ~d\n"
        "  %message = select i1 %is_cas, ptr addrspace(1) @satom.message_of_cas, "
        "ptr addrspace(1) @satom.message\n"
        "  %format = addrspacecast ptr addrspace(1) %message to ptr\n"
        "  call i32 @vprintf(ptr %format, ptr %arguments)\n"
        "  call void @llvm.trap()\n"
        "  unreachable\n}\n\n",
        NO_FAILURE);
}

/* Opens the block for the targets from `sm` up. Older ones go on to below_sm_<sm>. */
static void put_target_test(text *out, int sm) {
    put(out,
        "  %is_sm_~d = icmp uge i32 %arch, ~d\n"
        "  br i1 %is_sm_~d, label %sm_~d, label %below_sm_~d\nsm_~d:\n",
        sm, sm * 10, sm, sm, sm, sm);
}

static void put_order_switch(text *out, satom_target target) {
    order_case cases[MAX_ORDER_CASES];
    const int count = list_order_cases(target, cases);
    put(out, "  switch i32 %code, label %invalid [\n");
    for (int i = 0; i < count; i++)
        put(out, "    i32 ~d, label %sm_~d.~d\n", cases[i].code, target.sm, i);
    put(out, "  ]\n");
    for (int i = 0; i < count; i++)
        put(out, "sm_~d.~d:\n  ret i32 ~d\n", target.sm, i, cases[i].key);
}

static void put_key_of_orders(text *out) {
    const satom_target with_model = satom_feature_needs(SATOM_FEATURE_MEMORY_MODEL);
    put(out,
        "define internal i32 @satom.key_of_orders(i32 %access, i32 %order, i32 %failure) " INLINED
        " {\n" READ_ARCH "  %order_row = call i32 @satom.row(i32 %order)\n"
        "  %failure_row = call i32 @satom.row(i32 %failure)\n"
        "  %high = shl i32 %access, ~d\n"
        "  %middle = shl i32 %order_row, ~d\n"
        "  %upper = or i32 %high, %middle\n"
        "  %code = or i32 %upper, %failure_row\n",
        2 * ROW_BITS, ROW_BITS);
    put_target_test(out, with_model.sm);
    put_order_switch(out, with_model);
    put(out, "below_sm_~d:\n", with_model.sm);
    put_order_switch(out, satom_make_target(known_sm(0), with_model.ptx));
    put(out, "invalid:\n  ret i32 ~d\n}\n\n", KEY_INVALID);
}

static void put_key_of_place(text *out) {
    put(out,
        "; A space that the caller does not name is used only if the optimizer can tell it.\n"
        "define internal i32 @satom.key_of_place(ptr %cell, i32 %scope) " INLINED " {\n"
        "  %is_global = call i1 @llvm.nvvm.isspacep.global(ptr %cell)\n"
        "  %is_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %cell)\n"
        "  %knows_global = call i1 @llvm.is.constant.i1(i1 %is_global)\n"
        "  %knows_shared = call i1 @llvm.is.constant.i1(i1 %is_shared)\n"
        "  %global = select i1 %knows_global, i1 %is_global, i1 false\n"
        "  %shared = select i1 %knows_shared, i1 %is_shared, i1 false\n"
        "  %if_not_global = select i1 %shared, i32 ~d, i32 ~d\n"
        "  %found = select i1 %global, i32 ~d, i32 %if_not_global\n"
        "  %named = and i32 %scope, ~d\n"
        "  %is_named = icmp ne i32 %named, 0\n"
        "  %space = select i1 %is_named, i32 %named, i32 %found\n"
        "  %space_row = call i32 @satom.row(i32 %space)\n"
        "  %scope_row = call i32 @satom.scope_row(i32 %scope)\n"
        "  %upper = shl i32 %space_row, ~d\n"
        "  %key = or i32 %upper, %scope_row\n"
        "  ret i32 %key\n}\n\n",
        SATOM_SHARED, SATOM_GENERIC, SATOM_GLOBAL, SATOM_SPACE_PART(~0), KEY_SPACE_SHIFT);
}

static void put_fence_if(text *out) {
    put(out,
        "define internal void @satom.fence_if(i32 %flag, i32 %orders, " ASKED ") " INLINED " {\n"
        "  %bit = and i32 %orders, %flag\n"
        "  %is_needed = icmp ne i32 %bit, 0\n"
        "  br i1 %is_needed, label %needed, label %done\n"
        "needed:\n"
        "  %scope_row = call i32 @satom.scope_row(i32 %scope)\n"
        "  %key = or i32 %scope_row, ~d\n"
        "  call void @satom.fence(i32 %key, " ASKED ")\n"
        "  br label %done\n"
        "done:\n  ret void\n}\n\n",
        row_of(SATOM_SEQ_CST) << KEY_QUALIFIER_SHIFT);
}

/* The function whose sequences also serve `f`. Signedness rarely matters, and where no target has
 * an instruction, dropping the result changes nothing. */
static function core_of(function f) {
    if (f.op == SATOM_OP_FENCE)
        return f;
    const int has_red = satom_instruction_needs(f.op, SATOM_COMPONENT_TYPE(f.type)).sm != 0 ||
                        satom_emulation_for(f.op, f.type) == SATOM_METHOD_WORD_BITS;
    return (function){f.op == SATOM_OP_ADD_EXACT && f.type != SATOM_F32 ? SATOM_OP_ADD : f.op,
                      satom_instruction_type(f.op, f.type), f.no_result && has_red};
}

/* With its parameters, which are also the arguments that a caller passes. */
static void put_core_name(text *out, function core) {
    if (core.op == SATOM_OP_FENCE) {
        put(out, "@satom.fence(i32 %key, " ASKED ")");
        return;
    }
    put(out, "@satom.~s.~s~s(i32 %key, " ASKED ", ptr %cell", op_word(core.op),
        type_word(core.type), core.no_result ? ".no_result" : "");
    for (int i = 0; i < register_count(core.type) && core.op == SATOM_OP_CAS; i++)
        put(out, ", ~s %expected~d", llvm_register_type(core.type), i);
    for (int i = 0; i < register_count(core.type) && takes_value(core.op); i++)
        put(out, ", ~s %value~d", llvm_register_type(core.type), i);
    put(out, ")");
}

static const char *core_result_type(function core) {
    return llvm_result_type(&(access_spec){.type = core.type, .has_result = has_result(core)});
}

static void put_switch(text *out, const dispatch *table) {
    put(out, "  switch i32 %key, label %refused [\n");
    for (int i = 0; i < table->count; i++)
        put(out, "    i32 ~d, label %v~d\n", table->cases[i].key, table->cases[i].variant);
    put(out, "  ]\n");
}

/* One switch for each run of targets that are served alike, the newest first. */
static void put_switches(text *out, function core, int ptx, variants *known) {
    dispatch newer = {0};
    dispatch older = {0};
    for (int index = known_sm_count() - 1; index >= 0; index--) {
        const int sm = known_sm(index);
        make_dispatch(core, satom_make_target(sm, at_least(ptx, satom_lowest_ptx(sm))),
                      /* generic only */ 0, known, &older);
        if (index + 1 < known_sm_count() &&
            (older.count != newer.count ||
             memcmp(older.cases, newer.cases, (size_t)older.count * sizeof *older.cases) != 0)) {
            put_target_test(out, known_sm(index + 1));
            put_switch(out, &newer);
            put(out, "below_sm_~d:\n", known_sm(index + 1));
        }
        newer = older;
    }
    put_switch(out, &newer);
}

static void put_core(text *out, function core, int ptx) {
    const char *result_type = core_result_type(core);
    variants known = {0};
    put(out, "define internal ~s ", result_type);
    put_core_name(out, core);
    put(out, " " INLINED " {\n" READ_ARCH);
    if (core.op != SATOM_OP_FENCE)
        put(out, "  %in_global = addrspacecast ptr %cell to ptr addrspace(1)\n"
                 "  %in_shared = addrspacecast ptr %cell to ptr addrspace(3)\n"
                 "  %global = ptrtoint ptr addrspace(1) %in_global to i64\n"
                 "  %shared = ptrtoint ptr addrspace(3) %in_shared to i64\n"
                 "  %generic = ptrtoint ptr %cell to i64\n");
    put_switches(out, core, ptx, &known);
    for (int i = 0; i < known.count; i++) {
        const int space = known.sequences[i].access.space;
        put(out, has_result(core) ? "v~d:\n  %old~d = " : "v~d:\n  ", i, i);
        put_llvm_asm_call(out, &known.sequences[i],
                          space == SATOM_GLOBAL   ? "%global"
                          : space == SATOM_SHARED ? "%shared"
                                                  : "%generic");
        put(out, has_result(core) ? "  ret ~s %old~d\n" : "  ret void\n", result_type, i);
    }
    put(out, "refused:\n  call void @satom.refuse(" ASKED ")\n  unreachable\n}\n\n");
}

/* As clang passes the header's type, for up to 8 bytes. */
static const char *value_type(int type) {
    return type == SATOM_F32        ? "float"
           : type == SATOM_F64      ? "double"
           : SATOM_BYTES(type) == 1 ? "i8"
                                    : llvm_register_type(type);
}

static const char *extension(int type) {
    return SATOM_BYTES(type) >= 4                  ? ""
           : SATOM_KIND(type) == SATOM_KIND_SIGNED ? "signext "
                                                   : "zeroext ";
}

static void put_signature(text *out, function f) {
    if (f.op == SATOM_OP_CAS)
        put(out, "define i32 @");
    else if (has_result(f) && !by_pointer(f))
        put(out, "define ~s~s @", extension(f.type), value_type(f.type));
    else
        put(out, "define void @");
    put_function_name(out, f);
    put(out, f.op == SATOM_OP_FENCE ? "(" : "(ptr %cell, ");
    if (f.op == SATOM_OP_CAS)
        put(out, "ptr %expected_at, ");
    if (takes_value(f.op))
        put(out, by_pointer(f) ? "ptr %value_at, " : "~s ~s%value, ", value_type(f.type),
            extension(f.type));
    if (by_pointer(f) && has_result(f) && f.op != SATOM_OP_CAS)
        put(out, "ptr %old_at, ");
    put(out, "i32 %order, ~si32 %scope) " INLINED " {\n",
        f.op == SATOM_OP_CAS ? "i32 %failure, " : "");
}

/* Sets %<name>0, and %<name>1 for 16 bytes, from %<name> or from memory at %<name>_at. */
static void put_registers(text *out, function f, const char *name, int in_memory) {
    if (by_pointer(f)) {
        put(out, "  %~s_high_at = getelementptr i64, ptr %~s_at, i32 1\n", name, name);
        put(out, "  %~s0 = load i64, ptr %~s_at\n", name, name);
        put(out, "  %~s1 = load i64, ptr %~s_high_at\n", name, name);
        return;
    }
    if (in_memory)
        put(out, "  %~s = load ~s, ptr %~s_at\n", name, value_type(f.type), name);
    put(out, "  %~s0 = ~s ~s %~s to ~s\n", name, SATOM_BYTES(f.type) == 1 ? "zext" : "bitcast",
        value_type(f.type), name, llvm_register_type(f.type));
}

static void put_comparison(text *out, function f) {
    if (by_pointer(f))
        put(out, "  %low = extractvalue { i64, i64 } %bits, 0\n"
                 "  %high = extractvalue { i64, i64 } %bits, 1\n"
                 "  %same_low = icmp eq i64 %low, %expected0\n"
                 "  %same_high = icmp eq i64 %high, %expected1\n"
                 "  %same = and i1 %same_low, %same_high\n");
    else
        put(out, "  %same = icmp eq ~s %bits, %expected0\n", llvm_register_type(f.type));
    put(out, "  br i1 %same, label %succeeded, label %failed\nsucceeded:\n  ret i32 1\nfailed:\n");
}

static void put_result(text *out, function f) {
    if (!by_pointer(f))
        put(out, "  %old = ~s ~s %bits to ~s\n", SATOM_BYTES(f.type) == 1 ? "trunc" : "bitcast",
            llvm_register_type(f.type), value_type(f.type));
    const char *old_type = by_pointer(f) ? "{ i64, i64 }" : value_type(f.type);
    const char *old = by_pointer(f) ? "%bits" : "%old";
    if (f.op == SATOM_OP_CAS) {
        put_comparison(out, f);
        put(out, "  store ~s ~s, ptr %expected_at\n  ret i32 0\n", old_type, old);
    } else {
        put(out, by_pointer(f) ? "  store ~s ~s, ptr %old_at\n  ret void\n" : "  ret ~s ~s\n",
            old_type, old);
    }
}

static void put_fence_body(text *out) {
    put(out,
        "  %scope_row = call i32 @satom.scope_row(i32 %scope)\n"
        "  %order_row = call i32 @satom.row(i32 %order)\n"
        "  %qualifier = shl i32 %order_row, ~d\n"
        "  %key = or i32 %qualifier, %scope_row\n"
        "  call void @satom.fence(i32 %key, " ASKED ")\n  ret void\n",
        KEY_QUALIFIER_SHIFT);
}

static void put_access_body(text *out, function f) {
    const function core = core_of(f);
    if (f.op == SATOM_OP_CAS)
        put_registers(out, f, "expected", 1);
    if (takes_value(f.op))
        put_registers(out, f, "value", 0);
    put(out, "  %orders = call i32 @satom.key_of_orders(i32 ~d, i32 %order, i32 %failure)\n",
        access_of(f));
    put(out,
        "  %place = call i32 @satom.key_of_place(ptr %cell, i32 %scope)\n"
        "  %qualifiers = and i32 %orders, ~d\n"
        "  %key = or i32 %qualifiers, %place\n"
        "  call void @satom.fence_if(i32 ~d, i32 %orders, " ASKED ")\n",
        ~(KEY_FENCE_BEFORE | KEY_FENCE_AFTER), KEY_FENCE_BEFORE);
    put(out, "  ~scall ~s ", has_result(core) ? "%bits = " : "", core_result_type(core));
    put_core_name(out, core);
    put(out, "\n  call void @satom.fence_if(i32 ~d, i32 %orders, " ASKED ")\n", KEY_FENCE_AFTER);
    if (has_result(f))
        put_result(out, f);
    else
        put(out, "  ret void\n");
}

static void put_public_function(text *out, function f) {
    char global[64] = "name.";
    text name = {global, sizeof global - 1, strlen(global)};
    put_function_name(&name, f);
    put_constant_string(out, global, global + strlen("name."), 0);
    put_signature(out, f);
    put(out, "  %name = addrspacecast ptr addrspace(1) @~s to ptr\n", global);
    if (f.op != SATOM_OP_CAS)
        put(out, "  %failure = add i32 ~d, 0\n", NO_FAILURE);
    if (f.op == SATOM_OP_FENCE)
        put_fence_body(out);
    else
        put_access_body(out, f);
    put(out, "}\n\n");
}

void put_llvm_library(text *out, int ptx) {
    put_preamble(out, ptx);
    put_rows(out);
    put_refusal(out);
    put_key_of_orders(out);
    put_key_of_place(out);
    put_fence_if(out);
    for (function f = {.op = -1}; next_function(&f);) {
        const function core = core_of(f);
        if (memcmp(&core, &f, sizeof f) == 0)
            put_core(out, core, ptx);
        put_public_function(out, f);
    }
}
