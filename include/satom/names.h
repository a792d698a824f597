/* The words that every part of satom shares: orders, scopes, address spaces, operations and types,
 * and which of them go together. Nothing here depends on a target. */
#ifndef SATOM_NAMES_H
#define SATOM_NAMES_H

#define SATOM_VERSION_MAJOR 0
#define SATOM_VERSION_MINOR 1
#define SATOM_VERSION_PATCH 0

/* Orders, scopes and spaces share no value with each other or with C's memory_order, so a mix-up
 * can be told from a request. Two orders joined by | make one that is as strong as both, or none.
 */
#define SATOM_RELAXED 0x10
#define SATOM_ACQUIRE 0x11
#define SATOM_RELEASE 0x12
#define SATOM_ACQ_REL 0x13
#define SATOM_SEQ_CST 0x14

/* From narrowest to widest. */
#define SATOM_THREAD 0x21
#define SATOM_BLOCK 0x22
#define SATOM_CLUSTER 0x23
#define SATOM_DEVICE 0x24
#define SATOM_SYSTEM 0x25

/* A space is named by joining it to the scope: SATOM_BLOCK | SATOM_SHARED. */
#define SATOM_GLOBAL 0x100
#define SATOM_SHARED 0x200
#define SATOM_GENERIC 0x400

#define SATOM_SCOPE_PART(scope_and_space) ((scope_and_space) & 0xff)
#define SATOM_SPACE_PART(scope_and_space) ((scope_and_space) & ~0xff)

#define SATOM_IS_ORDER(x) ((x) >= SATOM_RELAXED && (x) <= SATOM_SEQ_CST)
#define SATOM_IS_SCOPE(x) ((x) >= SATOM_THREAD && (x) <= SATOM_SYSTEM)
#define SATOM_IS_SPACE(x) ((x) == SATOM_GLOBAL || (x) == SATOM_SHARED || (x) == SATOM_GENERIC)

/* What a type's bits mean. An opaque cell (bool, a pointer, a struct) has no arithmetic. */
#define SATOM_KIND_SIGNED 0x01
#define SATOM_KIND_UNSIGNED 0x02
#define SATOM_KIND_FLOAT 0x04
#define SATOM_KIND_BFLOAT 0x08
#define SATOM_KIND_OPAQUE 0x10

/* A type's value carries its shape, so constant expressions can take it apart. */
#define SATOM_TYPE(kind, component_bytes, components)                                              \
    ((kind) << 12 | (components) << 8 | (component_bytes))
#define SATOM_KIND(type) ((type) >> 12)
#define SATOM_COMPONENTS(type) ((type) >> 8 & 0xf)
#define SATOM_COMPONENT_TYPE(type) SATOM_TYPE(SATOM_KIND(type), (type) & 0xff, 1)
#define SATOM_BYTES(type) (((type) & 0xff) * SATOM_COMPONENTS(type))
#define SATOM_UNSIGNED_TYPE(bytes) SATOM_TYPE(SATOM_KIND_UNSIGNED, bytes, 1)

#define SATOM_INTEGER_KINDS (SATOM_KIND_SIGNED | SATOM_KIND_UNSIGNED)
#define SATOM_FLOAT_KINDS (SATOM_KIND_FLOAT | SATOM_KIND_BFLOAT)
#define SATOM_NUMBER_KINDS (SATOM_INTEGER_KINDS | SATOM_FLOAT_KINDS)
#define SATOM_ALL_KINDS (SATOM_NUMBER_KINDS | SATOM_KIND_OPAQUE)
#define SATOM_IS_INTEGER(type) ((SATOM_KIND(type) & SATOM_INTEGER_KINDS) != 0)
#define SATOM_IS_FLOAT(type) ((SATOM_KIND(type) & SATOM_FLOAT_KINDS) != 0)

/* clang-format off */
/*    constant       word */
#define SATOM_ORDERS(X)         \
    X(SATOM_RELAXED, "relaxed") \
    X(SATOM_ACQUIRE, "acquire") \
    X(SATOM_RELEASE, "release") \
    X(SATOM_ACQ_REL, "acq_rel") \
    X(SATOM_SEQ_CST, "seq_cst")

#define SATOM_SCOPES(X)         \
    X(SATOM_THREAD,  "thread")  \
    X(SATOM_BLOCK,   "block")   \
    X(SATOM_CLUSTER, "cluster") \
    X(SATOM_DEVICE,  "device")  \
    X(SATOM_SYSTEM,  "system")

#define SATOM_SPACES(X)         \
    X(SATOM_GENERIC, "generic") \
    X(SATOM_GLOBAL,  "global")  \
    X(SATOM_SHARED,  "shared")

