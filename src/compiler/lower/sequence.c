#include "sequence.h"

fence_spec fence_for(satom_target target, int order, int scope) {
    const int qualifier = satom_fence_qualifier(target, order);
    if (!qualifier || scope == SATOM_THREAD)
        return (fence_spec){0};
    const int is_membar = !satom_has(target, SATOM_FEATURE_MEMORY_MODEL);
    return (fence_spec){is_membar ? SATOM_SEQ_CST : qualifier, satom_effective_scope(target, scope),
                        is_membar};
}

static int part_method_for(const satom_lower_request *request, int method) {
    if (method == SATOM_METHOD_COMPONENTS)
        return satom_method_for(request->target, request->op, SATOM_COMPONENT_TYPE(request->type),
                                request->scope, request->space);
    /* Only its own block sees shared memory, so no scope is a reason to refuse this exchange. */
    if (method == SATOM_METHOD_EXCHANGE || method == SATOM_METHOD_BY_SPACE)
        return satom_method_for(request->target, SATOM_OP_EXCHANGE, request->type, SATOM_BLOCK,
                                SATOM_SHARED);
    return method;
}

/* The type of the access's arithmetic instructions, or 0 if it has none that could need repair. */
static int arithmetic_type(const access_spec *access) {
    switch (access->part_method) {
    case SATOM_METHOD_NATIVE:
    case SATOM_METHOD_GUARDED_ADD:
        return access->method == SATOM_METHOD_COMPONENTS ? SATOM_COMPONENT_TYPE(access->type)
                                                         : access->type;
    case SATOM_METHOD_INTEGER_MINMAX:
        return SATOM_UNSIGNED_TYPE(SATOM_BYTES(access->type));
    default:
        return 0;
    }
}

static void add_repair(satom_target target, access_spec *access) {
    const satom_repair repair = satom_repair_for(target, access->op, arithmetic_type(access),
                                                 access->qualifier, access->scope, access->space);
    if (repair.fence_before)
        access->repair_before = fence_for(target, repair.fence_before, access->scope);
    if (repair.fence_after)
        access->repair_after = fence_for(target, repair.fence_after, access->scope);
    const int order = satom_optimizer_fence(access->qualifier);
    if (order)
        access->optimizer_fence = fence_for(target, order, SATOM_BLOCK);
}

access_spec access_for(const satom_lower_request *request, int qualifier, int failure_qualifier) {
    const satom_target target = request->target;
    const int method = (request->native_only ? satom_method_for : satom_fastest_method)(
        target, request->op, request->type, request->scope, request->space);
    access_spec result = {
        .op = request->op,
        .type = request->type,
        .space = request->space,
        .instruction_space = request->space,
        .has_result = gives_result(request),
        .method = method,
        .part_method = part_method_for(request, method),
        .converts_bf16 = SATOM_KIND(request->type) == SATOM_KIND_BFLOAT &&
                         SATOM_IS_ARITHMETIC(request->op) && method != SATOM_METHOD_NATIVE &&
                         satom_has(target, SATOM_FEATURE_BF16_CONVERT),
    };
    if (method == SATOM_METHOD_PRIVATE)
        return result;

    if (method == SATOM_METHOD_NATIVE)
        result.instruction_space =
            satom_instruction_space(target, request->op, request->type, request->space);
    const int only_moves = method == SATOM_METHOD_NATIVE &&
                           (request->op == SATOM_OP_LOAD || request->op == SATOM_OP_STORE);
    if (satom_has(target, only_moves ? SATOM_FEATURE_MEMORY_MODEL : SATOM_FEATURE_SCOPED_ATOM))
        result.scope = satom_effective_scope(target, request->scope);
    result.qualifier = qualifier;
    result.load_qualifier = method == SATOM_METHOD_WORD_CAS
                                ? failure_qualifier
                                : satom_ordering_for(target, SATOM_READ, SATOM_RELAXED).qualifier;
    add_repair(target, &result);
    return result;
}

sequence_spec sequence_for(const satom_lower_request *request) {
    const satom_target target = request->target;
    if (request->op == SATOM_OP_FENCE)
        return (sequence_spec){
            .before = fence_for(target, request->order, request->scope),
            .access = {.op = SATOM_OP_FENCE,
                       .method = satom_method_for(target, SATOM_OP_FENCE, 0, request->scope, 0)},
        };

    int order = request->order;
    int failure_qualifier = 0;
    if (request->op == SATOM_OP_CAS) {
        order = SATOM_JOIN(order, request->failure_order);
        failure_qualifier =
            satom_ordering_for(target, SATOM_READ, request->failure_order).qualifier;
    }
    const satom_ordering ordering =
        satom_ordering_for(target, SATOM_ACCESS(request->op, !request->no_result), order);
    sequence_spec result = {.access = access_for(request, ordering.qualifier, failure_qualifier)};
    if (ordering.fence_before)
        result.before = fence_for(target, SATOM_SEQ_CST, request->scope);
    if (ordering.fence_after)
        result.after = fence_for(target, SATOM_SEQ_CST, request->scope);
    return result;
}
