#include "arithmetic.h"

#include "words.h"

/* The suffixes of a value's registers. */
static const char *const halves[] = {"", "_hi"};

float_masks masks_of(int type) {
    if (type == SATOM_F64)
        return (float_masks){"0x7fffffffffffffff", "0x7ff0000000000000", "0xfff0000000000000"};
    if (type == SATOM_F16)
        return (float_masks){"0x7fffffff", "0x7c000000", "0xfc000000"};
    return (float_masks){"0x7fffffff", "0x7f800000", "0xff800000"};
}

/* ^p = a < b, unsigned. */
static void emit_less(emitter *ptx, int type, const char *a, const char *b) {
    emit(ptx, "setp.lt.u~d ^p, ^~s, ^~s;", working_bits(type), a, b);
    if (register_count(type) == 2) {
        emit(ptx, "setp.eq.and.u64 ^p, ^~s_hi, ^~s_hi, ^p;", a, b);
        emit(ptx, "setp.lt.or.u64 ^p, ^~s_hi, ^~s_hi, ^p;", a, b);
    }
}

/* ^new = ^p ? a : b */
static void emit_select(emitter *ptx, int type, const char *a, const char *b) {
    for (int i = 0; i < register_count(type); i++)
        emit(ptx, "selp.b~d ^new~s, ^~s~s, ^~s~s, ^p;", working_bits(type), halves[i], a, halves[i],
             b, halves[i]);
}

/* ^new = ^old + or - the given operand. add.cc.u64 would need PTX 4.3, which sm_50 may lack. */
static void emit_sum(emitter *ptx, int op, int type, const char *low, const char *high) {
    emit(ptx, "~s.u~d ^new, ^old, ~s;", op_word(op), working_bits(type), low);
    if (register_count(type) == 2) {
        emit(ptx, "setp.~s.u64 ^p, ^new, ^old;", op == SATOM_OP_ADD ? "lt" : "gt");
        emit(ptx, "~s.u64 ^new_hi, ^old_hi, ~s;", op_word(op), high);
        emit(ptx, "@^p ~s.u64 ^new_hi, ^new_hi, 1;", op_word(op));
    }
}

static void emit_product(emitter *ptx, int type) {
    emit(ptx, "mul.lo.u~d ^new, ^old, ^value;", working_bits(type));
    if (register_count(type) == 2) {
        emit(ptx, "mul.hi.u64 ^new_hi, ^old, ^value;");
        emit(ptx, "mad.lo.u64 ^new_hi, ^old, ^value_hi, ^new_hi;");
        emit(ptx, "mad.lo.u64 ^new_hi, ^old_hi, ^value, ^new_hi;");
    }
}

static void emit_integer_extreme(emitter *ptx, int op, int type) {
    const int bits = 8 * SATOM_BYTES(type);
    if (SATOM_KIND(type) == SATOM_KIND_UNSIGNED) {
        emit_less(ptx, type, "old", "value");
        if (op == SATOM_OP_MIN)
            emit_select(ptx, type, "old", "value");
        else
            emit_select(ptx, type, "value", "old");
    } else if (bits < 32) {
        emit(ptx, ".reg .b32 ^a, ^b;");
        emit(ptx, "cvt.s32.s~d ^a, ^old;", bits);
        emit(ptx, "cvt.s32.s~d ^b, ^value;", bits);
        emit(ptx, "~s.s32 ^new, ^a, ^b;", op_word(op));
    } else {
        emit(ptx, "~s.s~d ^new, ^old, ^value;", op_word(op), bits);
    }
}

static void emit_bitwise(emitter *ptx, int op, int type) {
    const char *verb = op_word(op == SATOM_OP_NAND ? SATOM_OP_AND : op);
    for (int i = 0; i < register_count(type); i++) {
        const char *half = halves[i];
        emit(ptx, "~s.b~d ^new~s, ^old~s, ^value~s;", verb, working_bits(type), half, half, half);
        if (op == SATOM_OP_NAND)
            emit(ptx, "not.b~d ^new~s, ^new~s;", working_bits(type), half, half);
    }
}

static void emit_increment(emitter *ptx, int type) {
    emit_sum(ptx, SATOM_OP_ADD, type, "1", "0");
    emit_less(ptx, type, "old", "value");
    for (int i = 0; i < register_count(type); i++)
        emit(ptx, "selp.b~d ^new~s, ^new~s, 0, ^p;", working_bits(type), halves[i], halves[i]);
}

/* 0 wraps round to the top, so one comparison serves both bounds. */
static void emit_decrement(emitter *ptx, int type) {
    emit_sum(ptx, SATOM_OP_SUB, type, "1", "0");
    emit_less(ptx, type, "new", "value");
    emit_select(ptx, type, "new", "value");
}

