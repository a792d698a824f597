/* The device library under the names that SYCL calls: the atomics and barriers of DPC++'s libspirv.
 * The operands are those of SPIR-V's instructions, and the names are mangled as C++ overloads. */
#include "library_dispatch.h"

#include <string.h>

/* DPC++ links the whole library into a program, and counts on this to leave out what is unused. */
#define ENTRY "define linkonce_odr "

enum { CROSS_DEVICE, DEVICE, WORKGROUP, SUBGROUP, INVOCATION };

/* An invocation's atomics stay atomic within its work-group, as they are in DPC++'s own library. */
static const int scopes[] = {
    [CROSS_DEVICE] = SATOM_SYSTEM, [DEVICE] = SATOM_DEVICE,    [WORKGROUP] = SATOM_BLOCK,
    [SUBGROUP] = SATOM_BLOCK,      [INVOCATION] = SATOM_BLOCK,
};

/* The other bits of the semantics say which kinds of memory are ordered. We order them all. */
enum { RELAXED, ACQUIRE = 2, RELEASE = 4, ACQ_REL = 8, SEQ_CST = 16, ORDER_MASK = 31 };
static const struct {
    int semantics;
    int order;
} orders[] = {{RELAXED, SATOM_RELAXED},
              {ACQUIRE, SATOM_ACQUIRE},
              {RELEASE, SATOM_RELEASE},
              {ACQ_REL, SATOM_ACQ_REL},
              {SEQ_CST, SATOM_SEQ_CST}};

typedef struct instruction {
    const char *name;
    int op;
    int kinds;
    int by_one; /* its operand is 1, and is not passed */
} instruction;

enum { ANY_KIND = SATOM_INTEGER_KINDS | SATOM_KIND_FLOAT };
static const instruction instructions[] = {
    {"__spirv_AtomicLoad", SATOM_OP_LOAD, ANY_KIND, 0},
    {"__spirv_AtomicStore", SATOM_OP_STORE, ANY_KIND, 0},
    {"__spirv_AtomicExchange", SATOM_OP_EXCHANGE, ANY_KIND, 0},
    {"__spirv_AtomicCompareExchange", SATOM_OP_CAS, ANY_KIND, 0},
    {"__spirv_AtomicIAdd", SATOM_OP_ADD, SATOM_INTEGER_KINDS, 0},
    {"__spirv_AtomicISub", SATOM_OP_SUB, SATOM_INTEGER_KINDS, 0},
    {"__spirv_AtomicIIncrement", SATOM_OP_ADD, SATOM_KIND_UNSIGNED, 1},
    {"__spirv_AtomicIDecrement", SATOM_OP_SUB, SATOM_KIND_UNSIGNED, 1},
    {"__spirv_AtomicAnd", SATOM_OP_AND, SATOM_INTEGER_KINDS, 0},
    {"__spirv_AtomicOr", SATOM_OP_OR, SATOM_INTEGER_KINDS, 0},
    {"__spirv_AtomicXor", SATOM_OP_XOR, SATOM_INTEGER_KINDS, 0},
    {"__spirv_AtomicSMin", SATOM_OP_MIN, SATOM_KIND_SIGNED, 0},
    {"__spirv_AtomicSMax", SATOM_OP_MAX, SATOM_KIND_SIGNED, 0},
    {"__spirv_AtomicUMin", SATOM_OP_MIN, SATOM_KIND_UNSIGNED, 0},
    {"__spirv_AtomicUMax", SATOM_OP_MAX, SATOM_KIND_UNSIGNED, 0},
    {"__spirv_AtomicFAddEXT", SATOM_OP_ADD, SATOM_KIND_FLOAT, 0},
    {"__spirv_AtomicFMinEXT", SATOM_OP_MIN, SATOM_KIND_FLOAT, 0},
    {"__spirv_AtomicFMaxEXT", SATOM_OP_MAX, SATOM_KIND_FLOAT, 0},
};

typedef struct cell_type {
    const char *mangled;
    int type;
} cell_type;

/* int, long and long long, each signed and unsigned; then float and double. */
static const cell_type cell_types[] = {{"i", SATOM_I32}, {"j", SATOM_U32}, {"l", SATOM_I64},
                                       {"m", SATOM_U64}, {"x", SATOM_I64}, {"y", SATOM_U64},
                                       {"f", SATOM_F32}, {"d", SATOM_F64}};

typedef struct pointer_type {
    const char *mangled;
    int address_space;
    int space; /* 0 leaves it to the optimizer */
} pointer_type;

static const pointer_type pointer_types[] = {
    {"P", 0, 0}, {"PU3AS1", 1, SATOM_GLOBAL}, {"PU3AS3", 3, SATOM_SHARED}};

