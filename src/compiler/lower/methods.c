#include "methods.h"

#include "arithmetic.h"

#define LOCAL(name) LOCAL_PREFIX name
#define LOCAL_PAIR(name) {LOCAL(name), LOCAL(name "_hi")}

static int is_narrow(int type) {
    return SATOM_BYTES(type) < 4;
}

/* The type that a CAS on the cell works on. */
static int word_type(int type) {
    return SATOM_UNSIGNED_TYPE(is_narrow(type) ? 4 : SATOM_BYTES(type));
}

/* Another instruction with the same qualifiers. */
static access_spec step(const access_spec *whole, int op, int type) {
    access_spec part = *whole;
    part.op = op;
    part.type = type;
    return part;
}

/* A shared address fits in 32 bits, and cvt reads those from a register of either size. */
static int declare_address(emitter *ptx, const char *name, int space, const char *address) {
    const int bits = space == SATOM_SHARED ? 32 : 64;
    emit(ptx, ".reg .b~d ^~s;", bits, name);
    emit(ptx, bits == 32 ? "cvt.u32.u32 ^~s, ~s;" : "mov.b64 ^~s, ~s;", name, address);
    return bits;
}

static void declare(emitter *ptx, int type, const char *name) {
    if (register_count(type) == 2)
        emit(ptx, ".reg .b64 ^~s, ^~s_hi;", name, name);
    else
        emit(ptx, ".reg .b~d ^~s;", working_bits(type), name);
}

/* Opens a block with ^p, ^old, and ^narrow if copy_in() and copy_out() need it. */
static void open_emulation(emitter *ptx, int type) {
    open_block(ptx);
    emit(ptx, ".reg .pred ^p;");
    if (is_narrow(type))
        emit(ptx, ".reg .b16 ^narrow;");
    declare(ptx, type, "old");
}

/* Declares a working register. The operand passes through mov, which takes any type of register. */
static void copy_in(emitter *ptx, int type, const char *name, const char *const operand[2]) {
    declare(ptx, type, name);
    if (is_narrow(type)) {
        emit(ptx, "mov.b16 ^narrow, ~s;", operand[0]);
        emit(ptx, "cvt.u32.u~d ^~s, ^narrow;", 8 * SATOM_BYTES(type), name);
        return;
    }
    for (int i = 0; i < register_count(type); i++)
        emit(ptx, "mov.b~d ^~s~s, ~s;", working_bits(type), name, i ? "_hi" : "", operand[i]);
}

/* Gives ^old as the result. */
static void close_emulation(emitter *ptx, const access_spec *access, const operands *names) {
    const int type = access->type;
    if (access->has_result && is_narrow(type)) {
        emit(ptx, "cvt.u16.u32 ^narrow, ^old;");
        emit(ptx, "mov.b16 ~s, ^narrow;", names->result[0]);
    } else if (access->has_result) {
        for (int i = 0; i < register_count(type); i++)
            emit(ptx, "mov.b~d ~s, ^old~s;", working_bits(type), names->result[i], i ? "_hi" : "");
    }
    close_block(ptx);
}

/* ^p = a != b, on the bits. */
static void emit_differ(emitter *ptx, int type, const char *a, const char *b) {
    emit(ptx, "setp.ne.b~d ^p, ^~s, ^~s;", working_bits(type), a, b);
    if (register_count(type) == 2)
        emit(ptx, "setp.ne.or.b64 ^p, ^~s_hi, ^~s_hi, ^p;", a, b);
}

/* Gives the address of the cell's word. For a narrow cell it also sets ^shift. */
static const char *locate_word(emitter *ptx, const access_spec *access, const char *address) {
    if (!is_narrow(access->type))
        return address;
    const int bits = declare_address(ptx, "word_at", access->space, address);
    emit(ptx, ".reg .b32 ^shift;");
    emit(ptx, "cvt.u32.u~d ^shift, ^word_at;", bits);
    emit(ptx, "and.b32 ^shift, ^shift, 3;");
    emit(ptx, "shl.b32 ^shift, ^shift, 3;");
    emit(ptx, "and.b~d ^word_at, ^word_at, -4;", bits);
    return LOCAL("word_at");
}

