#include "library.h"

#include "request.h"
#include "words.h"

#include <string.h>

/* From this version on, the sm alone decides what is refused or emulated. */
static int default_ptx(void) {
    return satom_feature_needs(SATOM_FEATURE_SYSTEM_B128).ptx;
}

int next_function(function *current) {
#define TYPE_OF_ROW(constant, ...) constant,
    static const int types[] = {SATOM_TYPES(TYPE_OF_ROW)};
    if (SATOM_IS_ARITHMETIC(current->op) && !current->no_result) {
        current->no_result = 1;
        return 1;
    }
    int index = 0;
    while (index < COUNT_OF(types) && types[index] != current->type)
        index++;
    for (int op = current->op;;) {
        if (++index >= COUNT_OF(types)) {
            index = 0;
            if (!op_word(++op))
                return 0;
        }
        if (op == SATOM_OP_FENCE || SATOM_OP_TAKES(op, types[index])) {
            *current = (function){op, op == SATOM_OP_FENCE ? 0 : types[index], 0};
            return 1;
        }
    }
}

void put_function_name(text *out, function f) {
    put(out, "satom_atomic_~s~s",
        !SATOM_IS_ARITHMETIC(f.op) ? ""
        : f.no_result              ? "store_"
                                   : "fetch_",
        f.op == SATOM_OP_CAS ? "compare_exchange" : op_word(f.op));
    if (f.op != SATOM_OP_FENCE)
        put(out, "_~s", type_word(f.type));
}

const char *word_table_row(int row) {
    const int value = SATOM_RELAXED + row;
    return SATOM_IS_ORDER(value)   ? order_word(value)
           : SATOM_IS_SCOPE(value) ? scope_word(value)
                                   : "?";
}

static int key_of_orders(satom_target target, int access, int order, int failure) {
    const satom_ordering ordering = satom_ordering_for(target, access, SATOM_JOIN(order, failure));
    return (ordering.fence_before ? KEY_FENCE_BEFORE : 0) |
           (ordering.fence_after ? KEY_FENCE_AFTER : 0) |
           ordering.qualifier << KEY_QUALIFIER_SHIFT |
           satom_ordering_for(target, SATOM_READ, failure).qualifier << KEY_FAILURE_QUALIFIER_SHIFT;
}

int list_order_cases(satom_target target, order_case cases[MAX_ORDER_CASES]) {
    int count = 0;
    for (int access = SATOM_READ; access <= SATOM_READ_WRITE; access++)
        for (int order = SATOM_RELAXED; order <= SATOM_SEQ_CST; order++)
            for (int failure = SATOM_RELAXED; failure <= SATOM_SEQ_CST; failure++)
                if (SATOM_ACCESS_TAKES(access, order) && SATOM_ACCESS_TAKES(SATOM_READ, failure) &&
                    (access == SATOM_READ_WRITE || failure == SATOM_RELAXED))
                    cases[count++] = (order_case){ORDERS_CODE(access, order, failure),
                                                  key_of_orders(target, access, order, failure)};
    return count;
}

static void add_case(dispatch *result, variants *known, int key, sequence_spec chosen) {
    for (int i = 0; i < result->count; i++)
        if (result->cases[i].key == key)
            return;
    int variant = 0;
    while (variant < known->count &&
           memcmp(&known->sequences[variant], &chosen, sizeof chosen) != 0)
        variant++;
    if (variant == known->count)
        known->sequences[known->count++] = chosen;
    result->cases[result->count].key = key;
    result->cases[result->count++].variant = variant;
}

static void add_fence_cases(satom_lower_request request, variants *known, dispatch *result) {
    for (request.order = SATOM_RELAXED; request.order <= SATOM_SEQ_CST; request.order++)
        add_case(result, known, request.order << KEY_QUALIFIER_SHIFT | request.scope,
                 sequence_for(&request));
}

static void add_access_cases(const satom_lower_request *request, const order_case *orders,
                             int order_count, variants *known, dispatch *result) {
    const int wanted = SATOM_ACCESS(request->op, !request->no_result);
    for (int i = 0; i < order_count; i++) {
        const int code = orders[i].code;
        if (code >> 16 != wanted || (request->op != SATOM_OP_CAS && (code & 0xff) != SATOM_RELAXED))
            continue;
        const int key = orders[i].key & ~(KEY_FENCE_BEFORE | KEY_FENCE_AFTER);
        const access_spec chosen = access_for(request, key >> KEY_QUALIFIER_SHIFT & 0xff,
                                              key >> KEY_FAILURE_QUALIFIER_SHIFT);
        if (!SATOM_IS_REFUSAL(chosen.method))
            add_case(result, known, key | request->scope | request->space,
                     (sequence_spec){.access = chosen});
    }
}

void make_dispatch(function f, satom_target target, int spaces, variants *known, dispatch *result) {
    order_case orders[MAX_ORDER_CASES];
    const int order_count = list_order_cases(target, orders);
    satom_lower_request request = {
        .target = target, .op = f.op, .type = f.type, .no_result = f.no_result};
    result->count = 0;
    for (request.scope = SATOM_THREAD; request.scope <= SATOM_SYSTEM; request.scope++) {
        if (f.op == SATOM_OP_FENCE) {
            add_fence_cases(request, known, result);
            continue;
        }
        for (request.space = SATOM_GLOBAL; request.space <= SATOM_GENERIC; request.space <<= 1)
            if (request.space & spaces)
                add_access_cases(&request, orders, order_count, known, result);
    }
}

static satom_lower_status put_library(text *out, satom_target target, int format,
                                      satom_lower_error *error) {
    const int ptx = target.ptx;
    if (format == SATOM_LOWER_HEADER) {
        put_library_header(out);
        return SATOM_LOWER_OK;
    }
    if (format != SATOM_LOWER_LLVM && format != SATOM_LOWER_PTX)
        return invalid(error, "the formats of the library are llvm, ptx, header");

    /* The LLVM form serves every sm, so any version will do that the oldest takes. */
    if (format == SATOM_LOWER_LLVM)
        target.sm = known_sm(0);
    if (check_target(&target, error))
        return SATOM_LOWER_INVALID;
    if (!ptx)
        target.ptx = at_least(default_ptx(), satom_lowest_ptx(target.sm));
    if (format == SATOM_LOWER_LLVM)
        put_llvm_library(out, target.ptx);
    else
        put_ptx_library(out, target);
    return SATOM_LOWER_OK;
}

satom_lower_status satom_lower_library(satom_target target, int format, char *buffer,
                                       size_t capacity, size_t *length, satom_lower_error *error) {
    text out;
    if (open_output(&out, buffer, capacity, length, error) ||
        put_library(&out, target, format, error))
        return SATOM_LOWER_INVALID;
    return close_output(&out, length, error);
}
