#include "arguments.h"

const char *satom_type_word(satom_type type) {
    switch (type) {
#define WORD_OF(constant, word, ...)                                                               \
    case constant:                                                                                 \
        return word;
        SATOM_TYPES(WORD_OF)
    }
    return NULL;
}

static satom_status check_type(const char *name, satom_type type, bool accepted,
                               const char *wanted) {
    const char *word = satom_type_word(type);
    if (!word)
        return INVALID("`%s` is %d, which is no satom_type", name, (int)type);
    return accepted ? SATOM_OK : INVALID("`%s` is %s, and must be %s", name, word, wanted);
}

satom_status satom_check_number_type(const char *name, satom_type type) {
    return check_type(name, type, SATOM_COMPONENTS(type) == 1 && SATOM_BYTES(type) <= 8,
                      "an integer of 8 to 64 bits, f16, bf16, f32 or f64");
}

satom_status satom_check_index_type(const char *name, satom_type type) {
    const bool wide_enough = SATOM_BYTES(type) == 4 || SATOM_BYTES(type) == 8;
    return check_type(name, type, SATOM_IS_INTEGER(type) && wide_enough, "i32, u32, i64 or u64");
}
