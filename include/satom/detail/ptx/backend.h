/* The NVIDIA back end: carries out a request by the methods of rules.h. */
#ifndef SATOM_DETAIL_PTX_BACKEND_H
#define SATOM_DETAIL_PTX_BACKEND_H

#include <satom/detail/ptx/intrinsics.h>
#include <satom/detail/ptx/loops.h>
#include <satom/detail/ptx/refusals.h>

namespace satom::ptx {

template <int Type>
SATOM_DEVICE_INLINE satom_bits negated(satom_bits value) {
    constexpr int component_bits = 8 * SATOM_BYTES(SATOM_COMPONENT_TYPE(Type));
    constexpr satom_u64 signs = component_bits == 16   ? 0x8000800080008000
                                : component_bits == 32 ? 0x8000000080000000
                                                       : 0x8000000000000000;
    if constexpr (SATOM_IS_INTEGER(Type))
        return satom_apply(SATOM_OP_SUB, Type, {}, value);
    else
        return detail::to_bits(to_word<SATOM_BYTES(Type)>({value.lo ^ signs, value.hi ^ signs}));
}

template <int Op, int Type, class Value>
SATOM_DEVICE_INLINE satom_bits private_access(Value *p, satom_bits operand,
                                              [[maybe_unused]] satom_bits expected) {
    const satom_bits old = Op == SATOM_OP_STORE ? operand : detail::to_bits(*p);
    if constexpr (Op != SATOM_OP_LOAD)
        if (Op != SATOM_OP_CAS || satom_same_bits(Type, old, expected))
            *p = detail::from_bits<Value>(satom_apply(Op, Type, old, operand));
    return old;
}

template <int Op, int Type, class Qualifiers, bool HasResult>
SATOM_DEVICE_INLINE satom_bits word_bits(satom_u64 at, satom_bits operand) {
    const containing_word<Type, Qualifiers> word(at);
    const satom_bits neutral = {Op == SATOM_OP_AND ? ~0U : 0U, 0};
    /* L2 serves one lane at a time on a word, and is slow enough to hide the test. */
    if constexpr (combines && Qualifiers::space != SATOM_SHARED)
        if (all_lanes_collide(word))
            return word.cell(
                combined_bits<Op, Type, Qualifiers, HasResult>(word, operand, neutral));
    return word.cell(instruction<Op, SATOM_U32, Qualifiers, HasResult>(
        word.word_at, word.with_cell(neutral, operand)));
}

/* Floats of one sign are ordered as their bits: upwards as signed integers when positive, and
 * downwards as unsigned ones when negative. Either instruction also settles mixed signs. */
template <int Op, int Type, class Qualifiers>
SATOM_DEVICE_INLINE satom_bits integer_minmax(satom_u64 at, satom_bits operand) {
    constexpr int opposite = Op == SATOM_OP_MAX ? SATOM_OP_MIN : SATOM_OP_MAX;
    constexpr int as_signed = Type == SATOM_F32 ? SATOM_I32 : SATOM_I64;
    constexpr int as_unsigned = SATOM_UNSIGNED_TYPE(SATOM_BYTES(Type));
    const satom_u64 sign = satom_sign_bit(Type);

    /* A NaN operand becomes the one integer that changes nothing. */
    const bool is_number = !satom_is_nan(Type, operand.lo);
    const satom_bits neutral = {Op == SATOM_OP_MAX ? satom_all_bits(Type) : sign - 1, 0};
    const satom_bits key = is_number ? operand : neutral;
    const satom_bits old = key.lo & sign ? instruction<opposite, as_unsigned, Qualifiers>(at, key)
                                         : instruction<Op, as_signed, Qualifiers>(at, key);

    /* A positive NaN outlasts max, and a negative one min. */
    const bool outlasts = (old.lo & sign) == (Op == SATOM_OP_MAX ? 0 : sign);
    if (!is_number || !outlasts || !satom_is_nan(Type, old.lo))
        return old;
    return containing_word<Type, Qualifiers>(at).update(Op, operand, old);
}

template <int Op, int Type, class Qualifiers, bool HasResult, class Failing = Qualifiers>
SATOM_DEVICE_INLINE satom_bits by_method(satom_u64 at, satom_bits operand,
                                         satom_bits expected = {});

template <int Type, class Qualifiers, bool HasResult>
SATOM_DEVICE_INLINE satom_bits add_components(satom_u64 at, satom_bits operand) {
    constexpr int half = SATOM_BYTES(Type) / 2;
    constexpr int part = Type == SATOM_F32X4 ? SATOM_F32X2 : SATOM_COMPONENT_TYPE(Type);
    const satom_u64 lower = half == 8 ? operand.lo : satom_u32(operand.lo);
    const satom_u64 upper = half == 8 ? operand.hi : operand.lo >> 32;
    const satom_u64 x = by_method<SATOM_OP_ADD, part, Qualifiers, HasResult>(at, {lower, 0}).lo;
    const satom_u64 y =
        by_method<SATOM_OP_ADD, part, Qualifiers, HasResult>(at + half, {upper, 0}).lo;
    return half == 8 ? satom_bits{x, y} : satom_bits{x | y << 32, 0};
}

/* Past the refusals, the scope does not decide the method. */
template <int Op, int Type, class Qualifiers>
SATOM_RULE satom_method method_for() {
    return satom_fastest_method({sm, version}, Op, Type, SATOM_DEVICE, Qualifiers::space);
}

template <int Op, int Type, class Qualifiers>
SATOM_DEVICE_INLINE satom_bits by_cas_loop(satom_u64 at, satom_bits operand) {
    const containing_word<Type, Qualifiers> word(at);
    return word.cell(cas_loop<Op>(word, operand, word.load()));
}

/* The 16-bit adds are loops in SASS, and those do not combine. */
template <int Op, int Type, class Qualifiers, bool HasResult>
SATOM_DEVICE_INLINE satom_bits native(satom_u64 at, satom_bits operand, satom_bits expected) {
    if constexpr (combines && Op == SATOM_OP_ADD && satom_instruction_loops(Op, Type)) {
        const containing_word<Type, Qualifiers> word(at);
        /* In shared memory, the quicker test is worth more than the smaller groups. */
        if (Qualifiers::space == SATOM_SHARED ? all_lanes_collide(word)
                                              : highest_lane_collides(word))
            return word.cell(combined_loop<Op>(word, operand, word.load()));
    }
    return instruction<Op, Type, Qualifiers, HasResult>(at, operand, expected);
}

template <int Op, int Type, class Qualifiers, bool HasResult, class Failing>
SATOM_DEVICE_INLINE satom_bits by_method(satom_u64 at, satom_bits operand,
                                         [[maybe_unused]] satom_bits expected) {
    constexpr satom_method method = method_for<Op, Type, Qualifiers>();
    if constexpr (method == SATOM_METHOD_WORD_CAS) {
        return narrow_cas<Type, Qualifiers, Failing>(at, operand, expected);
    } else if constexpr (method == SATOM_METHOD_NATIVE) {
        return native<Op, Type, Qualifiers, HasResult>(at, operand, expected);
    } else if constexpr (method == SATOM_METHOD_WORD_BITS) {
        return word_bits<Op, Type, Qualifiers, HasResult>(at, operand);
    } else if constexpr (method == SATOM_METHOD_INTEGER_MINMAX) {
        return integer_minmax<Op, Type, Qualifiers>(at, operand);
    } else if constexpr (method == SATOM_METHOD_GUARDED_ADD) {
        return (operand.lo & SATOM_F32_MAGNITUDE) >= SATOM_F32_ADD_EXACT_FROM
                   ? instruction<Op, Type, Qualifiers, HasResult>(at, operand)
                   : by_cas_loop<Op, Type, Qualifiers>(at, operand);
    } else if constexpr (method == SATOM_METHOD_COMPONENTS) {
        return add_components<Type, Qualifiers, HasResult>(at, operand);
    } else if constexpr (method == SATOM_METHOD_EXCHANGE) {
        return by_method<SATOM_OP_EXCHANGE, Type, Qualifiers, true>(at, operand);
    } else {
        static_assert(method == SATOM_METHOD_CAS_LOOP);
        return by_cas_loop<Op, Type, Qualifiers>(at, operand);
    }
}

/* One request that the target can serve. */
template <int Op, int Type, bool HasResult, int Order, int Failure, int Scope>
struct ordered {
    static constexpr int order = SATOM_JOIN(Order, Failure);
    static constexpr int scope = satom_effective_scope({sm, version}, Scope);
    static constexpr satom_ordering ordering =
        satom_ordering_for({sm, version}, SATOM_ACCESS(Op, HasResult), order);
    static constexpr int failing = satom_ordering_for({sm, version}, SATOM_READ, Failure).qualifier;

