/* The device library as one LLVM module for every target, with a C name for each function. */
#include "inline_asm.h"
#include "library_dispatch.h"

#include <string.h>

static void put_messages(text *out) {
    put(out, "declare i32 @vprintf(ptr, ptr)\n");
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

static void put_public_function(text *out, function f) {
    char global[64] = "name.";
    text name = {global, sizeof global - 1, strlen(global)};
    put_function_name(&name, f);
    put_constant_string(out, global, global + strlen("name."), 0);
    put_signature(out, f);
    put(out, "  %name = addrspacecast ptr addrspace(1) @~s to ptr\n", global);
    if (f.op != SATOM_OP_CAS)
        put(out, "  %failure = add i32 ~d, 0\n", NO_FAILURE);
    else
        put_registers(out, f, "expected", 1);
    if (f.op == SATOM_OP_FENCE)
        put_fence_call(out);
    else
        put_access(out, f);
    if (has_result(f))
        put_result(out, f);
    else
        put(out, "  ret void\n");
    put(out, "}\n\n");
}

void put_llvm_library(text *out, int ptx) {
    put(out,
        "; satom's device library. Written by `satom library --emit llvm`.\n"
        "; Give opt and llc the target's -mcpu, and llc -mattr=+ptx~d or later.\n"
        "target datalayout = \"e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64\"\n",
        ptx);
    put_dispatch_helpers(out);
    put_messages(out);
    put_refusal(out);
    for (function f = {.op = -1}; next_function(&f);) {
        const function core = core_of(f);
        if (memcmp(&core, &f, sizeof f) == 0)
            put_core(out, core, ptx);
        put_public_function(out, f);
    }
}
