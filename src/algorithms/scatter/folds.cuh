/* How each fold gathers terms in registers, in shared memory and in the target. A fold's `word` is
 * what it accumulates. One kernel serves all the element types that share a word, since a test of
 * the type costs little beside the memory traffic. */
#pragma once

#include "gpu_pass.h"
#include "primitives/kernel.cuh"

template <int Op, int Type>
struct arithmetic_fold {
    using word = bits_of<Type>;
    using number = std::conditional_t<Type == SATOM_F32, float,
                                      std::conditional_t<Type == SATOM_F64, double, word>>;
    static constexpr bool adds = Op == SATOM_OP_ADD;

    __device__ static word identity() { return identity_of(Op, Type); }
    __device__ static word combine(word a, word b) { return satom_apply_scalar(Op, Type, a, b); }

    __device__ static bool takes_values(const pass &how) {
        return Type == SATOM_F32 || (adds && Type == SATOM_U64) ? how.term == TERM_VALUE : true;
    }

    __device__ static word from_value(const gpu_pass &, word bits) { return bits; }

    __device__ static word other_term(const gpu_pass &p, uint64_t bits, uint64_t, uint64_t slot) {
        const int type = p.stage.pass.value_type;
        if (Type == SATOM_F32)
            return term_of(&p.stage, TERM_WIDENED, type, bits, 0, slot);
        /* The common types get code of their own. */
        return type == SATOM_F32 ? term_of(&p.stage, TERM_LIMB, SATOM_F32, uint32_t(bits), 0, slot)
               : type == SATOM_F64 ? term_of(&p.stage, TERM_LIMB, SATOM_F64, bits, 0, slot)
                                   : term_of(&p.stage, TERM_LIMB, type, uint16_t(bits), 0, slot);
    }

    template <int Scope, class Cell, class Value>
    __device__ static void apply(Cell *cell, Value value) {
        if constexpr (adds)
            satom_store_add(cell, value, SATOM_RELAXED, Scope);
        else
            satom_store_mul(cell, value, SATOM_RELAXED, Scope);
    }

    __device__ static number as_number(word term) {
        number value;
        memcpy(&value, &term, sizeof value);
        return value;
    }

    __device__ static void into_shared(word *accumulator, word term) {
        if constexpr (adds && Type == SATOM_U64) {
            /* Shared memory adds 32 bits natively, and 64 only by a CAS loop. */
            auto *const halves = reinterpret_cast<uint32_t *>(accumulator);
            const uint32_t low = uint32_t(term);
            const uint32_t old = satom_fetch_add(&halves[0], low, SATOM_RELAXED, IN_BLOCK);
            const uint32_t high = uint32_t(term >> 32) + (old + low < old);
            if (high != 0)
                satom_store_add(&halves[1], high, SATOM_RELAXED, IN_BLOCK);
        } else {
            apply<IN_BLOCK>(reinterpret_cast<number *>(accumulator), as_number(term));
        }
    }

    __device__ __noinline__ static void into_narrow(int type, void *target, uint32_t slot,
                                                    word term) {
        if (type == SATOM_U8)
            apply<IN_GRID>(static_cast<uint8_t *>(target) + slot, uint8_t(term));
        else
            apply<IN_GRID>(static_cast<uint16_t *>(target) + slot, uint16_t(term));
    }

    __device__ static void into_target(const gpu_pass &p, uint32_t slot, word term) {
        if constexpr (Type == SATOM_U32)
            if (p.target_bytes != sizeof(word))
                return into_narrow(p.stage.pass.target_type, p.target, slot, term);
        apply<IN_GRID>(static_cast<number *>(p.target) + slot, as_number(term));
    }
};

/* Gathers order keys. Few terms improve on what is there, so each accumulator is read first. */
template <int Type>
struct order_fold {
    using word = bits_of<Type>;

    __device__ static word identity() { return 0; }
    __device__ static word combine(word a, word b) { return max(a, b); }