static int takes(const instruction *atomic, cell_type cell) {
    return (atomic->kinds & SATOM_KIND(cell.type)) != 0;
}

/* Ends a block. `cause` names a message. */
static void put_stop(text *out, const char *cause) {
    put(out, "  call void @spirv.stop(ptr %name, ptr addrspace(1) @spirv.~s)\n  unreachable\n",
        cause);
}

/* A refusal fails as an assert() does. DPC++ warns of a call to vprintf, which it does not know. */
static void put_refusals(text *out) {
#define MESSAGE(cause, words) put_constant_string(out, "spirv." cause, words, 0)
    MESSAGE("source", "satom");
    MESSAGE("bad_scope", "the scope is not one that this operation takes");
    MESSAGE("bad_order", "the memory order is not one that this operation takes");
    MESSAGE("no_system_scope", "the target updates memory at device scope only; use that scope, "
                               "or sm_60 or later");
    MESSAGE("not_cooperative", "a barrier across the device needs a cooperative launch; give the "
                               "kernel the property use_root_sync");
    put(out,
        "\ndeclare void @__assertfail(ptr, ptr, i32, ptr, i64)\n\n"
        "define internal void @spirv.stop(ptr %name, ptr addrspace(1) %cause) "
        "cold noinline nounwind {\n"
        "  %message = addrspacecast ptr addrspace(1) %cause to ptr\n"
        "  %source = addrspacecast ptr addrspace(1) @spirv.source to ptr\n"
        "  call void @__assertfail(ptr %message, ptr %source, i32 0, ptr %name, i64 1)\n"
        "  call void @llvm.trap()\n"
        "  unreachable\n}\n\n"
        "; The operands are valid by now, and the rules refuse nothing else of up to 8 bytes.\n"
        "define internal void @satom.refuse(" ASKED ") " INLINED " {\n");
    put_stop(out, "no_system_scope");
    put(out, "}\n\n");
}

static void put_scope_function(text *out) {
    put(out, "define internal i32 @spirv.scope(ptr %name, i32 %scope) " INLINED " {\n"
             "  switch i32 %scope, label %invalid [\n");
    for (int i = 0; i < COUNT_OF(scopes); i++)
        put(out, "    i32 ~d, label %scope~d\n", i, i);
    put(out, "  ]\n");
    for (int i = 0; i < COUNT_OF(scopes); i++)
        put(out, "scope~d:\n  ret i32 ~d\n", i, scopes[i]);
    put(out, "invalid:\n");
    put_stop(out, "bad_scope");
    put(out, "}\n\n");
}

/* A compare-exchange with one order passes it for the failure too, which has nothing to release. */
static int without_release(int order) {
    return order == SATOM_SEQ_CST ? order : SATOM_READ_PART(order);
}

/* @spirv.order.<access> gives an access's order, and for CAS_ACCESS the failure order. */
static void put_order_function(text *out, int access) {
    const int is_failure = access == CAS_ACCESS;
    put(out,
        "define internal i32 @spirv.order.~d(ptr %name, i32 %semantics) " INLINED " {\n"
        "  %bits = and i32 %semantics, ~d\n"
        "  switch i32 %bits, label %invalid [\n",
        access, ORDER_MASK);
    for (int i = 0; i < COUNT_OF(orders); i++)
        if (is_failure || SATOM_ACCESS_TAKES(access, orders[i].order))
            put(out, "    i32 ~d, label %order~d\n", orders[i].semantics, i);
    put(out, "  ]\n");
    for (int i = 0; i < COUNT_OF(orders); i++)
        put(out, "order~d:\n  ret i32 ~d\n", i,
            is_failure ? without_release(orders[i].order) : orders[i].order);
    put(out, "invalid:\n");
    put_stop(out, "bad_order");
    put(out, "}\n\n");
}

/* Sets the values in ASKED from %memory, %semantics and, for a cas, %unequal. */
static void put_asked(text *out, const char *name, int op, int space) {
    put(out,
        "  %name = addrspacecast ptr addrspace(1) @name.~s to ptr\n"
        "  %bare_scope = call i32 @spirv.scope(ptr %name, i32 %memory)\n"
        "  %scope = or i32 %bare_scope, ~d\n"
        "  %order = call i32 @spirv.order.~d(ptr %name, i32 %semantics)\n",
        name, space, SATOM_ACCESS(op, 1));
    if (op == SATOM_OP_CAS)
        put(out, "  %failure = call i32 @spirv.order.~d(ptr %name, i32 %unequal)\n", CAS_ACCESS);
    else
        put(out, "  %failure = add i32 ~d, 0\n", NO_FAILURE);
}