/* Works on the bits, so that every width and target orders zeros and NaNs alike. */
static void emit_float_extreme(emitter *ptx, int op, int type) {
    const int bits = working_bits(type);
    const float_masks masks = masks_of(type);
    const int wants_lower = op == SATOM_OP_MIN || op == SATOM_OP_MINIMUM;
    const int nan_wins = op == SATOM_OP_MINIMUM || op == SATOM_OP_MAXIMUM;
    const char *take_if_nan = "gt.or";
    const char *keep_if_nan = "le.and";

    emit(ptx, ".reg .b~d ^a, ^b;", bits);
    emit(ptx, "shl.b~d ^a, ^old, ~d;", bits, bits - 8 * SATOM_BYTES(type));
    emit(ptx, "shl.b~d ^b, ^value, ~d;", bits, bits - 8 * SATOM_BYTES(type));
    /* Floats are ordered as signed integers, the other way round if both are negative. */
    emit(ptx, "and.b~d ^new, ^a, ^b;", bits);
    emit(ptx, "setp.lt.s~d ^p, ^new, 0;", bits);
    emit(ptx, "setp.~s.xor.s~d ^p, ^b, ^a, ^p;", wants_lower ? "lt" : "gt", bits);
    emit(ptx, "and.b~d ^a, ^a, ~s;", bits, masks.magnitude);
    emit(ptx, "and.b~d ^b, ^b, ~s;", bits, masks.magnitude);
    emit(ptx, "setp.~s.u~d ^p, ^a, ~s, ^p;", nan_wins ? keep_if_nan : take_if_nan, bits,
         masks.infinity);
    emit(ptx, "setp.~s.u~d ^p, ^b, ~s, ^p;", nan_wins ? take_if_nan : keep_if_nan, bits,
         masks.infinity);
    emit_select(ptx, type, "value", "old");
}

/* Rounds ^a to nearest even in ^x<index>, and spoils ^y<index>. */
static void emit_round_to_bf16(emitter *ptx, int index) {
    emit(ptx, "setp.nan.f32 ^p, ^a, ^a;");
    emit(ptx, "bfe.u32 ^b, ^a, 16, 1;");
    emit(ptx, "add.u32 ^a, ^a, ^b;");
    emit(ptx, "add.u32 ^a, ^a, 0x7fff;");
    emit(ptx, "selp.b32 ^a, 0x7fffffff, ^a, ^p;");
    emit(ptx, "mov.b32 {^y~d, ^x~d}, ^a;", index, index);
}

/* An f32 has enough digits that rounding it again, to 16 bits, does no harm. */
static void emit_halves(emitter *ptx, const access_spec *access, const char *verb) {
    const int is_bfloat = SATOM_KIND(access->type) == SATOM_KIND_BFLOAT;
    emit(ptx, ".reg .b16 ^x0, ^x1, ^y0, ^y1;");
    emit(ptx, ".reg .b32 ^a, ^b;");
    emit(ptx, "mov.b32 {^x0, ^x1}, ^old;");
    emit(ptx, "mov.b32 {^y0, ^y1}, ^value;");
    for (int i = 0; i < SATOM_COMPONENTS(access->type); i++) {
        emit(ptx, is_bfloat ? "mov.b32 ^a, {0, ^x~d};" : "cvt.f32.f16 ^a, ^x~d;", i);
        emit(ptx, is_bfloat ? "mov.b32 ^b, {0, ^y~d};" : "cvt.f32.f16 ^b, ^y~d;", i);
        emit(ptx, "~s.rn.f32 ^a, ^a, ^b;", verb);
        if (is_bfloat && !access->converts_bf16)
            emit_round_to_bf16(ptx, i);
        else
            emit(ptx, "cvt.rn.~s.f32 ^x~d, ^a;", is_bfloat ? "bf16" : "f16", i);
    }
    emit(ptx, "mov.b32 ^new, {^x0, ^x1};");
}

/* `op` is add, sub or mul. */
static void emit_rounded(emitter *ptx, const access_spec *access, int op) {
    if (SATOM_BYTES(SATOM_COMPONENT_TYPE(access->type)) == 2)
        emit_halves(ptx, access, op_word(op));
    else
        emit(ptx, "~s.rn.f~d ^new, ^old, ^value;", op_word(op), working_bits(access->type));
}

void emit_arithmetic(emitter *ptx, const access_spec *access) {
    const int op = access->op;
    const int type = access->type;
    switch ((satom_op)op) {
    case SATOM_OP_LOAD:
    case SATOM_OP_FENCE:
        break;
    case SATOM_OP_STORE:
    case SATOM_OP_EXCHANGE:
    case SATOM_OP_CAS:
        for (int i = 0; i < register_count(type); i++)
            emit(ptx, "mov.b~d ^new~s, ^value~s;", working_bits(type), halves[i], halves[i]);
        break;
    case SATOM_OP_ADD:
    case SATOM_OP_SUB:
        if (SATOM_IS_FLOAT(type))
            emit_rounded(ptx, access, op);
        else
            emit_sum(ptx, op, type, LOCAL_PREFIX "value", LOCAL_PREFIX "value_hi");
        break;
    case SATOM_OP_ADD_EXACT:
        emit_rounded(ptx, access, SATOM_OP_ADD);
        break;
    case SATOM_OP_MUL:
        if (SATOM_IS_FLOAT(type))
            emit_rounded(ptx, access, op);
        else
            emit_product(ptx, type);
        break;
    case SATOM_OP_MIN:
    case SATOM_OP_MAX:
    case SATOM_OP_MINIMUM:
    case SATOM_OP_MAXIMUM:
        if (SATOM_IS_FLOAT(type))
            emit_float_extreme(ptx, op, type);
        else
            emit_integer_extreme(ptx, op, type);
        break;
    case SATOM_OP_AND:
    case SATOM_OP_OR:
    case SATOM_OP_XOR:
    case SATOM_OP_NAND:
        emit_bitwise(ptx, op, type);
        break;
    case SATOM_OP_INC:
        emit_increment(ptx, type);
        break;
    case SATOM_OP_DEC:
        emit_decrement(ptx, type);
        break;
    }
}
