/* The word around a cell, which is what emulations load and replace. */
#ifndef SATOM_DETAIL_PTX_CONTAINING_WORD_H
#define SATOM_DETAIL_PTX_CONTAINING_WORD_H

#include <satom/detail/ptx/instructions.h>

namespace satom::ptx {

/* From 4 bytes up, the cell is the whole word. */
template <int Type, class Qualifiers>
struct containing_word {
    static constexpr bool narrow = SATOM_BYTES(Type) < 4;
    static constexpr int word_bytes = narrow ? 4 : SATOM_BYTES(Type);
    static constexpr int word_type = SATOM_UNSIGNED_TYPE(word_bytes);
    static constexpr satom_u32 mask = SATOM_BYTES(Type) == 1 ? 0xff : 0xffff;

    satom_u64 word_at;
    satom_u32 shift;

    SATOM_DEVICE_INLINE explicit containing_word(satom_u64 at)
        : word_at(narrow ? at & ~3ULL : at), shift(narrow ? satom_u32(at) % 4 * 8 : 0) {}

    SATOM_DEVICE_INLINE satom_bits cell(satom_bits word) const {
        return narrow ? satom_bits{satom_u32(word.lo) >> shift & mask, 0} : word;
    }

    SATOM_DEVICE_INLINE satom_bits with_cell(satom_bits word, satom_bits value) const {
        const satom_u32 others = satom_u32(word.lo) & ~(mask << shift);
        return narrow ? satom_bits{others | satom_u32(value.lo) << shift, 0} : value;
    }

    SATOM_DEVICE_INLINE satom_bits applied(int op, satom_bits word, satom_bits operand) const {
        return with_cell(word, satom_apply(op, Type, cell(word), operand));
    }

    template <class Loading = typename Qualifiers::relaxed>
    SATOM_DEVICE_INLINE satom_bits load() const {
        return instruction<SATOM_OP_LOAD, word_type, Loading>(word_at);
    }

    /* Leaves the word that it found in `seen`. */
    SATOM_DEVICE_INLINE bool replace(satom_bits &seen, satom_bits next) const {
        const satom_bits expected = seen;
        seen = instruction<SATOM_OP_CAS, word_type, Qualifiers>(word_at, next, expected);
        return satom_same_bits(word_type, seen, expected);
    }

    /* The plain CAS loop. It starts from a guess at the word, and gives the word it replaced. */
    SATOM_DEVICE_INLINE satom_bits update(int op, satom_bits operand, satom_bits seen) const {
        while (!replace(seen, applied(op, seen, operand))) {
        }
        return seen;
    }
};

} // namespace satom::ptx

#endif