/* Declares ^seen, and reads the word into it. */
static void emit_first_read(emitter *ptx, const access_spec *whole, const char *word_at) {
    access_spec load = step(whole, SATOM_OP_LOAD, word_type(whole->type));
    load.qualifier = whole->load_qualifier;
    declare(ptx, whole->type, "seen");
    emit_instruction(ptx, &load, &(operands){.address = word_at, .result = LOCAL_PAIR("seen")});
}

/* Updates the word, starting from the guess in ^seen, and leaves the cell's last value in ^old. A
 * compare-exchange leaves as soon as the cell is not ^expected. */
static void emit_retries(emitter *ptx, const access_spec *whole, const char *word_at) {
    const int type = whole->type;
    const int bits = 8 * SATOM_BYTES(type);
    const access_spec cas = step(whole, SATOM_OP_CAS, word_type(type));
    operands names = {word_at, LOCAL_PAIR("new"), LOCAL_PAIR("old"), LOCAL_PAIR("seen")};

    declare(ptx, type, "new");
    if (is_narrow(type))
        declare(ptx, type, "word");
    emit_label(ptx, "again");
    if (is_narrow(type)) {
        names.expected[0] = LOCAL("word");
        emit(ptx, "mov.b32 ^word, ^seen;");
        emit(ptx, "bfe.u32 ^old, ^word, ^shift, ~d;", bits);
    } else {
        emit(ptx, "mov.b~d ^old, ^seen;", working_bits(type));
        if (register_count(type) == 2)
            emit(ptx, "mov.b64 ^old_hi, ^seen_hi;");
    }
    if (whole->op == SATOM_OP_CAS) {
        emit_differ(ptx, type, "old", "expected");
        emit(ptx, "@^p bra ^done;");
    }
    emit_arithmetic(ptx, whole);
    if (is_narrow(type))
        emit(ptx, "bfi.b32 ^new, ^new, ^word, ^shift, ~d;", bits);
    emit_instruction(ptx, &cas, &names);
    emit_differ(ptx, type, "seen", is_narrow(type) ? "word" : "old");
    emit(ptx, "@^p bra ^again;");
}

static void emit_cas_loop(emitter *ptx, const access_spec *access, const operands *names,
                          fence_spec after_guess) {
    open_emulation(ptx, access->type);
    copy_in(ptx, access->type, "value", names->value);
    if (access->op == SATOM_OP_CAS)
        copy_in(ptx, access->type, "expected", names->expected);
    const char *word_at = locate_word(ptx, access, names->address);
    emit_first_read(ptx, access, word_at);
    emit_fence(ptx, after_guess);
    emit_retries(ptx, access, word_at);
    if (access->op == SATOM_OP_CAS)
        emit_label(ptx, "done");
    close_emulation(ptx, access, names);
}

static void emit_word_bits(emitter *ptx, const access_spec *whole, const operands *names) {
    const int bits = 8 * SATOM_BYTES(whole->type);
    const access_spec on_word = step(whole, whole->op, SATOM_U32);
    open_emulation(ptx, whole->type);
    copy_in(ptx, whole->type, "value", names->value);
    const char *word_at = locate_word(ptx, whole, names->address);
    if (whole->op == SATOM_OP_AND)
        emit(ptx, "bfi.b32 ^value, ^value, -1, ^shift, ~d;", bits);
    else
        emit(ptx, "shl.b32 ^value, ^value, ^shift;");
    emit_instruction(ptx, &on_word,
                     &(operands){word_at, {LOCAL("value")}, .result = {LOCAL("old")}});
    if (whole->has_result)
        emit(ptx, "bfe.u32 ^old, ^old, ^shift, ~d;", bits);
    close_emulation(ptx, whole, names);
}

/* Floats of one sign are ordered as their bits: upwards as signed integers if positive, downwards
 * as unsigned ones if negative. Either instruction also settles mixed signs. */
