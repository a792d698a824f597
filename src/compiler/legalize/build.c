/* Builds a call of inline assembly around libsatom-lower's PTX. */
#include "legalizer.h"

#include <stdio.h>
#include <string.h>

/* The integer, or vector of them, that ptrtoint would give; null for a type without pointers. */
static LLVMTypeRef addresses_type(const legalizer *state, LLVMTypeRef type) {
    const bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMTypeRef element = is_vector ? LLVMGetElementType(type) : type;
    if (LLVMGetTypeKind(element) != LLVMPointerTypeKind)
        return NULL;
    LLVMTypeRef address = LLVMIntPtrTypeForASInContext(state->context, state->layout,
                                                       LLVMGetPointerAddressSpace(element));
    return is_vector ? LLVMVectorType(address, LLVMGetVectorSize(type)) : address;
}

LLVMValueRef build_to_bits(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef value) {
    const unsigned bits = (unsigned)LLVMSizeOfTypeInBits(state->layout, LLVMTypeOf(value));
    LLVMTypeRef addresses = addresses_type(state, LLVMTypeOf(value));
    return LLVMBuildBitCast(builder,
                            addresses ? LLVMBuildPtrToInt(builder, value, addresses, "") : value,
                            LLVMIntTypeInContext(state->context, bits), "");
}

LLVMValueRef build_from_bits(const legalizer *state, LLVMBuilderRef builder, LLVMValueRef bits,
                             LLVMTypeRef type) {
    LLVMTypeRef addresses = addresses_type(state, type);
    LLVMValueRef value = LLVMBuildBitCast(builder, bits, addresses ? addresses : type, "");
    return addresses ? LLVMBuildIntToPtr(builder, value, type, "") : value;
}

LLVMValueRef build_cmpxchg_result(LLVMBuilderRef builder, LLVMValueRef instruction,
                                  LLVMValueRef old, LLVMValueRef succeeded) {
    LLVMValueRef pair =
        LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(instruction)), old, 0, "");
    return LLVMBuildInsertValue(builder, pair, succeeded, 1, "");
}

enum { MAX_OPERANDS = 7 };

typedef struct assembly {
    int operand_count;
    unsigned input_count;
    LLVMValueRef inputs[MAX_OPERANDS];
    LLVMTypeRef input_types[MAX_OPERANDS];
    char constraints[sizeof "=l," * MAX_OPERANDS + sizeof "~{memory}"];
} assembly;

static void append_constraint(assembly *call, const char *mode, const char *constraint) {
    const size_t used = strlen(call->constraints);
    snprintf(call->constraints + used, sizeof call->constraints - used, "%s%s", mode, constraint);
}

/* Gives the operand's placeholder. An output has no value. */
static const char *add_operand(assembly *call, unsigned long long bits, LLVMValueRef input) {
    static const char *const placeholders[MAX_OPERANDS] = {"$0", "$1", "$2", "$3",
                                                           "$4", "$5", "$6"};
    append_constraint(call, input ? "" : "=", bits == 16 ? "h," : bits == 32 ? "r," : "l,");
    if (input) {
        call->input_types[call->input_count] = LLVMTypeOf(input);
        call->inputs[call->input_count++] = input;
    }
    return placeholders[call->operand_count++];
}

static LLVMValueRef constant(LLVMValueRef like, unsigned value) {
    return LLVMConstInt(LLVMTypeOf(like), value, false);
}

static void add_value(assembly *call, LLVMBuilderRef builder, LLVMTypeRef register_type,
                      LLVMValueRef value, const char *names[2]) {
    const unsigned bits = LLVMGetIntTypeWidth(register_type);
    names[0] = add_operand(call, bits, LLVMBuildIntCast2(builder, value, register_type, false, ""));
    if (LLVMGetIntTypeWidth(LLVMTypeOf(value)) > bits) {
        LLVMValueRef high = LLVMBuildLShr(builder, value, constant(value, bits), "");
        names[1] = add_operand(call, bits, LLVMBuildTrunc(builder, high, register_type, ""));
    }
}

static const char *add_address(const legalizer *state, assembly *call, LLVMBuilderRef builder,
                               LLVMValueRef pointer, int space) {
    const unsigned number = space == SATOM_GLOBAL   ? NVPTX_GLOBAL
                            : space == SATOM_SHARED ? NVPTX_SHARED
                                                    : NVPTX_GENERIC;
    LLVMTypeRef type = LLVMPointerTypeInContext(state->context, number);
    return add_operand(call, LLVMSizeOfTypeInBits(state->layout, type),
                       LLVMBuildPointerCast(builder, pointer, type, ""));
}