    __device__ static bool takes_values(const pass &how) { return how.term == TERM_VALUE; }

    __device__ static word from_value(const gpu_pass &p, word bits) {
        const order_key_rule &rule = p.order_keys;
        const bool is_nan = (bits & word(rule.magnitude)) > word(rule.greatest_number);
        return is_nan ? 0 : bits ^ word(bits & word(rule.sign) ? rule.flip_if_negative : rule.flip);
    }

    __device__ static word other_term(const gpu_pass &p, uint64_t bits, uint64_t item,
                                      uint64_t slot) {
        const int type = p.stage.pass.value_type;
        if (Type == SATOM_U32)
            return type == SATOM_F32   ? scale_of(SATOM_F32, uint32_t(bits))
                   : type == SATOM_F64 ? scale_of(SATOM_F64, bits)
                                       : scale_of(type, uint16_t(bits));
        return from_value(p, p.stage.pass.term == TERM_POSITION
                                 ? term_of(&p.stage, TERM_POSITION, type, bits, item, slot)
                                 : term_of(&p.stage, TERM_MATCH, type, bits, item, slot));
    }

    __device__ static void into_shared(word *accumulator, word term) {
        if (term > satom_load(accumulator, SATOM_RELAXED, IN_BLOCK))
            satom_store_max(accumulator, term, SATOM_RELAXED, IN_BLOCK);
    }

    template <class Cell>
    __device__ static void improve_as(int fold, void *target, uint32_t slot, word bits) {
        Cell *const cell = static_cast<Cell *>(target) + slot, value;
        memcpy(&value, &bits, sizeof value);
        if (fold == SATOM_OP_MIN)
            satom_store_min(cell, value, SATOM_RELAXED, IN_GRID);
        else
            satom_store_max(cell, value, SATOM_RELAXED, IN_GRID);
    }

    __device__ __noinline__ static void improve(int fold, int type, void *target, uint32_t slot,
                                                word key) {
        const word bits =
            bits_of_order_key(type, fold == SATOM_OP_MIN ? key ^ satom_all_bits(type) : key);
#define IMPROVE_AS(name, Cell)                                                                     \
    if constexpr ((sizeof(Cell) == 8) == (Type == SATOM_U64))                                      \
        if (type == SATOM_##name)                                                                  \
            return improve_as<Cell>(fold, target, slot, bits);
        /* clang-format off */
        IMPROVE_AS(F32, float)     IMPROVE_AS(F64, double)
        IMPROVE_AS(U32, uint32_t)  IMPROVE_AS(U64, uint64_t)
        IMPROVE_AS(I32, int32_t)   IMPROVE_AS(I64, int64_t)
        IMPROVE_AS(F16, satom_f16) IMPROVE_AS(BF16, satom_bf16)
        IMPROVE_AS(U16, uint16_t)  IMPROVE_AS(U8, uint8_t)
        IMPROVE_AS(I16, int16_t)   IMPROVE_AS(I8, int8_t)
        /* clang-format on */
#undef IMPROVE_AS
    }

    template <class Cell>
    __device__ static word peek(const void *target, uint32_t slot) {
        return satom_load(static_cast<const Cell *>(target) + slot, SATOM_RELAXED, IN_GRID);
    }

    __device__ static void into_target(const gpu_pass &p, uint32_t slot, word term) {
        const word held = Type == SATOM_U64 || p.target_bytes == 4 ? peek<word>(p.target, slot)
                          : p.target_bytes == 2                    ? peek<uint16_t>(p.target, slot)
                                                                   : peek<uint8_t>(p.target, slot);
        if (term > from_value(p, held))
            improve(p.stage.pass.fold, p.stage.pass.target_type, p.target, slot, term);
    }
};

template <int Op, int Type>
using fold_for =
    std::conditional_t<Op == SATOM_OP_MAX, order_fold<Type>, arithmetic_fold<Op, Type>>;
