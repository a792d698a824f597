/* The device library: what its forms have in common.
 *
 * A call turns its run-time order and scope into a key, runs the leading fence if the key asks for
 * one, branches on the key to an access, and ends with the trailing fence. Keeping the fences apart
 * lets several orders share one access. */
#ifndef SATOM_LOWER_LIBRARY_H
#define SATOM_LOWER_LIBRARY_H

#include "methods.h"

/* Every value that an order, a scope or a space can have, and 0. Device code finds each argument's
 * row, or UNKNOWN_ROW, and works with that. */
#define ARGUMENT_VALUES(X)                                                                         \
    SATOM_ORDERS(X) SATOM_SCOPES(X) X(SATOM_GLOBAL, ) X(SATOM_SHARED, ) X(SATOM_GENERIC, )
enum { FIRST_ORDER_ROW = 0, FIRST_SCOPE_ROW = 5, FIRST_SPACE_ROW = 10, ZERO_ROW = 13, UNKNOWN_ROW };
int value_of_row(int row);
int row_of(int value);

/* What a refusal prints for a row, in at most WORD_WIDTH bytes with the terminator. */
enum { WORD_WIDTH = 8 };
const char *word_of_row(int row);

/* A key holds four rows, from the scope's upwards, and two flags. The key of a fence has only the
 * scope, and its order for a qualifier. */
enum {
    ROW_BITS = 4,
    KEY_SPACE_SHIFT = ROW_BITS,
    KEY_QUALIFIER_SHIFT = 2 * ROW_BITS,
    KEY_FAILURE_QUALIFIER_SHIFT = 3 * ROW_BITS,
    KEY_FENCE_BEFORE = 1 << 4 * ROW_BITS,
    KEY_FENCE_AFTER = KEY_FENCE_BEFORE << 1,
    KEY_INVALID = UNKNOWN_ROW << KEY_QUALIFIER_SHIFT
};

typedef struct function {
    int op;
    int type;
    int no_result;
} function;

/* Steps through every function. Start from {.op = -1}; 0 means that there are no more. */
int next_function(function *current);

void put_function_name(text *out, function f);

static inline int has_result(function f) {
    return f.op != SATOM_OP_STORE && f.op != SATOM_OP_FENCE && !f.no_result;
}

/* 16-byte values are passed by pointer, which every language does alike. */
static inline int by_pointer(function f) {
    return SATOM_BYTES(f.type) == 16;
}

/* Maps an access and the rows of its orders, as ORDERS_CODE joins them, to their part of a key.
 * A cas has an access of its own, so that no failure order makes it pass for another update.
 * Anything else has the failure order NO_FAILURE. */
enum { CAS_ACCESS = (SATOM_READ | SATOM_WRITE | SATOM_READ_WRITE) + 1, NO_FAILURE = 0x7fffffff };
static inline int access_of(function f) {
    return f.op == SATOM_OP_CAS ? CAS_ACCESS : SATOM_ACCESS(f.op, !f.no_result);
}
#define ORDERS_CODE(access, order, failure)                                                        \
    (((access) << ROW_BITS | (order)) << ROW_BITS | (failure))
enum { MAX_ORDER_CASES = 5 * (3 + 3) };
typedef struct order_case {
    int access;
    int qualifier;
    int failure_qualifier;
    int code;
    int key;
} order_case;
int list_order_cases(satom_target target, order_case cases[MAX_ORDER_CASES]);

/* The sequences of one function, each once, and the one that each key leads to on one target. */
enum { MAX_CASES = 5 * 3 * 5 * 3, MAX_VARIANTS = 256 };
typedef struct variants {
    int count;
    sequence_spec sequences[MAX_VARIANTS];
} variants;

typedef struct dispatch {
    int count;
    struct {
        int key;
        int variant;
    } cases[MAX_CASES];
} dispatch;

/* Refused keys are left out. New sequences are added to `known`. */
void make_dispatch(function f, satom_target target, int generic_only, variants *known,
                   dispatch *result);

/* For printf, on the function's name, the sm, and then the scope, the order and the failure order,
 * each as a word and a number. */
#define REFUSAL_MESSAGE "satom: %s on sm_%d cannot serve scope %s (0x%x) with order %s (0x%x)"
#define REFUSAL_MESSAGE_OF_CAS REFUSAL_MESSAGE " and failure order %s (0x%x)"

void put_llvm_library(text *out, int ptx);
void put_spirv_library(text *out, int ptx);
void put_ptx_library(text *out, satom_target target);
void put_library_header(text *out);

#endif
