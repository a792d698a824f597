/* The device library: what its forms have in common.
 *
 * A call turns its run-time order and scope into a key, runs the leading fence if the key asks for
 * one, branches on the key to an access, and ends with the trailing fence. Keeping the fences apart
 * lets several orders share one access. */
#ifndef SATOM_LOWER_LIBRARY_H
#define SATOM_LOWER_LIBRARY_H

#include "methods.h"

/* A key holds the scope and space as the caller passes them, and above them these. The key of a
 * fence has its order for a qualifier, and no space. */
enum {
    KEY_SCOPE_MASK = 0xff,
    KEY_SCOPE_AND_SPACE_LIMIT = SATOM_GENERIC << 1,
    KEY_FENCE_BEFORE = 1 << 14,
    KEY_FENCE_AFTER = 1 << 15,
    KEY_QUALIFIER_SHIFT = 16,
    KEY_FAILURE_QUALIFIER_SHIFT = 24,
    KEY_INVALID = 0xff << KEY_QUALIFIER_SHIFT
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

/* Maps an access and its orders, as ORDERS_CODE joins them, to their part of a key. Anything but a
 * cas has the failure order relaxed. */
#define ORDERS_CODE(access, order, failure) ((access) << 16 | (order) << 8 | (failure))
enum { MAX_ORDER_CASES = 3 * 5 * 3 };
typedef struct order_case {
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

/* `spaces` is a set of SATOM_GLOBAL and the like. Refused keys are left out. New sequences are
 * added to `known`. */
void make_dispatch(function f, satom_target target, int spaces, variants *known, dispatch *result);

/* The words for orders and scopes, which a refusal prints. One table serves both, so that swapped
 * arguments show as such. It ends with "?". */
enum { WORD_TABLE_ROWS = SATOM_SYSTEM - SATOM_RELAXED + 2, WORD_TABLE_WIDTH = 8 };
const char *word_table_row(int row);

/* For printf, on the function's name, the sm, and then the scope, the order and the failure order,
 * each as a word and a number. */
#define REFUSAL_MESSAGE "satom: %s on sm_%d cannot serve scope %s (0x%x) with order %s (0x%x)"
#define REFUSAL_MESSAGE_OF_CAS REFUSAL_MESSAGE " and failure order %s (0x%x)"

void put_llvm_library(text *out, int ptx);
void put_ptx_library(text *out, satom_target target);
void put_library_header(text *out);

#endif
