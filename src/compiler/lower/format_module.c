/* A PTX file with one kernel, in which every thread applies the operation to one cell. */
#include "formats.h"
#include "request.h"

void put_ptx_preamble(text *out, satom_target target) {
    put(out, ".version ~v\n.target sm_~d\n.address_size 64\n\n", target.ptx, target.sm);
}

static void put_value_parameters(text *out, int type, const char *name) {
    for (int i = 0; i < register_count(type); i++)
        put(out, ",\n\t.param .b~d ~s~d", memory_bits(type), name, i);
}

static void put_parameters(text *out, const access_spec *access) {
    put(out, "\n\t.param .u64 cell");
    if (access->op == SATOM_OP_CAS)
        put_value_parameters(out, access->type, "expected");
    if (takes_value(access->op))
        put_value_parameters(out, access->type, "value");
    if (access->has_result)
        put(out, ",\n\t.param .u64 results");
}

static void emit_read_parameters(emitter *ptx, const access_spec *access) {
    const int type = access->type;
    emit(ptx, ".reg .b64 %cell, %address;");
    emit(ptx, ".reg .b~d %expected<2>, %value<2>, %result<2>;", register_bits(type));
    for (int i = 0; i < register_count(type) && access->op == SATOM_OP_CAS; i++)
        emit(ptx, "ld.param.b~d %expected~d, [expected~d];", memory_bits(type), i, i);
    for (int i = 0; i < register_count(type) && takes_value(access->op); i++)
        emit(ptx, "ld.param.b~d %value~d, [value~d];", memory_bits(type), i, i);
    emit(ptx, "ld.param.u64 %cell, [cell];");
    if (access->space != SATOM_GENERIC)
        emit(ptx, "cvta.to.global.u64 %cell, %cell;");
    if (access->space != SATOM_SHARED)
        emit(ptx, "mov.u64 %address, %cell;");
}

static void emit_first_thread_copies(emitter *ptx, int type, int inwards) {
    for (int i = 0; i < register_count(type); i++) {
        emit(ptx, "@%is_first ld.~s.b~d %copy, [~s+~d];", inwards ? "global" : "shared",
             memory_bits(type), inwards ? "%cell" : "%address", 8 * i);
        emit(ptx, "@%is_first st.~s.b~d [~s+~d], %copy;", inwards ? "shared" : "global",
             memory_bits(type), inwards ? "%address" : "%cell", 8 * i);
    }
}

/* The host cannot reach shared memory, so the block works on a copy of the cell. */
static void emit_stage_cell(emitter *ptx, int type) {
    emit(ptx, ".shared .align 16 .b8 staged[16];");
    emit(ptx, ".reg .pred %is_first;");
    emit(ptx, ".reg .b32 %rank;");
    emit(ptx, ".reg .b~d %copy;", register_bits(type));
    emit(ptx, "mov.u64 %address, staged;");
    emit(ptx, "mov.u32 %rank, %tid.x;");
    emit(ptx, "setp.eq.u32 %is_first, %rank, 0;");
    emit_first_thread_copies(ptx, type, 1);
    emit(ptx, "bar.sync 0;");
}

static void emit_write_result(emitter *ptx, int type) {
    emit(ptx, ".reg .b32 %block, %width, %thread;");
    emit(ptx, ".reg .b64 %results;");
    emit(ptx, "mov.u32 %block, %ctaid.x;");
    emit(ptx, "mov.u32 %width, %ntid.x;");
    emit(ptx, "mov.u32 %thread, %tid.x;");
    emit(ptx, "mad.lo.u32 %thread, %block, %width, %thread;");
    emit(ptx, "ld.param.u64 %results, [results];");
    emit(ptx, "cvta.to.global.u64 %results, %results;");
    emit(ptx, "mad.wide.u32 %results, %thread, ~d, %results;", SATOM_BYTES(type));
    for (int i = 0; i < register_count(type); i++)
        emit(ptx, "st.global.b~d [%results+~d], %result~d;", memory_bits(type), 8 * i, i);
}

void put_module(text *out, const lowering *lowered, const char *name) {
    static const operands names = {
        "%address", {"%value0", "%value1"}, {"%expected0", "%expected1"}, {"%result0", "%result1"}};
    const access_spec *access = &lowered->sequence.access;
    const satom_target asked = lowered->request.target;
    emitter ptx = plain_emitter(out, 1);

    put_ptx_preamble(out, asked.ptx == ANY_PTX ? lowered->plan.target : asked);
    put(out, ".visible .entry ~s(", name);
    if (access->op != SATOM_OP_FENCE)
        put_parameters(out, access);
    put(out, ")\n{\n");
    if (access->op != SATOM_OP_FENCE)
        emit_read_parameters(&ptx, access);
    if (access->space == SATOM_SHARED)
        emit_stage_cell(&ptx, access->type);

    put(out, "\n");
    emit_sequence(&ptx, &lowered->sequence, &names);
    put(out, "\n");

    if (access->space == SATOM_SHARED) {
        emit(&ptx, "bar.sync 0;");
        emit_first_thread_copies(&ptx, access->type, 0);
    }
    if (access->has_result)
        emit_write_result(&ptx, access->type);
    emit(&ptx, "ret;");
    put(out, "}\n");
}
