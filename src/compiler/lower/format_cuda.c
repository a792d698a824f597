/* A CUDA function around inline assembly. It needs no header, so NVRTC takes it as it is. */
#include "c_types.h"
#include "formats.h"
#include "inline_asm.h"

/* No constraint takes a struct, so its bits are copied to and from integers. */
static int is_struct(int type) {
    return type == SATOM_U128 || (SATOM_COMPONENTS(type) > 1 && SATOM_BYTES(type) > 4);
}

static const char *constraint(int type) {
    return type == SATOM_F32 ? "f" : type == SATOM_F64 ? "d" : integer_constraint(type);
}

static void put_signature(text *out, const access_spec *access, const char *name) {
    const char *type = cuda_type(access->type);
    put(out, "__device__ __forceinline__ ~s ~s(", access->has_result ? type : "void", name);
    if (access->op == SATOM_OP_FENCE)
        put(out, "void");
    else
        put(out, "~s~s *cell", access->op == SATOM_OP_LOAD ? "const " : "", type);
    if (access->op == SATOM_OP_CAS)
        put(out, ", ~s expected", type);
    if (takes_value(access->op))
        put(out, ", ~s value", type);
    put(out, ") {\n");
}

static void put_copy_in(text *out, int type, const char *name) {
    put(out, "    unsigned long long ~s_bits[~d];\n", name, register_count(type));
    put(out, "    memcpy(~s_bits, &~s, sizeof ~s);\n", name, name, name);
}

static void put_locals(text *out, const access_spec *access) {
    const int type = access->type;
    if (is_struct(type) && access->op == SATOM_OP_CAS)
        put_copy_in(out, type, "expected");
    if (is_struct(type) && takes_value(access->op))
        put_copy_in(out, type, "value");
    if (is_struct(type) && access->has_result)
        put(out, "    unsigned long long old_bits[~d];\n", register_count(type));
    if (access->has_result)
        put(out, "    ~s old;\n", SATOM_BYTES(type) == 1 ? "unsigned short" : cuda_type(type));
}

/* `mode` is "=" for an output. */
static void put_operand(text *out, int type, const char *mode, const char *name) {
    if (!is_struct(type))
        put(out, "\"~s~s\"(~s~s)", mode, constraint(type),
            SATOM_BYTES(type) == 1 && !*mode ? "(unsigned short)" : "", name);
    for (int i = 0; i < register_count(type) && is_struct(type); i++)
        put(out, "~s\"~sl\"(~s_bits[~d])", i ? ", " : "", mode, name, i);
}

static void put_inputs(text *out, const access_spec *access) {
    put(out, " \"l\"(~s)",
        access->space == SATOM_GLOBAL   ? "__cvta_generic_to_global(cell)"
        : access->space == SATOM_SHARED ? "__cvta_generic_to_shared(cell)"
                                        : "cell");
    if (access->op == SATOM_OP_CAS) {
        put(out, ", ");
        put_operand(out, access->type, "", "expected");
    }
    if (takes_value(access->op)) {
        put(out, ", ");
        put_operand(out, access->type, "", "value");
    }
}

void put_cuda(text *out, const lowering *lowered, const char *name) {
    static const char *const placeholders[] = {"%0", "%1", "%2", "%3", "%4", "%5", "%6"};
    const access_spec *access = &lowered->sequence.access;
    const operands names = numbered_operands(access, placeholders);
    emitter ptx = {out, "        \"", "\\n\"\n", "    ", 0};

    put_signature(out, access, name);
    put_locals(out, access);
    put(out, "    asm volatile(\n");
    const size_t start = out->length;
    emit_sequence(&ptx, &lowered->sequence, &names);
    if (out->length == start)
        put(out, "        \"\"\n");
    put(out, access->has_result ? "        : " : "        :");
    if (access->has_result)
        put_operand(out, access->type, "=", "old");
    put(out, "\n        :");
    if (access->op != SATOM_OP_FENCE)
        put_inputs(out, access);
    put(out, "\n        : \"memory\");\n");

    if (access->has_result && is_struct(access->type))
        put(out, "    memcpy(&old, old_bits, sizeof old);\n");
    if (access->has_result && SATOM_BYTES(access->type) == 1)
        put(out, "    return (~s)old;\n", cuda_type(access->type));
    else if (access->has_result)
        put(out, "    return old;\n");
    put(out, "}\n");
}
