/* satom_lower_render(): checks the caller's names, and hands over to a format. */
#include "formats.h"
#include "request.h"
#include "words.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define IDENTIFIER LETTERS "0123456789_"

static satom_lower_status refuse_name(const char *role, const char *name, const char *rule,
                                      satom_lower_error *error) {
    text message = open_message(error);
    put(&message, "the ~s name ", role);
    put_quoted(&message, name);
    put(&message, " must ~s", rule);
    return SATOM_LOWER_INVALID;
}

static int is_spelt_with(const char *name, const char *characters) {
    const size_t length = strspn(name, characters);
    return length > 0 && length <= SATOM_LOWER_MAX_NAME && !name[length];
}

/* Keeps a null name's default. */
static satom_lower_status take_operand(const char **slot, const char *name,
                                       satom_lower_error *error) {
    if (!name)
        return SATOM_LOWER_OK;
    if (!is_spelt_with(name, IDENTIFIER "%$"))
        return refuse_name("operand", name, "be 1 to 255 letters, digits, _, % or $", error);
    if (strncmp(name, LOCAL_PREFIX, strlen(LOCAL_PREFIX)) == 0)
        return refuse_name("operand", name, "not start with " LOCAL_PREFIX ", which is reserved",
                           error);
    *slot = name;
    return SATOM_LOWER_OK;
}

/* A value is named in full or not at all: half of it would pair with a default. */
static satom_lower_status take_registers(const char *slots[2], const char *const given[2],
                                         const char *role, int type, satom_lower_error *error) {
    if (take_operand(&slots[0], given[0], error) || take_operand(&slots[1], given[1], error))
        return SATOM_LOWER_INVALID;
    if (register_count(type) == 2 && !given[0] != !given[1])
        return invalid(error, "the ~s operand of ~s takes two registers, the low half first", role,
                       type_word(type));
    if (type && register_count(type) == 1 && given[1])
        return invalid(error, "the ~s operand of ~s takes one register", role, type_word(type));
    return SATOM_LOWER_OK;
}

static satom_lower_status name_operands(const satom_lower_options *options, int type,
                                        operands *names, satom_lower_error *error) {
    *names = (operands){"%address",
                        {"%value", "%value_hi"},
                        {"%expected", "%expected_hi"},
                        {"%result", "%result_hi"}};
    if (take_registers(names->value, options->value, "value", type, error) ||
        take_registers(names->expected, options->expected, "expected", type, error) ||
        take_registers(names->result, options->result, "result", type, error))
        return SATOM_LOWER_INVALID;
    return take_operand(&names->address, options->address, error);
}

/* Different requests get different names, so that their functions can share a file. */
static void put_default_name(text *out, const satom_lower_request *request) {
    put(out, "satom_~s", op_word(request->op));
    if (request->op != SATOM_OP_FENCE)
        put(out, "_~s", type_word(request->type));
    put(out, "_~s", order_word(request->order));
    if (request->op == SATOM_OP_CAS)
        put(out, "_~s", order_word(request->failure_order));
    put(out, "_~s", scope_word(request->scope));
    if (request->op != SATOM_OP_FENCE)
        put(out, "_~s~s", space_word(request->space), request->no_result ? "_no_result" : "");
    put_char(out, '\0');
}

static void put_explanation(text *out, const lowering *lowered, int format) {
    const satom_lower_plan *plan = &lowered->plan;
    const char *comment = format == SATOM_LOWER_LLVM ? ";" : "//";
    put(out, "~s ", comment);
    put_request(out, &lowered->request);
    put(out, "\n~s ~s: ~s\n", comment, satom_lower_word(SATOM_LOWER_KINDS, plan->kind), plan->why);
    for (unsigned note = 1; note <= plan->notes; note <<= 1)
        if (plan->notes & note && satom_lower_note_text(note) != plan->why)
            put(out, "~s note: ~s\n", comment, satom_lower_note_text(note));
    if (format == SATOM_LOWER_LLVM)
        put(out, "; needs llc -mcpu=sm_~d -mattr=+ptx~d, or a later PTX version\n", plan->target.sm,
            plan->target.ptx);
    else if (plan->target.ptx > satom_lowest_ptx(plan->target.sm))
        put(out, "// needs PTX ISA ~v or later\n", plan->target.ptx);
}

static satom_lower_status put_statements(text *out, const lowering *lowered,
                                         const satom_lower_options *options,
                                         satom_lower_error *error) {
    operands names;
    if (name_operands(options, lowered->request.type, &names, error))
        return SATOM_LOWER_INVALID;
    emitter ptx = plain_emitter(out, 0);
    if (options->format == SATOM_LOWER_JSON)
        put_json(out, lowered, &names);
    else
        emit_sequence(&ptx, &lowered->sequence, &names);
    return SATOM_LOWER_OK;
}

static satom_lower_status put_function(text *out, const lowering *lowered,
                                       const satom_lower_options *options,
                                       satom_lower_error *error) {
    char default_name[SATOM_LOWER_MAX_NAME + 1];
    const char *name = options->name ? options->name : default_name;
    if (!options->name)
        put_default_name(&(text){default_name, sizeof default_name, 0}, &lowered->request);
    /* The identifiers that C, PTX and LLVM have in common. */
    else if (!is_spelt_with(name, IDENTIFIER) || !strspn(name, LETTERS "_") || !strcmp(name, "_"))
        return refuse_name("function", name, "be a C identifier of up to 255 characters", error);

    if (options->format == SATOM_LOWER_MODULE)
        put_module(out, lowered, name);
    else if (options->format == SATOM_LOWER_CUDA)
        put_cuda(out, lowered, name);
    else
        put_llvm(out, lowered, name, options->opaque_pointers);
    return SATOM_LOWER_OK;
}

satom_lower_status satom_lower_render(const satom_lower_request *request,
                                      const satom_lower_options *options, char *buffer,
                                      size_t capacity, size_t *length, satom_lower_error *error) {
    static const satom_lower_options defaults = {.size = sizeof defaults};
    satom_lower_options own;
    text out;
    if (open_output(&out, buffer, capacity, length, error) ||
        read_struct(&own, sizeof own, options ? options : &defaults, "options", error) ||
        check_word(SATOM_LOWER_FORMATS, own.format, error))
        return SATOM_LOWER_INVALID;
    const int format = own.format;
    if (format == SATOM_LOWER_HEADER || format == SATOM_LOWER_LIBSPIRV)
        return invalid(error,
                       "only the library has the format ~s; those of one request are ptx, "
                       "module, cuda, llvm, json",
                       satom_lower_word(SATOM_LOWER_FORMATS, format));

    lowering lowered;
    satom_lower_status status = lower(request, &lowered, error);
    if (status)
        return status;
    if (own.explain && format != SATOM_LOWER_JSON)
        put_explanation(&out, &lowered, format);
    status = format == SATOM_LOWER_PTX || format == SATOM_LOWER_JSON
                 ? put_statements(&out, &lowered, &own, error)
                 : put_function(&out, &lowered, &own, error);
    if (!status)
        return close_output(&out, length, error);
    if (capacity)
        buffer[0] = '\0';
    return status;
}
