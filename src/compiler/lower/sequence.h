/* Applies the rules to a request. The result holds no target, and nothing that would not show in
 * the PTX, so equal sequences have equal text. */
#ifndef SATOM_LOWER_SEQUENCE_H
#define SATOM_LOWER_SEQUENCE_H

#include <satom/lower.h>

/* The switches that choose PTX by operation, type or method have no default. A new row of names.h
 * or rules.h then stops the build, by name, at each place that must learn of it. */
#pragma GCC diagnostic error "-Wswitch"

typedef struct fence_spec {
    int order; /* 0 for no fence */
    int scope;
    int is_membar;
} fence_spec;

/* What stands between the fences: one instruction, or all of an emulation. */
typedef struct access_spec {
    int op;
    int type;
    int space;
    int instruction_space; /* the same, or a wider one that is faster */
    int has_result;
    int method;
    int part_method;    /* of each component, or of the exchange that stands in for a store */
    int scope;          /* 0 where instructions carry none */
    int qualifier;      /* 0 where instructions carry none, and ld and st are volatile */
    int load_qualifier; /* of an emulation's first read */
    int converts_bf16;  /* the target can round to bf16, and the access needs to */
    /* Around each arithmetic atom or red; see satom_repair_for(). */
    fence_spec repair_before;
    fence_spec repair_after;
    /* Before each write that has no other; see satom_optimizer_fence(). */
    fence_spec optimizer_fence;
} access_spec;

/* A fence operation is `before` alone. */
typedef struct sequence_spec {
    fence_spec before;
    access_spec access;
    fence_spec after;
} sequence_spec;

static inline int takes_value(int op) {
    return op != SATOM_OP_LOAD && op != SATOM_OP_FENCE;
}

static inline int gives_result(const satom_lower_request *request) {
    return request->op != SATOM_OP_STORE && request->op != SATOM_OP_FENCE && !request->no_result;
}

/* Each of these expects what check_request() lets through. */
fence_spec fence_for(satom_target target, int order, int scope);
sequence_spec sequence_for(const satom_lower_request *request);

/* The access of a request whose orders are not known, given the qualifiers that they lead to. */
access_spec access_for(const satom_lower_request *request, int qualifier, int failure_qualifier);

#endif
