#include "inline_asm.h"

operands numbered_operands(const access_spec *access, const char *const placeholders[]) {
    const int count = register_count(access->type);
    operands names = {0};
    for (int i = 0; i < count && access->has_result; i++)
        names.result[i] = *placeholders++;
    names.address = *placeholders++;
    for (int i = 0; i < count && access->op == SATOM_OP_CAS; i++)
        names.expected[i] = *placeholders++;
    for (int i = 0; i < count; i++)
        names.value[i] = *placeholders++;
    return names;
}

const char *integer_constraint(int type) {
    return register_bits(type) == 16 ? "h" : register_bits(type) == 32 ? "r" : "l";
}

const char *llvm_register_type(int type) {
    return register_bits(type) == 16 ? "i16" : register_bits(type) == 32 ? "i32" : "i64";
}

const char *llvm_result_type(const access_spec *access) {
    if (!access->has_result)
        return "void";
    return register_count(access->type) == 2 ? "{ i64, i64 }" : llvm_register_type(access->type);
}

void put_llvm_asm_call(text *out, const sequence_spec *sequence, const char *address) {
    static const char *const placeholders[] = {"$0", "$1", "$2", "$3", "$4", "$5", "$6"};
    const access_spec *access = &sequence->access;
    const operands names = numbered_operands(access, placeholders);
    emitter ptx = {out, "", "\\0A\\09", "", 0};
    put(out, "call ~s asm sideeffect \"", llvm_result_type(access));
    emit_sequence(&ptx, sequence, &names);
    if (access->op == SATOM_OP_FENCE) {
        put_string(out, "\", \"~{memory}\"()\n");
        return;
    }

    const int count = register_count(access->type);
    const int expected = access->op == SATOM_OP_CAS ? count : 0;
    const int values = takes_value(access->op) ? count : 0;
    put(out, "\", \"");
    for (int i = 0; i < count && access->has_result; i++)
        put(out, "=~s,", integer_constraint(access->type));
    put(out, "l,");
    for (int i = 0; i < expected + values; i++)
        put(out, "~s,", integer_constraint(access->type));
    put(out, "~s\"(i64 ~s", "~{memory}", address);
    for (int i = 0; i < expected; i++)
        put(out, ", ~s %expected~d", llvm_register_type(access->type), i);
    for (int i = 0; i < values; i++)
        put(out, ", ~s %value~d", llvm_register_type(access->type), i);
    put(out, ")\n");
}
