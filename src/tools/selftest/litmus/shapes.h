/* The classic shapes, on two cells x and y, for the CPU and the GPU alike. Cells hold 0, 1 or 2. */
#ifndef LITMUS_SHAPES_H
#define LITMUS_SHAPES_H

#include <satom/atomic.h>

#include <stdbool.h>

#if defined(__CUDACC__) || defined(__CUDA__)
#define LITMUS_FUNCTION static __host__ __device__ __forceinline__
#else
#define LITMUS_FUNCTION static inline
#endif

enum { MOST_ROLES = 4, EVERY_BLOCK = SATOM_DEVICE | SATOM_GLOBAL };

/* Declares a test's orders, or its twin's. */
#define LITMUS_ORDERS(ordered)                                                                     \
    enum {                                                                                         \
        relaxed = SATOM_RELAXED,                                                                   \
        acquire = (ordered) ? SATOM_ACQUIRE : SATOM_RELAXED,                                       \
        release = (ordered) ? SATOM_RELEASE : SATOM_RELAXED,                                       \
        seq_cst = (ordered) ? SATOM_SEQ_CST : SATOM_RELAXED                                        \
    }

/* clang-format off */

/* The ways to play a read and a write. On a GPU, narrow cells lie four to a word. */
#define BY_LOAD(p, seen, order)   seen = satom_load(p, order, EVERY_BLOCK)
#define BY_ADD(p, seen, order)    seen = satom_fetch_add(p, 0U, order, EVERY_BLOCK)
#define BY_MUL(p, seen, order)    seen = satom_fetch_mul(p, 1U, order, EVERY_BLOCK)
#define BY_FAILED_CAS(p, seen, order) \
    seen = 0xff, (void)satom_compare_exchange(p, &seen, 0xff, order, order, EVERY_BLOCK)
#define BY_STORE(p, value, order)    satom_store(p, value, order, EVERY_BLOCK)
#define BY_EXCHANGE(p, value, order) (void)satom_exchange(p, value, order, EVERY_BLOCK)
#define BY_UPDATE(p, value, order) \
    do { satom_u32 before, after; satom_update(p, before, after, value, order, EVERY_BLOCK); } while (0)

/*    access          title                   cell       read           write */
#define LITMUS_ACCESSES(X, ...)                                                                   \
    X(words,          "u32 loads and stores", satom_u32, BY_LOAD,       BY_STORE,    __VA_ARGS__) \
    X(bytes,          "u8 loads and stores",  satom_u8,  BY_LOAD,       BY_STORE,    __VA_ARGS__) \
    X(native_updates, "native updates",       satom_u32, BY_ADD,        BY_EXCHANGE, __VA_ARGS__) \
    X(narrow_updates, "narrow updates",       satom_u8,  BY_FAILED_CAS, BY_EXCHANGE, __VA_ARGS__) \
    X(cas_loops,      "CAS loops",            satom_u32, BY_MUL,        BY_UPDATE,   __VA_ARGS__)

/* `mine` is x for an even role and y for an odd one, and `theirs` is the other. */
#define MESSAGE_PASSING(READ, WRITE)                                      \
    if (role == 0) { WRITE(x, 1, relaxed);    WRITE(y, 1, release); }     \
    else           { READ(y, first, acquire); READ(x, second, relaxed); }

#define STORE_BUFFERING(READ, WRITE) \
    WRITE(mine, 1, seq_cst); READ(theirs, first, seq_cst);

/* Two readers see two independent writes in opposite orders. */
#define IRIW(READ, WRITE)                                                  \
    if (role < 2) { WRITE(mine, 1, seq_cst); }                             \
    else          { READ(mine, first, seq_cst); READ(theirs, second, seq_cst); }

/* Each thread's first write outlasts the other's second. */
#define TWO_PLUS_TWO_WRITES(READ, WRITE) \
    WRITE(mine, 1, seq_cst); WRITE(theirs, 2, seq_cst);

/*    shape                title              roles  the weak outcome */
#define LITMUS_SHAPES(X)                                                                      \
    X(MESSAGE_PASSING,     "message passing", 2,     seen[1] == SAW(1, 0))                    \
    X(STORE_BUFFERING,     "store buffering", 2,     seen[0] == SAW(0, 0) && seen[1] == SAW(0, 0)) \
    X(IRIW,                "IRIW",            4,     seen[2] == SAW(1, 0) && seen[3] == SAW(1, 0)) \
    X(TWO_PLUS_TWO_WRITES, "2+2W",            2,     x == 1 && y == 1)

/* clang-format on */

/* What one role read first and second. */
#define SAW(first, second) ((unsigned)(first) << 8 | (second))

/* One shape, played by one kind of access. */
struct shape_test {
    const char *name;
    unsigned roles, cell_bytes;
    /* Each plays one role of one instance, and gives what it saw. */
    unsigned (*ordered)(unsigned role, void *x, void *y);
    unsigned (*twin)(unsigned role, void *x, void *y);
    /* Takes what each role saw, and what the cells hold afterwards. */
    bool (*is_weak)(const unsigned *seen, unsigned x, unsigned y);
};

/* The CPU's, numbered from 0. */
int shape_test_count(void);
const struct shape_test *shape_test_numbered(int number);

#define SHAPE_PLAYER(name, ordered, shape, Cell, read, write)                                      \
    LITMUS_FUNCTION unsigned name(unsigned role, void *at_x, void *at_y) {                         \
        LITMUS_ORDERS(ordered);                                                                    \
        Cell *x = (Cell *)at_x, *y = (Cell *)at_y, first = 0, second = 0;                          \
        __attribute__((unused)) Cell *mine = role % 2 ? y : x, *theirs = role % 2 ? x : y;         \
        shape(read, write) return SAW(first, second);                                              \
    }

#define SHAPE_PLAYERS(access, title, Cell, read, write, shape)                                     \
    SHAPE_PLAYER(ordered_##shape##_by_##access, 1, shape, Cell, read, write)                       \
    SHAPE_PLAYER(twin_##shape##_by_##access, 0, shape, Cell, read, write)

#define SHAPE_FUNCTIONS(shape, title, roles, weak)                                                 \
    LITMUS_FUNCTION bool is_weak_##shape(const unsigned *seen, unsigned x, unsigned y) {           \
        (void)seen, (void)x, (void)y;                                                              \
        return weak;                                                                               \
    }                                                                                              \
    LITMUS_ACCESSES(SHAPE_PLAYERS, shape)

#define SHAPE_ROW(access, access_title, Cell, read, write, shape, title, roles)                    \
    {title ", " access_title,    roles,          sizeof(Cell), ordered_##shape##_by_##access,      \
     twin_##shape##_by_##access, is_weak_##shape},
#define SHAPE_ROWS(shape, title, roles, weak) LITMUS_ACCESSES(SHAPE_ROW, shape, title, roles)

/* Defines every test's functions, and the declared array of the tests. */
#define DEFINE_SHAPE_TESTS(declaration)                                                            \
    LITMUS_SHAPES(SHAPE_FUNCTIONS)                                                                 \
    declaration = {LITMUS_SHAPES(SHAPE_ROWS)}

#endif
