#include "library.h"

#include "request.h"
#include "words.h"

#include <string.h>

/* The version that has bar.warp.sync. */
enum { WARP_BARRIER_PTX = 60 };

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

#define LISTED(value, word) value,
static const int row_values[UNKNOWN_ROW] = {ARGUMENT_VALUES(LISTED) 0};

int value_of_row(int row) {
    return row_values[row];
}

int row_of(int value) {
    int row = 0;
    while (row < UNKNOWN_ROW && row_values[row] != value)
        row++;
    return row;
}

const char *word_of_row(int row) {
    return row < FIRST_SCOPE_ROW   ? order_word(row_values[row])
           : row < FIRST_SPACE_ROW ? scope_word(row_values[row])
           : row < ZERO_ROW        ? space_word(row_values[row])
                                   : "?";
}

static order_case make_order_case(satom_target target, int access, int order, int failure) {
    const satom_ordering ordering =
        satom_ordering_for(target, access, failure ? SATOM_JOIN(order, failure) : order);
    const int failure_qualifier = satom_ordering_for(target, SATOM_READ, failure).qualifier;
    if (failure)
        access = CAS_ACCESS;
    return (order_case){
        .access = access,
        .qualifier = ordering.qualifier,
        .failure_qualifier = failure_qualifier,
        .code = ORDERS_CODE(access, row_of(order), row_of(failure ? failure : NO_FAILURE)),
        .key = row_of(ordering.qualifier) << KEY_QUALIFIER_SHIFT |
               row_of(failure_qualifier) << KEY_FAILURE_QUALIFIER_SHIFT |
               (ordering.fence_before ? KEY_FENCE_BEFORE : 0) |
               (ordering.fence_after ? KEY_FENCE_AFTER : 0),
    };
}

int list_order_cases(satom_target target, order_case cases[MAX_ORDER_CASES]) {
    static const int accesses[] = {SATOM_READ, SATOM_WRITE, SATOM_READ_WRITE};
    int count = 0;
    for (int row = FIRST_ORDER_ROW; row < FIRST_SCOPE_ROW; row++) {
        const int order = row_values[row];
        for (int i = 0; i < COUNT_OF(accesses); i++)
            if (SATOM_ACCESS_TAKES(accesses[i], order))
                cases[count++] = make_order_case(target, accesses[i], order, 0);
        for (int failure = FIRST_ORDER_ROW; failure < FIRST_SCOPE_ROW; failure++)
            if (SATOM_ACCESS_TAKES(SATOM_READ, row_values[failure]))
                cases[count++] =
                    make_order_case(target, SATOM_READ_WRITE, order, row_values[failure]);
    }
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
    for (int row = FIRST_ORDER_ROW; row < FIRST_SCOPE_ROW; row++) {
        request.order = row_values[row];
        add_case(result, known, row << KEY_QUALIFIER_SHIFT | row_of(request.scope),
                 sequence_for(&request));
    }
}

static void add_access_cases(const satom_lower_request *request, const order_case *orders,
                             int order_count, variants *known, dispatch *result) {
    const int place = row_of(request->space) << KEY_SPACE_SHIFT | row_of(request->scope);
    for (const order_case *each = orders; each < orders + order_count; each++) {
        if (each->access != access_of((function){request->op, request->type, request->no_result}))
            continue;
        const access_spec chosen = access_for(request, each->qualifier, each->failure_qualifier);
        if (!SATOM_IS_REFUSAL(chosen.method))
            add_case(result, known, (each->key & ~(KEY_FENCE_BEFORE | KEY_FENCE_AFTER)) | place,
                     (sequence_spec){.access = chosen});
    }
}

void make_dispatch(function f, satom_target target, int generic_only, variants *known,
                   dispatch *result) {
    order_case orders[MAX_ORDER_CASES];
    const int order_count = list_order_cases(target, orders);
    satom_lower_request request = {
        .target = target, .op = f.op, .type = f.type, .no_result = f.no_result};
    result->count = 0;
    for (int scope = FIRST_SCOPE_ROW; scope < FIRST_SPACE_ROW; scope++) {
        request.scope = row_values[scope];
        if (f.op == SATOM_OP_FENCE) {
            add_fence_cases(request, known, result);
            continue;
        }
        for (int space = FIRST_SPACE_ROW; space < ZERO_ROW; space++) {
            request.space = row_values[space];
            if (request.space == SATOM_GENERIC || !generic_only)
                add_access_cases(&request, orders, order_count, known, result);
        }
    }
}

static satom_lower_status put_library(text *out, satom_target target, int format,
                                      satom_lower_error *error) {
    const int ptx = target.ptx;
    if (format == SATOM_LOWER_HEADER) {
        put_library_header(out);
        return SATOM_LOWER_OK;
    }
    if (format != SATOM_LOWER_LLVM && format != SATOM_LOWER_PTX && format != SATOM_LOWER_LIBSPIRV)
        return invalid(error, "the formats of the library are llvm, ptx, header, libspirv");
    if (format == SATOM_LOWER_LIBSPIRV && ptx > 0 && ptx < WARP_BARRIER_PTX)
        return invalid(error, "PTX ISA ~v is too old for libspirv: a sub-group's barrier needs ~v",
                       ptx, WARP_BARRIER_PTX);

    /* The LLVM forms serve every sm, so any version will do that the oldest takes. */
    if (format != SATOM_LOWER_PTX)
        target.sm = known_sm(0);
    if (check_target(&target, error))
        return SATOM_LOWER_INVALID;
    if (!ptx)
        target.ptx = at_least(default_ptx(), satom_lowest_ptx(target.sm));
    if (format == SATOM_LOWER_LLVM)
        put_llvm_library(out, target.ptx);
    else if (format == SATOM_LOWER_LIBSPIRV)
        put_spirv_library(out, target.ptx);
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
