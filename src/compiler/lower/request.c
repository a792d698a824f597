#include "request.h"

#include "words.h"

#define SM_OF_ROW(sm, ptx) sm,
static const int known_sms[] = {SATOM_TARGETS(SM_OF_ROW)};

int known_sm_count(void) {
    return COUNT_OF(known_sms);
}

int known_sm(int index) {
    return known_sms[index];
}

static satom_lower_status check_ptx_version(int ptx, satom_lower_error *error) {
    /* The last release of each finished series (PTX ISA, "Release Notes"). */
    static const int last_versions[] = {43, 51, 65, 78, 88};
    for (int i = 0; i < COUNT_OF(last_versions); i++)
        if (ptx / 10 == last_versions[i] / 10 && ptx > last_versions[i])
            return invalid(error, "there is no PTX ISA ~v: that series ends at ~v", ptx,
                           last_versions[i]);
    return SATOM_LOWER_OK;
}

satom_lower_status check_target(satom_target *target, satom_lower_error *error) {
    int known = COUNT_OF(known_sms) - 1;
    while (known >= 0 && known_sms[known] > target->sm)
        known--;
    if (known < 0)
        return invalid(error, "sm_~d is not supported: the oldest target is sm_~d", target->sm,
                       known_sms[0]);
    const int lowest = satom_lowest_ptx(target->sm);
    if (target->ptx && target->ptx < lowest)
        return invalid(error, "PTX ISA ~v is too old for sm_~d, which needs ~v or later",
                       target->ptx, target->sm, lowest);
    *target = satom_make_target(known_sms[known], target->ptx ? target->ptx : ANY_PTX);
    return check_ptx_version(target->ptx, error);
}

satom_lower_status satom_lower_check_target(satom_target target, satom_target *known,
                                            satom_lower_error *error) {
    clear_message(error);
    if (!known)
        return invalid(error, "the pointer to the known target is null");
    const int ptx = target.ptx ? target.ptx : satom_lowest_ptx(target.sm);
    if (check_target(&target, error))
        return SATOM_LOWER_INVALID;
    *known = satom_make_target(target.sm, ptx);
    return SATOM_LOWER_OK;
}

void put_request(text *out, const satom_lower_request *request) {
    const int is_fence = request->op == SATOM_OP_FENCE;
    put(out, "~s", op_word(request->op));
    if (!is_fence)
        put(out, " ~s", type_word(request->type));
    put(out, " (~s, ", order_word(request->order));
    if (request->op == SATOM_OP_CAS)
        put(out, "failure ~s, ", order_word(request->failure_order));
    put(out, "~s scope", scope_word(request->scope));
    if (!is_fence)
        put(out, ", ~s", space_word(request->space));
    put(out, "~s) on sm_~d", request->no_result ? ", no result" : "", request->target.sm);
    if (request->target.ptx != ANY_PTX)
        put(out, " with PTX ISA ~v", request->target.ptx);
}

static void put_types_taken(text *out, int op) {
#define TYPE_OF_ROW(constant, ...) constant,
    static const int types[] = {SATOM_TYPES(TYPE_OF_ROW)};
    const char *separator = "";
    for (int i = 0; i < COUNT_OF(types); i++)
        if (SATOM_OP_TAKES(op, types[i])) {
            put(out, "~s~s", separator, type_word(types[i]));
            separator = ", ";
        }
}

static satom_lower_status check_type(int op, int type, satom_lower_error *error) {
    if (op == SATOM_OP_FENCE)
        return type ? invalid(error, "a fence has no type: leave it out") : SATOM_LOWER_OK;
    if (type && check_word(SATOM_LOWER_TYPES, type, error))
        return SATOM_LOWER_INVALID;
    if (type && SATOM_OP_TAKES(op, type))
        return SATOM_LOWER_OK;
    text message = open_message(error);
    if (type)
        put(&message, "there is no ~s of ~s; it takes ", op_word(op), type_word(type));
    else
        put(&message, "~s needs a type; it takes ", op_word(op));
    put_types_taken(&message, op);
    return SATOM_LOWER_INVALID;
}

/* Why the members of a request do not go together, or null if they do. */
static const char *conflict_in(const satom_lower_request *request) {
    const int op = request->op;
    if (request->no_result && !SATOM_IS_ARITHMETIC(op))
        return "only arithmetic has a form without a result; ask for the result and ignore it";
    if (op != SATOM_OP_CAS && request->failure_order)
        return "only cas has a failure order; leave it out";
    if (op == SATOM_OP_CAS && !SATOM_ACCESS_TAKES(SATOM_READ, request->failure_order))
        return "a failed cas only reads; use the failure order relaxed, acquire or seq_cst";
    if (SATOM_ACCESS_TAKES(SATOM_ACCESS(op, !request->no_result), request->order))
        return NULL;
    if (op == SATOM_OP_LOAD)
        return "a load cannot release; use relaxed, acquire or seq_cst";
    if (op == SATOM_OP_STORE)
        return "a store cannot acquire; use relaxed, release or seq_cst";
    return "without a result it cannot acquire; use relaxed, release or seq_cst, or ask for the "
           "result";
}

static void fill_defaults(satom_lower_request *request) {
    const int order = request->order;
    if (!request->space)
        request->space = SATOM_GENERIC;
    if (request->op == SATOM_OP_CAS && !request->failure_order)
        request->failure_order = order == SATOM_ACQ_REL   ? SATOM_ACQUIRE
                                 : order == SATOM_RELEASE ? SATOM_RELAXED
                                                          : order;
    if (request->op == SATOM_OP_STORE || request->op == SATOM_OP_FENCE)
        request->no_result = 0;
}

satom_lower_status check_request(const satom_lower_request *asked, satom_lower_request *checked,
                                 satom_lower_error *error) {
    if (read_struct(checked, sizeof *checked, asked, "request", error))
        return SATOM_LOWER_INVALID;
    fill_defaults(checked);
    if (check_word(SATOM_LOWER_OPS, checked->op, error) ||
        check_type(checked->op, checked->type, error) ||
        check_word(SATOM_LOWER_ORDERS, checked->order, error) ||
        (checked->failure_order && check_word(SATOM_LOWER_ORDERS, checked->failure_order, error)) ||
        check_word(SATOM_LOWER_SCOPES, checked->scope, error) ||
        check_word(SATOM_LOWER_SPACES, checked->space, error) ||
        check_target(&checked->target, error))
        return SATOM_LOWER_INVALID;

    const char *conflict = conflict_in(checked);
    if (!conflict)
        return SATOM_LOWER_OK;
    text message = open_message(error);
    put_request(&message, checked);
    put(&message, ": ~s", conflict);
    return SATOM_LOWER_INVALID;
}