static void put_name(text *out, const char *name) {
    char global[64] = "";
    put(&(text){global, sizeof global - 1, 0}, "name.~s", name);
    put_constant_string(out, global, name, 0);
}

static void put_atomic(text *out, const instruction *atomic, cell_type cell, pointer_type pointer) {
    const function f = {atomic->op, cell.type, 0};
    const char *type = value_type(f.type);
    const int is_cas = f.op == SATOM_OP_CAS;
    const int has_value = takes_value(f.op) && !atomic->by_one;
    put(out, ENTRY "~s @_Z~d~s~s~s~s~s~s", has_result(f) ? type : "void", (int)strlen(atomic->name),
        atomic->name, pointer.mangled, cell.mangled, is_cas ? "iii" : "ii",
        has_value ? cell.mangled : "", is_cas ? cell.mangled : "");
    put(out, "(ptr addrspace(~d) %pointer, i32 %memory, i32 %semantics", pointer.address_space);
    if (is_cas)
        put(out, ", i32 %unequal, ~s %value, ~s %expected", type, type);
    else if (has_value)
        put(out, ", ~s %value", type);
    put(out, ") " INLINED " {\n  %cell = ~s ptr addrspace(~d) %pointer to ptr\n",
        pointer.address_space ? "addrspacecast" : "bitcast", pointer.address_space);

    if (atomic->by_one)
        put(out, "  %value = add ~s 1, 0\n", type);
    if (is_cas)
        put_registers(out, f, "expected", 0);
    put_asked(out, atomic->name, f.op, pointer.space);
    put_access(out, f);
    put(out, has_result(f) ? "  ret ~s %old\n}\n\n" : "  ret void\n}\n\n", type);
}

static void put_memory_barrier(text *out) {
    put(out, "define internal void @spirv.fence(" ASKED ") " INLINED " {\n");
    put_fence_call(out);
    put(out, "  ret void\n}\n\n");
    put_name(out, "__spirv_MemoryBarrier");
    put(out,
        ENTRY "void @_Z21__spirv_MemoryBarrierii(i32 %memory, i32 %semantics) " INLINED " {\n");
    put_asked(out, "__spirv_MemoryBarrier", SATOM_OP_FENCE, 0);
    put(out, "  call void @spirv.fence(" ASKED ")\n  ret void\n}\n\n");
}

/* Assembly, as LLVM has renamed the intrinsics. */
static void put_wait(text *out, const char *barrier) {
    put(out, "  call void asm sideeffect \"~s;\", \"~s\"() convergent nounwind\n", barrier,
        "~{memory}");
}

/* Sets %<result> to a special register's three dimensions, joined by an instruction. */
static void put_joined(text *out, const char *result, const char *join, const char *special) {
    static const char *const axes[] = {"x", "y", "z"};
    for (int i = 0; i < COUNT_OF(axes); i++)
        put(out, "  %~s.~s = call i32 asm \"mov.u32 $0, %~s.~s;\", \"=r\"() nounwind\n", special,
            axes[i], special, axes[i]);
    put(out, "  %~s.xy = ~s i32 %~s.x, %~s.y\n", special, join, special, special);
    put(out, "  %~s = ~s i32 %~s.xy, %~s.z\n", result, join, special, special);
}

/* For a cooperative launch, the driver puts the address of two words in %envreg1 and %envreg2. The
 * second word is a counter, which we use as CUDA's grid.sync() does: the arrivals of all blocks add
 * up to 2^31, so its top bit flips with the last one, and it is ready for the next barrier. */
