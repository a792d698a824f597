/* The request, the plan and the PTX as one JSON object. No string in it needs escaping: operand
 * names have been checked, and the rest is our own. */
#include "formats.h"
#include "request.h"
#include "words.h"

static const char *method_word(int method) {
    static const char *const words[] = {
        [SATOM_METHOD_PRIVATE] = "private",
        [SATOM_METHOD_NATIVE] = "native",
        [SATOM_METHOD_WORD_BITS] = "word_bits",
        [SATOM_METHOD_WORD_CAS] = "word_cas",
        [SATOM_METHOD_INTEGER_MINMAX] = "integer_minmax",
        [SATOM_METHOD_GUARDED_ADD] = "guarded_add",
        [SATOM_METHOD_COMPONENTS] = "components",
        [SATOM_METHOD_EXCHANGE] = "exchange",
        [SATOM_METHOD_BY_SPACE] = "by_space",
        [SATOM_METHOD_CAS_LOOP] = "cas_loop",
    };
    _Static_assert(COUNT_OF(words) == SATOM_REFUSED_SYSTEM_SCOPE, "a method has no word");
    return words[method];
}

static void put_member(text *out, const char *key, const char *word) {
    put(out, word ? "    \"~s\": \"~s\",\n" : "    \"~s\": null,\n", key, word);
}

static void put_json_request(text *out, const satom_lower_request *request) {
    put(out, "  \"request\": {\n");
    put_member(out, "op", op_word(request->op));
    put_member(out, "type", type_word(request->type));
    put_member(out, "order", order_word(request->order));
    put_member(out, "failure_order", order_word(request->failure_order));
    put_member(out, "scope", scope_word(request->scope));
    put_member(out, "space", request->op == SATOM_OP_FENCE ? NULL : space_word(request->space));
    put(out, "    \"result\": ~s,\n", gives_result(request) ? "true" : "false");
    put(out, "    \"native_only\": ~s\n  },\n", request->native_only ? "true" : "false");
}

static void put_notes(text *out, unsigned notes) {
    const char *separator = "\n";
    put(out, "  \"notes\": {");
    for (unsigned note = 1; note <= notes; note <<= 1)
        if (notes & note) {
            put(out, "~s    \"~s\": \"~s\"", separator,
                satom_lower_word(SATOM_LOWER_NOTES, (int)note), satom_lower_note_text(note));
            separator = ",\n";
        }
    put(out, notes ? "\n  },\n" : "},\n");
}

static void put_registers(text *out, const char *key, int count, const char *const names[2]) {
    put(out, ",\n    \"~s\": [", key);
    for (int i = 0; i < count; i++)
        put(out, i ? ", \"~s\"" : "\"~s\"", names[i]);
    put(out, "]");
}

static void put_operands(text *out, const access_spec *access, const operands *names) {
    if (access->op == SATOM_OP_FENCE) {
        put(out, "  \"operands\": null,\n");
        return;
    }
    const int count = register_count(access->type);
    put(out, "  \"operands\": {\n    \"address\": \"~s\",\n    \"register_bits\": ~d",
        names->address, register_bits(access->type));
    put_registers(out, "expected", access->op == SATOM_OP_CAS ? count : 0, names->expected);
    put_registers(out, "value", takes_value(access->op) ? count : 0, names->value);
    put_registers(out, "result", access->has_result ? count : 0, names->result);
    put(out, "\n  },\n");
}

void put_json(text *out, const lowering *lowered, const operands *names) {
    const satom_lower_plan *plan = &lowered->plan;
    emitter ptx = {out, "", "\\n", "\\t", 0};
    put(out, "{\n  \"format_version\": 1,\n");
    put_json_request(out, &lowered->request);
    put(out, "  \"sm\": ~d,\n  \"lowest_ptx\": \"~v\",\n", plan->target.sm, plan->target.ptx);
    put(out,
        "  \"kind\": \"~s\",\n  \"method\": \"~s\",\n  \"why\": \"~s\",\n  \"scope\": \"~s\",\n",
        satom_lower_word(SATOM_LOWER_KINDS, plan->kind), method_word(plan->method), plan->why,
        scope_word(plan->scope));
    put_notes(out, plan->notes);
    put_operands(out, &lowered->sequence.access, names);
    put(out, "  \"ptx\": \"");
    emit_sequence(&ptx, &lowered->sequence, names);
    put(out, "\"\n}\n");
}
