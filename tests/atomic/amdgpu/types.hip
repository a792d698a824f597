/* HIP's own cell types. satom comes first, to show that the order does not matter. */
#include <satom/atomic.h>

#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "../contract/serial.h"

extern "C" __device__ __attribute__((used)) int check() {
    __half half = 1.0F;
    EXPECT(float(satom_fetch_add(&half, __half(0.5F), SC, DEV)) == 1 && float(half) == 1.5F);
    satom_store_max(&half, 7, SC, DEV);
    EXPECT(float(satom_load(&half, SC, DEV)) == 7);

    _Float16 plain = 3;
    EXPECT(satom_fetch_mul(&plain, half, SC, DEV) == 3 && plain == 21);

    __bf16 plain_brain = 3;
    EXPECT(satom_fetch_add(&plain_brain, 2, SC, DEV) == 3 && plain_brain == 5);

    __half2 halves = __floats2half2_rn(1, 2);
    satom_store_sub(&halves, __floats2half2_rn(4, 8), SATOM_RELAXED, DEV);
    EXPECT(__low2float(halves) == -3 && __high2float(halves) == -6);

    hip_bfloat16 brain(2.0F), expected(2.0F);
    EXPECT(satom_compare_exchange(&brain, &expected, 3, SC, SC, DEV));
    satom_store_add(&brain, hip_bfloat16(0.5F), SC, DEV);
    EXPECT(float(brain) == 3.5F);

    float2 pair = make_float2(1, 2);
    float4 quad = make_float4(1, 2, 3, 4);
    double2 complex = make_double2(1, 2);
    EXPECT(satom_exchange(&pair, make_float2(5, 6), SC, DEV).y == 2 && pair.x == 5);
    EXPECT(satom_fetch_add(&quad, quad, SC, DEV).w == 4 && quad.x == 2 && quad.w == 8);
    EXPECT(satom_fetch_sub(&complex, make_double2(3, 5), SC, DEV).y == 2 && complex.y == -3);

    /* As in CUDA, the other vectors are cells without arithmetic. */
    int2 range = make_int2(1, 2), seen = make_int2(1, 3);
    EXPECT(!satom_compare_exchange(&range, &seen, make_int2(5, 6), SC, SC, DEV) && seen.y == 2);
    EXPECT(satom_compare_exchange(&range, &seen, make_int2(5, 6), SC, SC, DEV) && range.y == 6);
    uchar4 pixel = make_uchar4(1, 2, 3, 4);
    EXPECT(satom_exchange(&pixel, make_uchar4(5, 6, 7, 8), SC, DEV).w == 4);
    EXPECT(satom_load(&pixel, SC, DEV).z == 7);
    return 0;
}
