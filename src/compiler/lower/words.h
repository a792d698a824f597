/* The words for operations, types, orders and the rest. Each function gives null for a value that
 * has no word. */
#ifndef SATOM_LOWER_WORDS_H
#define SATOM_LOWER_WORDS_H

#include "caller.h"

static inline const char *op_word(int op) {
    return satom_lower_word(SATOM_LOWER_OPS, op);
}

static inline const char *type_word(int type) {
    return satom_lower_word(SATOM_LOWER_TYPES, type);
}

static inline const char *order_word(int order) {
    return satom_lower_word(SATOM_LOWER_ORDERS, order);
}

static inline const char *scope_word(int scope) {
    return satom_lower_word(SATOM_LOWER_SCOPES, scope);
}

static inline const char *space_word(int space) {
    return satom_lower_word(SATOM_LOWER_SPACES, space);
}

/* Fails, with the list of valid words, if the value has no word. */
satom_lower_status check_word(int vocabulary, int value, satom_lower_error *error);

#endif