    template <int Wanted>
    static SATOM_DEVICE_INLINE void fence_if() {
        if constexpr (Wanted != 0)
            fence<SATOM_SEQ_CST, scope>();
    }

    template <int Space>
    static SATOM_DEVICE_INLINE satom_bits in(void *p, satom_bits operand, satom_bits expected) {
        using Qualifiers = qualifiers<ordering.qualifier, scope, Space, order == SATOM_SEQ_CST>;
        constexpr satom_method method = method_for<Op, Type, Qualifiers>();
        if constexpr (method == SATOM_METHOD_BY_SPACE) {
            return points_to<SATOM_SHARED>(p) ? in<SATOM_SHARED>(p, operand, expected)
                                              : in<SATOM_GLOBAL>(p, operand, expected);
        } else if constexpr (method == SATOM_METHOD_CAS_LOOP && Space != SATOM_SHARED) {
            /* The first load is only a guess, so it can be under way during the fence. */
            const containing_word<Type, Qualifiers> word(address_in<Space>(p));
            const satom_bits guess = word.load();
            fence_if<ordering.fence_before>();
            return word.cell(cas_loop<Op>(word, operand, guess));
        } else {
            fence_if<ordering.fence_before>();
            return by_method<Op, Type, Qualifiers, HasResult, qualifiers<failing, scope, Space>>(
                address_in<Space>(p), operand, expected);
        }
    }

