#include "plan.h"

#include "request.h"

static int is_one_instruction(const access_spec *access) {
    const int stands_in =
        access->method == SATOM_METHOD_EXCHANGE || access->method == SATOM_METHOD_BY_SPACE;
    return (stands_in ? access->part_method : access->method) == SATOM_METHOD_NATIVE;
}

static int is_one_way(fence_spec fence) {
    return fence.order == SATOM_ACQUIRE || fence.order == SATOM_RELEASE;
}

static int lowest_ptx_for(const satom_lower_request *request, const sequence_spec *sequence) {
    int ptx = satom_lowest_ptx(request->target.sm);
    if (is_one_way(sequence->before) || is_one_way(sequence->access.repair_before) ||
        is_one_way(sequence->access.repair_after) || is_one_way(sequence->access.optimizer_fence))
        ptx = at_least(ptx, satom_feature_needs(SATOM_FEATURE_ONE_WAY_FENCES).ptx);
    if (request->op != SATOM_OP_FENCE && sequence->access.method == SATOM_METHOD_NATIVE)
        ptx = at_least(ptx, satom_instruction_needs(request->op, request->type).ptx);
    return at_least(ptx, satom_request_needs(request->op, request->type, request->scope).ptx);
}

static int honoured_scope(const satom_lower_request *request, const access_spec *access) {
    const int has_unscoped_atom = access->method != SATOM_METHOD_PRIVATE &&
                                  request->op != SATOM_OP_FENCE && request->op != SATOM_OP_LOAD &&
                                  request->op != SATOM_OP_STORE && !access->scope;
    return has_unscoped_atom ? SATOM_DEVICE
                             : satom_effective_scope(request->target, request->scope);
}

static int has_stronger_order(const satom_lower_request *request, const sequence_spec *sequence) {
    const int order = request->order;
    if (sequence->access.method == SATOM_METHOD_PRIVATE)
        return 0;
    if (request->op == SATOM_OP_CAS && SATOM_JOIN(order, request->failure_order) != order)
        return 1;
    const int fence_order = at_least(sequence->before.order, sequence->after.order);
    return fence_order && fence_order != order;
}

static unsigned access_notes(const satom_lower_request *request, const access_spec *access) {
    const int op = request->op;
    const int type = request->type;
    const int is_native = access->part_method == SATOM_METHOD_NATIVE;
    const int loops = is_native ? satom_instruction_loops(op, type)
                                : access->part_method != SATOM_METHOD_WORD_BITS;
    unsigned notes = 0;
    if ((op == SATOM_OP_ADD || op == SATOM_OP_SUB) && SATOM_COMPONENT_TYPE(type) == SATOM_F32 &&
        request->space != SATOM_SHARED)
        notes |= SATOM_LOWER_NOTE_FLUSHES_SUBNORMALS;
    if (SATOM_BYTES(type) < 4 && (loops || !is_native))
        notes |= SATOM_LOWER_NOTE_TOUCHES_WORD;
    if (SATOM_IS_ARITHMETIC(op) && SATOM_COMPONENTS(type) > 1)
        notes |= SATOM_LOWER_NOTE_PER_COMPONENT;
    if (loops)
        notes |= SATOM_LOWER_NOTE_MAY_RETRY;
    if (request->no_result)
        notes |= SATOM_LOWER_NOTE_NEVER_ACQUIRES;
    if (access->repair_before.order || access->repair_after.order)
        notes |= SATOM_LOWER_NOTE_EXTRA_FENCES;
    return notes;
}

/* For a refusal, the reason leads up to the target that would serve. */
static const char *reason_for_method(const satom_lower_request *request,
                                     const access_spec *access) {
    switch ((satom_method)access->method) {
    case SATOM_METHOD_PRIVATE:
        return "no other thread takes part, so ordinary code serves";
    case SATOM_METHOD_NATIVE:
        return request->op == SATOM_OP_FENCE && request->order == SATOM_RELAXED
                   ? "it orders nothing, so it needs no instruction"
                   : "the target has an instruction for it";
    case SATOM_METHOD_WORD_BITS:
        return "no instruction is this narrow, so one 32-bit instruction works on the word";
    case SATOM_METHOD_WORD_CAS:
        return satom_has_instruction(request->target, request->op, request->type)
                   ? "a 32-bit compare-and-swap on the word is faster than the target's 16-bit "
                     "one, which a native-only request gets"
                   : "no instruction is this narrow, so a 32-bit compare-and-swap works on the "
                     "word";
    case SATOM_METHOD_INTEGER_MINMAX:
        return "no instruction compares floats, so an integer one compares their bits";
    case SATOM_METHOD_GUARDED_ADD:
        return "the instruction flushes subnormals, so tiny operands take a compare-and-swap loop";
    case SATOM_METHOD_COMPONENTS:
        return "no vector instruction serves this type and space, so the components go one by one";
    case SATOM_METHOD_EXCHANGE:
    case SATOM_METHOD_BY_SPACE:
        return "before sm_70 a plain store can be lost to an update of shared memory, so there it "
               "is an exchange";
    case SATOM_METHOD_CAS_LOOP:
        return "the target has no instruction for it, so a compare-and-swap loop serves";
    case SATOM_REFUSED_SYSTEM_SCOPE:
        return "the target updates memory at device scope only; use that scope, or";
    case SATOM_REFUSED_WIDE_ACCESS:
        return "the target has no 16-byte load or store; use a narrower type, or";
    case SATOM_REFUSED_WIDE_UPDATE:
        return "the target has no 16-byte compare-and-swap; use a narrower type, or";
    case SATOM_REFUSED_WIDE_SYSTEM_SCOPE:
        return "this PTX version has no 16-byte access at system scope; use device scope, or";
    }
    return NULL;
}