static LLVMValueRef join_halves(LLVMBuilderRef builder, LLVMValueRef pair, LLVMTypeRef type) {
    LLVMValueRef low =
        LLVMBuildZExt(builder, LLVMBuildExtractValue(builder, pair, 0, ""), type, "");
    LLVMValueRef high =
        LLVMBuildZExt(builder, LLVMBuildExtractValue(builder, pair, 1, ""), type, "");
    return LLVMBuildOr(builder, low, LLVMBuildShl(builder, high, constant(high, 64), ""), "");
}

enum { MAX_TEXT = 2 * SATOM_LOWER_MAX_TEXT + 256 };

/* atom is not defined on local or constant memory, so there the access is an ordinary one. */
static void render(const translation *access, const satom_lower_options *names,
                   char ptx[MAX_TEXT]) {
    if (!access->may_be_private) {
        satom_lower_render(&access->request, names, ptx, MAX_TEXT, NULL, NULL);
        return;
    }
    satom_lower_request alone = access->request;
    alone.scope = SATOM_THREAD;
    char atomic[SATOM_LOWER_MAX_TEXT], ordinary[SATOM_LOWER_MAX_TEXT], if_constant[96] = "";
    satom_lower_render(&access->request, names, atomic, sizeof atomic, NULL, NULL);
    satom_lower_render(&alone, names, ordinary, sizeof ordinary, NULL, NULL);
    if (alone.op == SATOM_OP_LOAD)
        snprintf(if_constant, sizeof if_constant,
                 "@!satom_is_private isspacep.const satom_is_private, %s;\n", names->address);
    snprintf(ptx, MAX_TEXT,
             "{\n"
             ".reg .pred satom_is_private;\n"
             "isspacep.local satom_is_private, %s;\n"
             "%s"
             "@satom_is_private bra satom_private;\n"
             "%s"
             "bra satom_accessed;\n"
             "satom_private:\n"
             "%s"
             "satom_accessed:\n"
             "}\n",
             names->address, if_constant, atomic, ordinary);
}

LLVMValueRef build_sequence(const legalizer *state, LLVMBuilderRef builder,
                            const translation *access, LLVMValueRef expected, LLVMValueRef value) {
    const satom_lower_request *request = &access->request;
    const unsigned cell_bits = 8U * SATOM_BYTES(request->type);
    const unsigned register_bits = cell_bits < 16 ? 16 : cell_bits > 64 ? 64 : cell_bits;
    LLVMTypeRef register_type = LLVMIntTypeInContext(state->context, register_bits);
    const bool has_result = request->op != SATOM_OP_STORE && request->op != SATOM_OP_FENCE;
    const int results = !has_result ? 0 : cell_bits > register_bits ? 2 : 1;

    assembly call = {0};
    satom_lower_options names = {.size = sizeof names};
    for (int i = 0; i < results; i++)
        names.result[i] = add_operand(&call, register_bits, NULL);
    if (access->pointer)
        names.address = add_address(state, &call, builder, access->pointer, request->space);
    if (expected)
        add_value(&call, builder, register_type, expected, names.expected);
    if (value)
        add_value(&call, builder, register_type, value, names.value);
    append_constraint(&call, "", "~{memory}");

    char ptx[MAX_TEXT];
    render(access, &names, ptx);

    LLVMTypeRef halves[] = {register_type, register_type};
    LLVMTypeRef result_type = results == 2   ? LLVMStructTypeInContext(state->context, halves, 2, 0)
                              : results == 1 ? register_type
                                             : LLVMVoidTypeInContext(state->context);
    LLVMTypeRef type = LLVMFunctionType(result_type, call.input_types, call.input_count, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, ptx, strlen(ptx), call.constraints,
                                         strlen(call.constraints), /* side effects */ true,
                                         /* aligns the stack */ false, LLVMInlineAsmDialectATT,
                                         /* can throw */ false);
    LLVMValueRef old = LLVMBuildCall2(builder, type, code, call.inputs, call.input_count, "");
    if (!has_result)
        return NULL;
    LLVMTypeRef cell_type = LLVMIntTypeInContext(state->context, cell_bits);
    return results == 2 ? join_halves(builder, old, cell_type)
                        : LLVMBuildIntCast2(builder, old, cell_type, false, "");
}

void build_fence(const legalizer *state, LLVMBuilderRef builder, const translation *access,
                 int order) {
    const translation fence = {.request = {.size = sizeof fence.request,
                                           .target = access->request.target,
                                           .op = SATOM_OP_FENCE,
                                           .order = order,
                                           .scope = access->request.scope}};
    build_sequence(state, builder, &fence, NULL, NULL);
}
