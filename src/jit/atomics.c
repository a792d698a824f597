/* Answers for front ends from the tables that <satom/atomic.h> itself reads. */
#include "jit/cuda/nvrtc.h"
#include "source.h"

#include <satom/atomic.h>
#include <satom/detail/frontend/misuse.h>
#include <satom/detail/opencl/rules.h>
#include <satom/rules.h>

#include <stdlib.h>

typedef struct word {
    int value;
    const char *text;
} word;

#define WORD(constant, text, ...) {constant, text},
static const word ops[] = {SATOM_OPERATIONS(WORD){0}};
static const word types[] = {SATOM_TYPES(WORD){SATOM_BOOL, "bool"}, {0}};
#define PAIR(constant, text) {constant, text},
static const word orders[] = {SATOM_ORDERS(PAIR){0}};
static const word scopes[] = {SATOM_SCOPES(PAIR){0}};
static const word spaces[] = {SATOM_SPACES(PAIR){0}};
static const word *const lists[] = {[SATOM_OP_WORDS] = ops,
                                    [SATOM_TYPE_WORDS] = types,
                                    [SATOM_ORDER_WORDS] = orders,
                                    [SATOM_SCOPE_WORDS] = scopes,
                                    [SATOM_SPACE_WORDS] = spaces};

const char *satom_kernel_word(int list, size_t index, int *value) {
    if (list < 0 || (size_t)list >= sizeof lists / sizeof(const word *))
        return NULL;
    const word *found = lists[list];
    for (; index > 0 && found->text; --index)
        ++found;
    if (value && found->text)
        *value = found->value;
    return found->text;
}

const char *satom_word_of(int list, int value) {
    const word *found = lists[list];
    while (found->text && found->value != value)
        ++found;
    return found->text;
}

static const char *misuse(const satom_atomic_request *request) {
#define FAULT_MESSAGE(call, fault, message) [SATOM_FAULT_##fault] = message,
    static const char *const messages[] = {SATOM_FAULTS(FAULT_MESSAGE, any)};
    const int op = request->op;
    if (request->no_result && !SATOM_IS_ARITHMETIC(op))
        return "only arithmetic has a form without a result; leave `no_result` 0";
    const int fault = op == SATOM_OP_FENCE ? SATOM_NO_FAULT : SATOM_TYPE_FAULT(op, request->type);
    return messages[fault ? fault
                          : SATOM_ORDER_FAULT(SATOM_ACCESS(op, !request->no_result), request->order,
                                              request->failure_order, request->scope)];
}

static satom_status ask_gpu(compile_request *target, const satom_atomic_request *request,
                            const char **refusal) {
    TRY(satom_cuda_backend.choose(target));
    /* CUDA 12.N writes PTX 8.N, and no refusal depends on a later one. */
    const int version = target->nvrtc->version;
    const int ptx = version >= 13000 ? 90 : 80 + version % 1000 / 10;
    const satom_method method = satom_method_for(
        satom_make_target(satom_nvrtc_target(target->nvrtc, target->sm), ptx), request->op,
        request->type, SATOM_SCOPE_PART(request->scope), SATOM_GLOBAL);
#define IF_REFUSED(call, reason, message) method == SATOM_REFUSED_##reason ? (message):
    *refusal = SATOM_REFUSALS(IF_REFUSED, any) NULL;
    return SATOM_OK;
}

/* The header works them out from the compiler's macros, so the compiler is asked, once. */
static satom_status find_cpu_features(int *features) {
    static const char source[] =
        "#include <satom/atomic.h>\n"
        "typedef struct { char bytes[1 + SATOM_OPENCL_FEATURES]; } sized;\n"
        "SATOM_KERNEL void features(sized answer) {}\n";
    static int answer;
    int bytes = satom_load(&answer, SATOM_RELAXED, SATOM_DEVICE);
    if (bytes == 0) {
        compile_request request = {0};
        definition kernel = {0};
        satom_status status = satom_read_request("features", source, NULL, &request);
        if (status == SATOM_OK)
            status = satom_build(&satom_opencl_backend, &request, &kernel);
        if (status == SATOM_OK)
            bytes = (int)kernel.compiled.parameters[0].bytes;
        satom_binary_clear(&kernel.compiled);
        free(request.source);
        TRY(status);
        satom_store(&answer, bytes, SATOM_RELAXED, SATOM_DEVICE);
    }
    *features = bytes - 1;
    return SATOM_OK;
}

static satom_status ask_cpu(const satom_atomic_request *request, const char **refusal) {
    const int order = SATOM_JOIN(request->order, request->failure_order);
    const int scope = SATOM_SCOPE_PART(request->scope);
    int features;
    TRY(find_cpu_features(&features));
#define IF_HOLDS(call, refused, message) (refused) ? (message):
    *refusal = scope == SATOM_THREAD ? NULL
                                     : SATOM_OPENCL_REFUSALS(IF_HOLDS, any, request->op,
                                                             request->type, order, scope, features)
                                           NULL;
    return SATOM_OK;
}

static const char *word_or_unknown(int list, int value) {
    const char *known = satom_word_of(list, value);
    return known ? known : "unknown";
}

satom_status satom_kernel_check_atomic(const satom_kernel_set *set,
                                       const satom_atomic_request *request) {
    satom_atomic_request asked;
    READ_SIZED(request, satom_atomic_request, &asked);
    const char *op = satom_word_of(SATOM_OP_WORDS, asked.op);
    const char *type = satom_word_of(SATOM_TYPE_WORDS, asked.type);
    if (!op)
        return INVALID("`request->op` is %d, which is no satom_op", asked.op);
    if (asked.op == SATOM_OP_FENCE) {
        asked.type = SATOM_NO_TYPE;
        type = NULL;
    } else if (!type) {
        return INVALID("`request->type` is %d, which is no satom_type", asked.type);
    }
    if (asked.op != SATOM_OP_CAS)
        asked.failure_order = SATOM_RELAXED;
    else if (asked.failure_order == 0)
        asked.failure_order =
            asked.order == SATOM_SEQ_CST ? SATOM_SEQ_CST : SATOM_READ_PART(asked.order);

    const char *reason = misuse(&asked);
    if (!reason && set) {
        compile_request target = satom_request_for(set);
        TRY(target.sm ? ask_gpu(&target, &asked, &reason) : ask_cpu(&asked, &reason));
    }
    if (!reason)
        return SATOM_OK;
    return INVALID("%s%s%s, %s, at %s scope: %s", op, type ? " on " : "", type ? type : "",
                   word_or_unknown(SATOM_ORDER_WORDS, asked.order),
                   word_or_unknown(SATOM_SCOPE_WORDS, SATOM_SCOPE_PART(asked.scope)), reason);
}