static void emit_integer_minmax(emitter *ptx, const access_spec *whole, const operands *names) {
    const int type = whole->type;
    const int bits = working_bits(type);
    const int is_max = whole->op == SATOM_OP_MAX;
    const float_masks masks = masks_of(type);
    access_spec positive =
        step(whole, whole->op, SATOM_TYPE(SATOM_KIND_SIGNED, SATOM_BYTES(type), 1));
    access_spec negative = step(whole, is_max ? SATOM_OP_MIN : SATOM_OP_MAX, word_type(type));
    positive.has_result = negative.has_result = 1;
    const operands on_bits = {names->address, {LOCAL("value")}, .result = {LOCAL("old")}};

    open_emulation(ptx, type);
    emit(ptx, ".reg .pred ^is_nan;");
    copy_in(ptx, type, "value", names->value);
    declare(ptx, type, "seen");
    /* A NaN operand becomes the one integer that changes nothing. */
    emit(ptx, "and.b~d ^seen, ^value, ~s;", bits, masks.magnitude);
    emit(ptx, "setp.gt.u~d ^is_nan, ^seen, ~s;", bits, masks.infinity);
    emit(ptx, "selp.b~d ^value, ~s, ^value, ^is_nan;", bits, is_max ? "-1" : masks.magnitude);
    emit(ptx, "setp.lt.s~d ^p, ^value, 0;", bits);
    /* With predicates in place of branches, the second atom would wait for the first. */
    emit(ptx, "@^p bra ^negative;");
    emit_instruction(ptx, &positive, &on_bits);
    emit(ptx, "bra ^compared;");
    emit_label(ptx, "negative");
    emit_instruction(ptx, &negative, &on_bits);
    emit_label(ptx, "compared");

    /* A positive NaN outlasts max, and a negative one min. */
    if (is_max)
        emit(ptx, "setp.le.or.s~d ^p, ^old, ~s, ^is_nan;", bits, masks.infinity);
    else
        emit(ptx, "setp.le.or.u~d ^p, ^old, ~s, ^is_nan;", bits, masks.negative_infinity);
    emit(ptx, "@^p bra ^done;");
    emit(ptx, "mov.b~d ^seen, ^old;", bits);
    emit_retries(ptx, whole, names->address);
    emit_label(ptx, "done");
    close_emulation(ptx, whole, names);
}

static void emit_guarded_add(emitter *ptx, const access_spec *access, const operands *names) {
    open_block(ptx);
    emit(ptx, ".reg .pred ^is_tiny;");
    emit(ptx, ".reg .b32 ^magnitude;");
    emit(ptx, "mov.b32 ^magnitude, ~s;", names->value[0]);
    emit(ptx, "and.b32 ^magnitude, ^magnitude, ~s;", masks_of(SATOM_F32).magnitude);
    emit(ptx, "setp.lt.u32 ^is_tiny, ^magnitude, ~x;", SATOM_F32_ADD_EXACT_FROM);
    emit(ptx, "@^is_tiny bra ^tiny;");
    emit_instruction(ptx, access, names);
    emit(ptx, "bra ^added;");
    emit_label(ptx, "tiny");
    emit_cas_loop(ptx, access, names, (fence_spec){0});
    emit_label(ptx, "added");
    close_block(ptx);
}