static satom_lower_plan plan_for(const satom_lower_request *request,
                                 const sequence_spec *sequence) {
    const access_spec *access = &sequence->access;
    const int is_private = access->method == SATOM_METHOD_PRIVATE;
    satom_lower_plan plan = {
        .size = sizeof plan,
        .kind =
            is_private || is_one_instruction(access) ? SATOM_LOWER_NATIVE : SATOM_LOWER_EMULATED,
        .method = access->method,
        .why = reason_for_method(request, access),
        .scope = honoured_scope(request, access),
        .target = {request->target.sm, lowest_ptx_for(request, sequence)},
    };
    if (!is_private && request->op != SATOM_OP_FENCE)
        plan.notes = access_notes(request, access);
    if (sequence->before.is_membar || sequence->after.is_membar)
        plan.notes |= SATOM_LOWER_NOTE_NO_MEMORY_MODEL;

    if (has_stronger_order(request, sequence))
        plan.notes |= SATOM_LOWER_NOTE_STRONGER_ORDER;
    if (plan.scope != request->scope)
        plan.notes |= SATOM_LOWER_NOTE_WIDER_SCOPE;
    if (plan.kind == SATOM_LOWER_EMULATED || is_private)
        return plan;

    const unsigned causes =
        plan.notes & (SATOM_LOWER_NOTE_WIDER_SCOPE | SATOM_LOWER_NOTE_STRONGER_ORDER |
                      SATOM_LOWER_NOTE_EXTRA_FENCES);
    if (causes || access->method != SATOM_METHOD_NATIVE)
        plan.kind = SATOM_LOWER_STRENGTHENED;
    if (causes && access->method == SATOM_METHOD_NATIVE)
        plan.why = satom_lower_note_text(causes & -causes); /* the first of them */
    return plan;
}

static text open_refusal(const satom_lower_request *request, satom_lower_error *error) {
    text message = open_message(error);
    put(&message, "cannot lower ");
    put_request(&message, request);
    return message;
}

static void put_need(text *out, satom_target target, satom_target need) {
    if (need.sm > target.sm)
        put(out, " sm_~d or later, with", need.sm);
    put(out, " PTX ISA ~v or later", at_least(need.ptx, satom_lowest_ptx(need.sm)));
}

static satom_lower_status refuse_target(const satom_lower_request *request, const char *why,
                                        satom_lower_error *error) {
    text message = open_refusal(request, error);
    put(&message, ": ~s", why);
    put_need(&message, request->target,
             satom_request_needs(request->op, request->type, request->scope));
    return SATOM_LOWER_REFUSED;
}

static satom_lower_status refuse_emulation(const satom_lower_request *request, const char *why,
                                           satom_lower_error *error) {
    text message = open_refusal(request, error);
    put(&message, " natively: ~s; allow emulation", why);
    const satom_target need = satom_instruction_needs(request->op, request->type);
    if (need.sm && satom_method_for(need, request->op, request->type, SATOM_DEVICE,
                                    request->space) == SATOM_METHOD_NATIVE) {
        put(&message, ", or use");
        put_need(&message, request->target, need);
    } else if (request->space == SATOM_GENERIC &&
               satom_method_for(request->target, request->op, request->type, request->scope,
                                SATOM_GLOBAL) == SATOM_METHOD_NATIVE) {
        put(&message, ", or name the global space (--space global)");
    }
    return SATOM_LOWER_REFUSED;
}

satom_lower_status lower(const satom_lower_request *asked, lowering *result,
                         satom_lower_error *error) {
    const satom_lower_request *request = &result->request;
    if (check_request(asked, &result->request, error))
        return SATOM_LOWER_INVALID;
    result->sequence = sequence_for(request);
    if (SATOM_IS_REFUSAL(result->sequence.access.method))
        return refuse_target(request, reason_for_method(request, &result->sequence.access), error);
    result->plan = plan_for(request, &result->sequence);
    if (request->target.sm != asked->target.sm)
        result->plan.notes |= SATOM_LOWER_NOTE_UNKNOWN_TARGET;
    if (request->native_only && result->plan.kind == SATOM_LOWER_EMULATED)
        return refuse_emulation(request, result->plan.why, error);
    return SATOM_LOWER_OK;
}

satom_lower_status satom_lower_make_plan(const satom_lower_request *request, satom_lower_plan *plan,
                                         satom_lower_error *error) {
    clear_message(error);
    if (check_struct(plan, "plan", error))
        return SATOM_LOWER_INVALID;
    lowering lowered;
    const satom_lower_status status = lower(request, &lowered, error);
    if (status == SATOM_LOWER_OK)
        write_sized(plan, &lowered.plan, sizeof lowered.plan);
    return status;
}
