/* The device library's declarations, for C, CUDA and OpenCL C. */
#include "c_types.h"
#include "library.h"

static const char *c_type(int type) {
    if (SATOM_BYTES(type) == 16)
        return "satom_atomic_b128";
    if (SATOM_BYTES(type) == 8 && type != SATOM_F64)
        return type == SATOM_I64 ? "satom_atomic_i64" : "satom_atomic_u64";
    return cuda_type(type);
}

/* Spelt as in names.h, which may then be included later and define them again. */
#define SPELLING(value) #value
#define DEFINITION(constant, word) "#define " #constant " " SPELLING(constant) "\n"

static void put_preamble(text *out) {
    put(out, "/* satom's device library. Written by `satom library --emit header`.\n"
             " *\n"
             " * Orders and scopes may be run-time values. A scope may name the cell's space, as\n"
             " * in SATOM_DEVICE | SATOM_GLOBAL. Halves and vectors travel as their bits, and\n"
             " * 16-byte values by pointer. A call that the target cannot serve prints what it\n"
             " * was asked, and traps. */\n"
             "#ifndef SATOM_DEVICE_LIBRARY_H\n#define SATOM_DEVICE_LIBRARY_H\n\n"
             "#ifndef SATOM_NAMES_H\n");
    put_string(out, ARGUMENT_VALUES(DEFINITION));
    put(out, "#endif\n\n"
             "#ifdef __OPENCL_C_VERSION__\n"
             "typedef long satom_atomic_i64;\n"
             "typedef unsigned long satom_atomic_u64;\n"
             "#else\n"
             "typedef long long satom_atomic_i64;\n"
             "typedef unsigned long long satom_atomic_u64;\n"
             "#endif\n\n"
             "typedef struct __attribute__((aligned(16))) satom_atomic_b128 {\n"
             "    satom_atomic_u64 lo, hi;\n"
             "} satom_atomic_b128;\n\n"
             "#if defined(__CUDACC__) || defined(__CUDA__)\n"
             "#define SATOM_ATOMIC_FUNCTION extern \"C\" __attribute__((device))\n"
             "#elif defined(__cplusplus)\n"
             "#define SATOM_ATOMIC_FUNCTION extern \"C\"\n"
             "#else\n"
             "#define SATOM_ATOMIC_FUNCTION\n"
             "#endif\n\n");
}

typedef struct parameter {
    const char *qualifier;
    const char *type;
    int is_pointer;
    const char *name;
} parameter;

enum { MAX_PARAMETERS = 6 };

static int list_parameters(function f, parameter list[MAX_PARAMETERS]) {
    const char *type = c_type(f.type);
    int count = 0;
    if (f.op != SATOM_OP_FENCE)
        list[count++] = (parameter){f.op == SATOM_OP_LOAD ? "const " : "", type, 1, "cell"};
    if (f.op == SATOM_OP_CAS)
        list[count++] = (parameter){"", type, 1, "expected"};
    if (takes_value(f.op))
        list[count++] = (parameter){by_pointer(f) ? "const " : "", type, by_pointer(f), "value"};
    if (by_pointer(f) && has_result(f) && f.op != SATOM_OP_CAS)
        list[count++] = (parameter){"", type, 1, "old"};
    list[count++] = (parameter){"", "int", 0, "order"};
    if (f.op == SATOM_OP_CAS)
        list[count++] = (parameter){"", "int", 0, "failure_order"};
    list[count++] = (parameter){"", "int", 0, "scope"};
    return count;
}

static void put_declaration(text *out, function f) {
    parameter list[MAX_PARAMETERS];
    const int count = list_parameters(f, list);
    put(out, "SATOM_ATOMIC_FUNCTION ~s ",
        f.op == SATOM_OP_CAS              ? "int"
        : has_result(f) && !by_pointer(f) ? c_type(f.type)
                                          : "void");
    put_function_name(out, f);
    for (int i = 0; i < count; i++)
        put(out, "~s~s~s ~s~s", i ? ", " : "(", list[i].qualifier, list[i].type,
            list[i].is_pointer ? "*" : "", list[i].name);
    put(out, ");\n");
}

static void put_casting_macro(text *out, function f) {
    parameter list[MAX_PARAMETERS];
    const int count = list_parameters(f, list);
    put(out, "#define ");
    put_function_name(out, f);
    for (int i = 0; i < count; i++)
        put(out, "~s~s", i ? ", " : "(", list[i].name);
    put(out, ") ");
    put_function_name(out, f);
    for (int i = 0; i < count; i++) {
        put(out, i ? ", " : "(");
        if (list[i].is_pointer)
            put(out, "__builtin_astype((~s) + 0, ~s~s *)", list[i].name, list[i].qualifier,
                list[i].type);
        else
            put(out, "~s", list[i].name);
    }
    put(out, ")\n");
}

void put_library_header(text *out) {
    put_preamble(out);
    for (function f = {.op = -1}; next_function(&f);)
        put_declaration(out, f);
    put(out, "\n/* Without OpenCL 2.0's generic space a plain pointer is private. On NVPTX it can\n"
             " * reach any space all the same, but only clang's builtin converts to it. */\n"
             "#if defined(__OPENCL_C_VERSION__) && !defined(__opencl_c_generic_address_space)\n");
    for (function f = {.op = -1}; next_function(&f);)
        if (f.op != SATOM_OP_FENCE)
            put_casting_macro(out, f);
    put(out, "#endif\n\n#endif\n");
}