/*    constant      word      kind      component bytes, components */
#define SATOM_TYPES(X)                        \
    X(SATOM_I8,     "i8",     SIGNED,    1, 1) \
    X(SATOM_U8,     "u8",     UNSIGNED,  1, 1) \
    X(SATOM_I16,    "i16",    SIGNED,    2, 1) \
    X(SATOM_U16,    "u16",    UNSIGNED,  2, 1) \
    X(SATOM_I32,    "i32",    SIGNED,    4, 1) \
    X(SATOM_U32,    "u32",    UNSIGNED,  4, 1) \
    X(SATOM_I64,    "i64",    SIGNED,    8, 1) \
    X(SATOM_U64,    "u64",    UNSIGNED,  8, 1) \
    X(SATOM_U128,   "u128",   UNSIGNED, 16, 1) \
    X(SATOM_F16,    "f16",    FLOAT,     2, 1) \
    X(SATOM_BF16,   "bf16",   BFLOAT,    2, 1) \
    X(SATOM_F32,    "f32",    FLOAT,     4, 1) \
    X(SATOM_F64,    "f64",    FLOAT,     8, 1) \
    X(SATOM_F16X2,  "f16x2",  FLOAT,     2, 2) \
    X(SATOM_BF16X2, "bf16x2", BFLOAT,    2, 2) \
    X(SATOM_F32X2,  "f32x2",  FLOAT,     4, 2) \
    X(SATOM_F32X4,  "f32x4",  FLOAT,     4, 4) \
    X(SATOM_F64X2,  "f64x2",  FLOAT,     8, 2)

/* An ACCESS moves a cell's bits as they are. ARITHMETIC computes the new value from the old, and
 * has a form without a result. New rows go last: the values are part of the ABI.
 *    constant            word         class       kinds taken          vectors too */
#define SATOM_OPERATIONS(X)                                                \
    X(SATOM_OP_LOAD,      "load",      ACCESS,     SATOM_ALL_KINDS,     1) \
    X(SATOM_OP_STORE,     "store",     ACCESS,     SATOM_ALL_KINDS,     1) \
    X(SATOM_OP_EXCHANGE,  "exchange",  ACCESS,     SATOM_ALL_KINDS,     1) \
    X(SATOM_OP_CAS,       "cas",       ACCESS,     SATOM_ALL_KINDS,     1) \
    X(SATOM_OP_FENCE,     "fence",     FENCE,      0,                   0) \
    X(SATOM_OP_ADD,       "add",       ARITHMETIC, SATOM_NUMBER_KINDS,  1) \
    X(SATOM_OP_SUB,       "sub",       ARITHMETIC, SATOM_NUMBER_KINDS,  1) \
    X(SATOM_OP_MUL,       "mul",       ARITHMETIC, SATOM_NUMBER_KINDS,  0) \
    X(SATOM_OP_MIN,       "min",       ARITHMETIC, SATOM_NUMBER_KINDS,  0) \
    X(SATOM_OP_MAX,       "max",       ARITHMETIC, SATOM_NUMBER_KINDS,  0) \
    X(SATOM_OP_AND,       "and",       ARITHMETIC, SATOM_INTEGER_KINDS, 0) \
    X(SATOM_OP_OR,        "or",        ARITHMETIC, SATOM_INTEGER_KINDS, 0) \
    X(SATOM_OP_XOR,       "xor",       ARITHMETIC, SATOM_INTEGER_KINDS, 0) \
    X(SATOM_OP_NAND,      "nand",      ARITHMETIC, SATOM_INTEGER_KINDS, 0) \
    X(SATOM_OP_INC,       "inc",       ARITHMETIC, SATOM_KIND_UNSIGNED, 0) \
    X(SATOM_OP_DEC,       "dec",       ARITHMETIC, SATOM_KIND_UNSIGNED, 0) \
    X(SATOM_OP_MINIMUM,   "minimum",   ARITHMETIC, SATOM_FLOAT_KINDS,   0) \
    X(SATOM_OP_MAXIMUM,   "maximum",   ARITHMETIC, SATOM_FLOAT_KINDS,   0) \
    X(SATOM_OP_ADD_EXACT, "add_exact", ARITHMETIC, SATOM_FLOAT_KINDS,   0)
/* clang-format on */

