/* An LLVM IR function around inline assembly. */
#include "formats.h"
#include "inline_asm.h"

/* bf16 travels as its bits, because llc 14 cannot pass a bfloat. */
static const char *llvm_type(satom_type type) {
    switch (type) {
    case SATOM_F16:
        return "half";
    case SATOM_F32:
        return "float";
    case SATOM_F64:
        return "double";
    case SATOM_F16X2:
        return "<2 x half>";
    case SATOM_BF16X2:
        return "<2 x i16>";
    case SATOM_F32X2:
        return "<2 x float>";
    case SATOM_F32X4:
        return "<4 x float>";
    case SATOM_F64X2:
        return "<2 x double>";
    case SATOM_I8:
    case SATOM_U8:
        return "i8";
    case SATOM_I16:
    case SATOM_U16:
    case SATOM_BF16:
        return "i16";
    case SATOM_I32:
    case SATOM_U32:
        return "i32";
    case SATOM_I64:
    case SATOM_U64:
        return "i64";
    case SATOM_U128:
        return "i128";
    }
    return NULL;
}

static const char *pointer_type(int space, int opaque) {
    if (space == SATOM_GLOBAL)
        return opaque ? "ptr addrspace(1)" : "i8 addrspace(1)*";
    if (space == SATOM_SHARED)
        return opaque ? "ptr addrspace(3)" : "i8 addrspace(3)*";
    return opaque ? "ptr" : "i8*";
}

/* Sets %<name>0, and %<name>1 for 16 bytes, from %<name>. */
static void put_to_registers(text *out, int type, const char *name) {
    if (register_count(type) == 1) {
        put(out, "  %~s0 = ~s ~s %~s to ~s\n", name, SATOM_BYTES(type) == 1 ? "zext" : "bitcast",
            llvm_type(type), name, llvm_register_type(type));
        return;
    }
    put(out, "  %~s.halves = bitcast ~s %~s to <2 x i64>\n", name, llvm_type(type), name);
    for (int i = 0; i < 2; i++)
        put(out, "  %~s~d = extractelement <2 x i64> %~s.halves, i32 ~d\n", name, i, name, i);
}

static void put_return(text *out, int type) {
    if (register_count(type) == 1)
        put(out, "  %old = ~s ~s %bits to ~s\n", SATOM_BYTES(type) == 1 ? "trunc" : "bitcast",
            llvm_register_type(type), llvm_type(type));
    else
        put(out,
            "  %low = extractvalue { i64, i64 } %bits, 0\n"
            "  %high = extractvalue { i64, i64 } %bits, 1\n"
            "  %first = insertelement <2 x i64> zeroinitializer, i64 %low, i32 0\n"
            "  %halves = insertelement <2 x i64> %first, i64 %high, i32 1\n"
            "  %old = bitcast <2 x i64> %halves to ~s\n",
            llvm_type(type));
    put(out, "  ret ~s %old\n", llvm_type(type));
}

void put_llvm(text *out, const lowering *lowered, const char *name, int opaque_pointers) {
    const access_spec *access = &lowered->sequence.access;
    const int op = access->op;
    const char *value_type = llvm_type(access->type);
    const char *pointer = pointer_type(access->space, opaque_pointers);

    put(out, "target triple = \"nvptx64-nvidia-cuda\"\n\n");
    put(out, "define ~s @~s(", access->has_result ? value_type : "void", name);
    if (op != SATOM_OP_FENCE)
        put(out, "~s %cell", pointer);
    if (op == SATOM_OP_CAS)
        put(out, ", ~s %expected", value_type);
    if (takes_value(op))
        put(out, ", ~s %value", value_type);
    put(out, ") alwaysinline nounwind {\n");

    if (op != SATOM_OP_FENCE)
        put(out, "  %address = ptrtoint ~s %cell to i64\n", pointer);
    if (op == SATOM_OP_CAS)
        put_to_registers(out, access->type, "expected");
    if (takes_value(op))
        put_to_registers(out, access->type, "value");
    put(out, access->has_result ? "  %bits = " : "  ");
    put_llvm_asm_call(out, &lowered->sequence, "%address");
    if (access->has_result)
        put_return(out, access->type);
    else
        put(out, "  ret void\n");
    put(out, "}\n");
}