static void emit_components(emitter *ptx, const access_spec *whole, const operands *names) {
    static const char *const parts[] = {LOCAL("part0"), LOCAL("part1"), LOCAL("part2"),
                                        LOCAL("part3")};
    access_spec part = step(whole, whole->op, SATOM_COMPONENT_TYPE(whole->type));
    part.method = whole->part_method;
    const int registers = register_count(whole->type);
    const int in_pairs = part.type == SATOM_F32;

    open_block(ptx);
    emit(ptx, ".reg .b~d ^part<~d>;", working_bits(part.type), SATOM_COMPONENTS(whole->type));
    const int address_bits = declare_address(ptx, "part_at", whole->space, names->address);
    for (int i = 0; i < registers; i++)
        if (in_pairs)
            emit(ptx, "mov.b64 {^part~d, ^part~d}, ~s;", 2 * i, 2 * i + 1, names->value[i]);
        else
            emit(ptx, "mov.b64 ^part~d, ~s;", i, names->value[i]);
    for (int i = 0; i < SATOM_COMPONENTS(whole->type) && i < COUNT_OF(parts); i++) {
        if (i)
            emit(ptx, "add.u~d ^part_at, ^part_at, ~d;", address_bits, SATOM_BYTES(part.type));
        emit_access(ptx, &part, &(operands){LOCAL("part_at"), {parts[i]}, .result = {parts[i]}});
    }
    for (int i = 0; i < registers && whole->has_result; i++)
        if (in_pairs)
            emit(ptx, "mov.b64 ~s, {^part~d, ^part~d};", names->result[i], 2 * i, 2 * i + 1);
        else
            emit(ptx, "mov.b64 ~s, ^part~d;", names->result[i], i);
    close_block(ptx);
}

static void emit_store_by_exchange(emitter *ptx, const access_spec *store, const char *address,
                                   const char *value) {
    access_spec exchange = step(store, SATOM_OP_EXCHANGE, store->type);
    exchange.method = store->part_method;
    exchange.space = exchange.instruction_space = SATOM_SHARED;
    open_block(ptx);
    emit(ptx, ".reg .b~d ^unused;", register_bits(store->type));
    emit_access(ptx, &exchange, &(operands){address, {value}, .result = {LOCAL("unused")}});
    close_block(ptx);
}

static void emit_store_by_space(emitter *ptx, const access_spec *store, const operands *names) {
    access_spec global = *store;
    global.space = global.instruction_space = SATOM_GLOBAL;
    open_block(ptx);
    emit(ptx, ".reg .pred ^is_shared;");
    emit(ptx, ".reg .b64 ^cell_at;");
    emit(ptx, "isspacep.shared ^is_shared, ~s;", names->address);
    emit(ptx, "@^is_shared bra ^shared;");
    emit(ptx, "cvta.to.global.u64 ^cell_at, ~s;", names->address);
    emit_instruction(ptx, &global, &(operands){LOCAL("cell_at"), .value = {names->value[0]}});
    emit(ptx, "bra ^stored;");
    emit_label(ptx, "shared");
    emit(ptx, "cvta.to.shared.u64 ^cell_at, ~s;", names->address);
    emit_store_by_exchange(ptx, store, LOCAL("cell_at"), names->value[0]);
    emit_label(ptx, "stored");
    close_block(ptx);
}

static void emit_private_update(emitter *ptx, const access_spec *whole, const operands *names) {
    const int type = whole->type;
    const access_spec load = step(whole, SATOM_OP_LOAD, type);
    const access_spec store = step(whole, SATOM_OP_STORE, type);
    const operands cell = {names->address, LOCAL_PAIR("new"), .result = LOCAL_PAIR("old")};

    open_emulation(ptx, type);
    copy_in(ptx, type, "value", names->value);
    declare(ptx, type, "new");
    emit_instruction(ptx, &load, &cell);
    emit_arithmetic(ptx, whole);
    if (whole->op == SATOM_OP_CAS) {
        copy_in(ptx, type, "expected", names->expected);
        emit_differ(ptx, type, "old", "expected");
        emit(ptx, "@^p bra ^done;");
    }
    emit_instruction(ptx, &store, &cell);
    if (whole->op == SATOM_OP_CAS)
        emit_label(ptx, "done");
    close_emulation(ptx, whole, names);
}

static void emit_private(emitter *ptx, const access_spec *access, const operands *names) {
    const int type = access->type;
    if (access->op == SATOM_OP_LOAD || access->op == SATOM_OP_STORE)
        emit_instruction(ptx, access, names);
    else if (SATOM_IS_ARITHMETIC(access->op) && SATOM_COMPONENTS(type) > 1 && SATOM_BYTES(type) > 4)
        emit_components(ptx, access, names);
    else
        emit_private_update(ptx, access, names);
}