static void put_grid_barrier(text *out) {
    put(out, "define internal void @spirv.wait_for_grid(ptr %name) convergent " INLINED " {\n"
             "  %workspace = call ptr addrspace(1) asm \"{ .reg .b32 satom_high, satom_low; "
             "mov.b32 satom_high, %envreg1; mov.b32 satom_low, %envreg2; "
             "mov.b64 $0, {satom_low, satom_high}; }\", \"=l\"() nounwind\n"
             "  %is_missing = icmp eq ptr addrspace(1) %workspace, null\n"
             "  br i1 %is_missing, label %missing, label %gather\nmissing:\n");
    put_stop(out, "not_cooperative");
    put(out, "gather:\n");
    put_wait(out, "bar.sync 0");
    put_joined(out, "thread", "or", "tid");
    put(out, "  %leads = icmp eq i32 %thread, 0\n"
             "  br i1 %leads, label %arrive, label %leave\narrive:\n");
    put_joined(out, "block", "or", "ctaid");
    put_joined(out, "blocks", "mul", "nctaid");
    put(out,
        "  %is_first = icmp eq i32 %block, 0\n"
        "  %rest = sub i32 u0x80000001, %blocks\n"
        "  %share = select i1 %is_first, i32 %rest, i32 1\n"
        "  %counter = getelementptr i32, ptr addrspace(1) %workspace, i32 1\n"
        "  %before = call i32 @_Z18__spirv_AtomicIAddPU3AS1jiij(ptr addrspace(1) %counter, "
        "i32 ~d, i32 ~d, i32 %share)\n"
        "  br label %poll\npoll:\n"
        "  %now = call i32 @_Z18__spirv_AtomicLoadPU3AS1jii(ptr addrspace(1) %counter, "
        "i32 ~d, i32 ~d)\n"
        "  %changed = xor i32 %before, %now\n"
        "  %has_flipped = icmp slt i32 %changed, 0\n"
        "  br i1 %has_flipped, label %leave, label %poll\nleave:\n",
        DEVICE, RELEASE, DEVICE, ACQUIRE);
    put_wait(out, "bar.sync 0");
    put(out, "  ret void\n}\n\n");
}

/* A barrier orders memory among the threads that it holds, so only a wider scope needs fences. */
static void put_control_barrier(text *out) {
    put_name(out, "__spirv_ControlBarrier");
    put(out, ENTRY "void @_Z22__spirv_ControlBarrieriii(i32 %execution, i32 %memory, "
                   "i32 %semantics) convergent " INLINED " {\n");
    put_asked(out, "__spirv_ControlBarrier", SATOM_OP_FENCE, 0);
    put(out,
        "  %is_wider = icmp ult i32 %memory, %execution\n"
        "  %before = select i1 %is_wider, i32 %order, i32 ~d\n"
        "  %acquires = and i32 %semantics, ~d\n"
        "  %is_acquire = icmp ne i32 %acquires, 0\n"
        "  %needs_after = and i1 %is_wider, %is_acquire\n"
        "  %after = select i1 %needs_after, i32 ~d, i32 ~d\n"
        "  call void @spirv.fence(ptr %name, i32 %before, i32 %failure, i32 %scope)\n",
        SATOM_RELAXED, ACQUIRE | ACQ_REL | SEQ_CST, SATOM_ACQUIRE, SATOM_RELAXED);
    put(out,
        "  switch i32 %execution, label %invalid [\n"
        "    i32 ~d, label %grid\n    i32 ~d, label %block\n"
        "    i32 ~d, label %warp\n    i32 ~d, label %done\n  ]\n"
        "grid:\n  call void @spirv.wait_for_grid(ptr %name)\n  br label %done\nblock:\n",
        DEVICE, WORKGROUP, SUBGROUP, INVOCATION);
    put_wait(out, "bar.sync 0");
    put(out, "  br label %done\nwarp:\n");
    put_wait(out, "bar.warp.sync 0xffffffff");
    put(out, "  br label %done\ninvalid:\n");
    put_stop(out, "bad_scope");
    put(out, "done:\n  call void @spirv.fence(ptr %name, i32 %after, i32 %failure, i32 %scope)\n"
             "  ret void\n}\n\n");
}

static int is_needed(function core) {
    for (int i = 0; i < COUNT_OF(instructions); i++)
        for (int j = 0; j < COUNT_OF(cell_types); j++) {
            const function used = core_of((function){instructions[i].op, cell_types[j].type, 0});
            if (takes(&instructions[i], cell_types[j]) && memcmp(&used, &core, sizeof core) == 0)
                return 1;
        }
    return core.op == SATOM_OP_FENCE;
}

void put_spirv_library(text *out, int ptx) {
    /* The layout is DPC++ 2025.3's, whose linker warns of any other. */
    put(out, "; SYCL's atomics and barriers. Written by `satom library --emit libspirv`.\n"
             "target datalayout = \"e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64\"\n");
    put_dispatch_helpers(out);
    put_refusals(out);
    put_scope_function(out);
    for (int access = SATOM_READ; access <= CAS_ACCESS; access++)
        put_order_function(out, access);
    for (function f = {.op = -1}; next_function(&f);)
        if (is_needed(f))
            put_core(out, f, ptx);
    for (const instruction *each = instructions; each < instructions + COUNT_OF(instructions);
         each++) {
        put_name(out, each->name);
        for (int i = 0; i < COUNT_OF(cell_types); i++)
            for (int j = 0; j < COUNT_OF(pointer_types) && takes(each, cell_types[i]); j++)
                put_atomic(out, each, cell_types[i], pointer_types[j]);
    }
    put_memory_barrier(out);
    put_grid_barrier(out);
    put_control_barrier(out);
}