#define SATOM_TYPE_ENUMERATOR(constant, word, kind, component_bytes, components)                   \
    constant = SATOM_TYPE(SATOM_KIND_##kind, component_bytes, components),
typedef enum satom_type { SATOM_TYPES(SATOM_TYPE_ENUMERATOR) } satom_type;

#define SATOM_OP_ENUMERATOR(op, word, op_class, kinds, vectors) op,
typedef enum satom_op { SATOM_OPERATIONS(SATOM_OP_ENUMERATOR) } satom_op;

#define SATOM_OP_PLUS_ONE(op, word, op_class, kinds, vectors) +1
enum { SATOM_OP_COUNT = 0 SATOM_OPERATIONS(SATOM_OP_PLUS_ONE) };

#define SATOM_CLASS_ACCESS 0
#define SATOM_CLASS_FENCE 1
#define SATOM_CLASS_ARITHMETIC 2

/* The table's columns as sets of operations, one bit each. */
/* clang-format off */
#define SATOM_IF_ARITHMETIC(op, word, op_class, kinds, vectors)                                    \
    | (SATOM_CLASS_##op_class == SATOM_CLASS_ARITHMETIC) << (op)
#define SATOM_IF_KIND(op, kinds, kind) | (((kinds) & SATOM_KIND_##kind) != 0) << (op)
#define SATOM_IF_SIGNED(op, word, op_class, kinds, vectors)   SATOM_IF_KIND(op, kinds, SIGNED)
#define SATOM_IF_UNSIGNED(op, word, op_class, kinds, vectors) SATOM_IF_KIND(op, kinds, UNSIGNED)
#define SATOM_IF_FLOAT(op, word, op_class, kinds, vectors)    SATOM_IF_KIND(op, kinds, FLOAT)
#define SATOM_IF_OPAQUE(op, word, op_class, kinds, vectors)   SATOM_IF_KIND(op, kinds, OPAQUE)
#define SATOM_IF_VECTOR(op, word, op_class, kinds, vectors)   | (vectors) << (op)
/* clang-format on */
enum {
    SATOM_ARITHMETIC_OPS = 0 SATOM_OPERATIONS(SATOM_IF_ARITHMETIC),
    SATOM_SIGNED_OPS = 0 SATOM_OPERATIONS(SATOM_IF_SIGNED),
    SATOM_UNSIGNED_OPS = 0 SATOM_OPERATIONS(SATOM_IF_UNSIGNED),
    SATOM_FLOAT_OPS = 0 SATOM_OPERATIONS(SATOM_IF_FLOAT),
    SATOM_OPAQUE_OPS = 0 SATOM_OPERATIONS(SATOM_IF_OPAQUE),
    SATOM_VECTOR_OPS = 0 SATOM_OPERATIONS(SATOM_IF_VECTOR)
};

#define SATOM_IS_ARITHMETIC(op) ((SATOM_ARITHMETIC_OPS >> ((op) & 31) & 1) != 0)

#define SATOM_OP_TAKES(op, type)                                                                   \
    ((SATOM_COMPONENTS(type) > 1                ? SATOM_VECTOR_OPS                                 \
      : SATOM_KIND(type) == SATOM_KIND_SIGNED   ? SATOM_SIGNED_OPS                                 \
      : SATOM_KIND(type) == SATOM_KIND_UNSIGNED ? SATOM_UNSIGNED_OPS                               \
      : SATOM_IS_FLOAT(type)                    ? SATOM_FLOAT_OPS                                  \
                                                : SATOM_OPAQUE_OPS) >>                             \
         (op) &                                                                                    \
     1)

/* How an operation takes part in ordering. One without a result counts as a write, and a
 * compare-exchange's failure as a read. */
#define SATOM_READ 1
#define SATOM_WRITE 2
#define SATOM_READ_WRITE 3

#define SATOM_ACCESS(op, has_result)                                                               \
    ((op) == SATOM_OP_LOAD                                                  ? SATOM_READ           \
     : (op) == SATOM_OP_STORE || (SATOM_IS_ARITHMETIC(op) && !(has_result)) ? SATOM_WRITE          \
                                                                            : SATOM_READ_WRITE)

#define SATOM_ACCESS_TAKES(access, order)                                                          \
    ((order) == SATOM_RELAXED || (order) == SATOM_SEQ_CST || (access) == SATOM_READ_WRITE ||       \
     (order) == ((access) == SATOM_READ ? SATOM_ACQUIRE : SATOM_RELEASE))

#define SATOM_READ_PART(order)                                                                     \
    ((order) == SATOM_RELAXED || (order) == SATOM_RELEASE ? SATOM_RELAXED : SATOM_ACQUIRE)

/* The weakest order that serves both outcomes of a compare-exchange. */
#define SATOM_JOIN(success, failure)                                                               \
    ((failure) == SATOM_ACQUIRE && (success) == SATOM_RELEASE ? SATOM_ACQ_REL                      \
     : (failure) > (success)                                  ? (failure)                          \
                                                              : (success))

#endif
