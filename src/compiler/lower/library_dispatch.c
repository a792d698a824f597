/* The sm is always tested first, by a branch of its own. NVVMReflect folds such a branch even at
 * -O0, so no instruction that the target lacks is left for ptxas to reject. */
#include "library_dispatch.h"

#include "inline_asm.h"
#include "request.h"
#include "words.h"

#include <string.h>

void put_constant_string(text *out, const char *name, const char *string, int with_newline) {
    put(out, "@~s = private unnamed_addr addrspace(1) constant [~d x i8] c\"~s~s\\00\"\n", name,
        (int)strlen(string) + 1 + with_newline, string, with_newline ? "\\0A" : "");
}

static void put_declarations(text *out) {
    put(out, "target triple = \"nvptx64-nvidia-cuda\"\n\n"
             "declare i32 @__nvvm_reflect(ptr)\n"
             "declare void @llvm.trap()\n"
             "declare i1 @llvm.is.constant.i1(i1)\n"
             "declare i1 @llvm.nvvm.isspacep.global(ptr)\n"
             "declare i1 @llvm.nvvm.isspacep.shared(ptr)\n\n");
    put_constant_string(out, "satom.arch", "__CUDA_ARCH", 0);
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

void put_dispatch_helpers(text *out) {
    put_declarations(out);
    put_rows(out);
    put_key_of_orders(out);
    put_key_of_place(out);
    put_fence_if(out);
}

/* Signedness rarely matters, and where no target has an instruction, dropping the result changes
 * nothing. */
function core_of(function f) {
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

void put_core(text *out, function core, int ptx) {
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

const char *value_type(int type) {
    return type == SATOM_F32        ? "float"
           : type == SATOM_F64      ? "double"
           : SATOM_BYTES(type) == 1 ? "i8"
                                    : llvm_register_type(type);
}

void put_registers(text *out, function f, const char *name, int in_memory) {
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

void put_fence_call(text *out) {
    put(out,
        "  %scope_row = call i32 @satom.scope_row(i32 %scope)\n"
        "  %order_row = call i32 @satom.row(i32 %order)\n"
        "  %qualifier = shl i32 %order_row, ~d\n"
        "  %key = or i32 %qualifier, %scope_row\n"
        "  call void @satom.fence(i32 %key, " ASKED ")\n",
        KEY_QUALIFIER_SHIFT);
}

void put_access(text *out, function f) {
    const function core = core_of(f);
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
    if (has_result(f) && !by_pointer(f))
        put(out, "  %old = ~s ~s %bits to ~s\n", SATOM_BYTES(f.type) == 1 ? "trunc" : "bitcast",
            llvm_register_type(f.type), value_type(f.type));
}