    static SATOM_DEVICE_INLINE satom_bits anywhere(void *p, satom_bits operand,
                                                   satom_bits expected) {
        constexpr bool relaxed_fetch = order == SATOM_RELAXED && HasResult;
        if constexpr (relaxed_fetch && has_intrinsic<Op, Type> && scope != SATOM_CLUSTER)
            return intrinsic<Op, Type, scope>(p, operand, expected);
        else /* The generic arm serves another block's shared memory. */
            return points_to<SATOM_GLOBAL>(p)   ? in<SATOM_GLOBAL>(p, operand, expected)
                   : points_to<SATOM_SHARED>(p) ? in<SATOM_SHARED>(p, operand, expected)
                                                : in<SATOM_GENERIC>(p, operand, expected);
    }
};

/* Any operation but a fence; gives the old value. */
template <class Call, int Op, int Type, bool HasResult, int Order, int Failure, int ScopeAndSpace,
          class Value>
SATOM_DEVICE_INLINE satom_bits access(Value *p, satom_bits operand, satom_bits expected) {
    constexpr int scope = SATOM_SCOPE_PART(ScopeAndSpace), space = SATOM_SPACE_PART(ScopeAndSpace);
    constexpr satom_method method = satom_method_for({sm, version}, Op, Type, scope, SATOM_GLOBAL);
    satom_bits old = {};
    if constexpr (SATOM_IS_REFUSAL(method)) {
        Call::template refuse<method>();
    } else if constexpr (method == SATOM_METHOD_PRIVATE) {
        old = private_access<Op, Type>(p, operand, expected);
    } else if constexpr (Op == SATOM_OP_SUB) {
        old = access<Call, SATOM_OP_ADD, Type, HasResult, Order, Failure, ScopeAndSpace>(
            p, negated<Type>(operand), expected);
    } else {
        using request = ordered<Op, Type, HasResult, Order, Failure, scope>;
        if constexpr (space == 0)
            old = request::anywhere(p, operand, expected);
        else
            old = request::template in<space>(p, operand, expected);
        request::template fence_if<request::ordering.fence_after>();
    }
    return old;
}

} // namespace satom::ptx

#endif
