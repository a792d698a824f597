/* The contract's checks on cells in STORAGE, through pointers to SPACE, and those that only OpenCL
 * needs. As in serial.h, a result is the line of the first failure, or 0. */
#if IN_PRIVATE || !defined(NULL) /* as NVIDIA has it */
#undef NULL
#define NULL 0
#endif
#include <atomic/contract/concurrent.h>

#define RELAXED SATOM_RELAXED

struct native_cells {
    float4 quad;
    double2 complex_sum;
    float2 pair;
    ushort halves[2];
    satom_u128 wide;
};

CONTRACT int check_opencl_types(SPACE struct native_cells *c) {
    const float2 z = {1, 2};
    satom_store(&c->pair, z, SC, DEV);
    EXPECT(all(satom_fetch_add(&c->pair, z, SC, DEV) == z) && all(c->pair == 2 * z));
    c->quad = 1, c->complex_sum = 1;
    satom_store_sub(&c->quad, ((float4)(1, 2, 3, 4)), SC, DEV);
    satom_store_add(&c->complex_sum, convert_double2(z), SC, DEV);
    EXPECT(all(c->quad == (float4)(0, -1, -2, -3)) && all(c->complex_sum == (double2)(2, 3)));

    SPACE half *halves = (SPACE half *)c->halves;
    vstore_half2((float2)(1, 7), 0, halves);
    EXPECT(satom_from_f16(satom_fetch_max(halves, 2.5F, SC, DEV)) == 1);
    EXPECT(vload_half(0, halves) == 2.5F && vload_half(1, halves) == 7);

    /* The expected value may be in any space too. */
    c->halves[0] = 4, c->halves[1] = 5;
    EXPECT(!satom_compare_exchange(&c->halves[0], &c->halves[1], 6, SC, SC, DEV));
    EXPECT(c->halves[0] == 4 && c->halves[1] == 4);

    satom_store(&c->wide, ULONG_MAX, SC, SATOM_THREAD);
    EXPECT(satom_fetch_add(&c->wide, 1, SC, SATOM_THREAD).hi == 0 && c->wide.hi == 1);
    satom_store_add(&c->wide, (char)-1, SC, SATOM_THREAD);
    EXPECT(c->wide.lo == ULONG_MAX && c->wide.hi == 0);
    return 0;
}

/* A lone byte is smaller than the word that its update accesses. */
CONTRACT int check_lone_byte(SPACE uchar *byte) {
    *byte = 3;
    EXPECT(satom_fetch_add(byte, 4, RELAXED, SATOM_BLOCK) == 3 && *byte == 7);
    return 0;
}

#if IN_GLOBAL
#define DECLARE(Type, name) SPACE Type *name = (__global Type *)scratch
#else
#define DECLARE(Type, name)                                                                        \
    STORAGE Type name##_storage;                                                                   \
    SPACE Type *name = &name##_storage
#endif

__kernel void serial(__global int *result, __global void *scratch) {
    DECLARE(struct cells, cells);
    DECLARE(struct native_cells, native_cells);
    DECLARE(uchar, byte);
    *result = check_serial(cells) ?: check_opencl_types(native_cells) ?: check_lone_byte(byte);
}

#if IN_GLOBAL

__kernel void prepare(__global int *result, __global struct contended *contended) {
    prepare_contended(contended);
}

__kernel void work(__global int *result, __global struct contended *contended) {
    contend(contended, get_global_id(0));
}

__kernel void judge(__global int *result, __global struct contended *contended) {
    *result = check_contended(contended);
}

#elif IN_LOCAL

__kernel void in_one_group(__global int *result, __global void *scratch) {
    __local struct contended contended;
    if (get_local_id(0) == 0)
        prepare_contended(&contended);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint item = get_local_id(0); item < WORK_ITEMS; item += get_local_size(0))
        contend(&contended, item);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        *result = check_contended(&contended);
}

#endif