/* Of every component that shares a register; null for an integer. */
static const char *sign_bits(satom_type type) {
    switch (type) {
    case SATOM_F16:
    case SATOM_BF16:
        return "0x8000";
    case SATOM_F16X2:
    case SATOM_BF16X2:
        return "0x80008000";
    case SATOM_F32:
        return "0x80000000";
    case SATOM_F64:
    case SATOM_F64X2:
        return "0x8000000000000000";
    case SATOM_F32X2:
    case SATOM_F32X4:
        return "0x8000000080000000";
    case SATOM_I8:
    case SATOM_U8:
    case SATOM_I16:
    case SATOM_U16:
    case SATOM_I32:
    case SATOM_U32:
    case SATOM_I64:
    case SATOM_U64:
    case SATOM_U128:
        break;
    }
    return NULL;
}

static void emit_native_sub(emitter *ptx, const access_spec *access, const operands *names) {
    const int type = access->type;
    const int bits = register_bits(type);
    operands negated = *names;
    negated.value[0] = LOCAL("negated0");
    negated.value[1] = LOCAL("negated1");
    open_block(ptx);
    emit(ptx, ".reg .b~d ^negated<~d>;", bits, register_count(type));
    for (int i = 0; i < register_count(type); i++)
        if (SATOM_IS_INTEGER(type))
            emit(ptx, "neg.s~d ^negated~d, ~s;", bits, i, names->value[i]);
        else
            emit(ptx, "xor.b~d ^negated~d, ~s, ~s;", bits, i, names->value[i], sign_bits(type));
    emit_instruction(ptx, access, &negated);
    close_block(ptx);
}

void emit_access(emitter *ptx, const access_spec *access, const operands *names) {
    switch ((satom_method)access->method) {
    case SATOM_METHOD_PRIVATE:
        emit_private(ptx, access, names);
        break;
    case SATOM_METHOD_NATIVE:
        if (access->op == SATOM_OP_SUB)
            emit_native_sub(ptx, access, names);
        else
            emit_instruction(ptx, access, names);
        break;
    case SATOM_METHOD_WORD_BITS:
        emit_word_bits(ptx, access, names);
        break;
    case SATOM_METHOD_INTEGER_MINMAX:
        emit_integer_minmax(ptx, access, names);
        break;
    case SATOM_METHOD_GUARDED_ADD:
        emit_guarded_add(ptx, access, names);
        break;
    case SATOM_METHOD_COMPONENTS:
        emit_components(ptx, access, names);
        break;
    case SATOM_METHOD_EXCHANGE:
        emit_store_by_exchange(ptx, access, names->address, names->value[0]);
        break;
    case SATOM_METHOD_BY_SPACE:
        emit_store_by_space(ptx, access, names);
        break;
    case SATOM_METHOD_CAS_LOOP:
    case SATOM_METHOD_WORD_CAS:
        emit_cas_loop(ptx, access, names, (fence_spec){0});
        break;
    case SATOM_REFUSED_SYSTEM_SCOPE:
    case SATOM_REFUSED_WIDE_ACCESS:
    case SATOM_REFUSED_WIDE_UPDATE:
    case SATOM_REFUSED_WIDE_SYSTEM_SCOPE:
        break; /* a refusal is never rendered */
    }
}

void emit_sequence(emitter *ptx, const sequence_spec *sequence, const operands *names) {
    const access_spec *access = &sequence->access;
    if (access->method == SATOM_METHOD_CAS_LOOP && access->space != SATOM_SHARED) {
        /* The first read is only a guess, so it can be under way during the fence. */
        emit_cas_loop(ptx, access, names, sequence->before);
    } else {
        emit_fence(ptx, sequence->before);
        if (access->op != SATOM_OP_FENCE)
            emit_access(ptx, access, names);
    }
    emit_fence(ptx, sequence->after);
}
