/* sample: kernel void weigh */

kernel void check(global int *result, global float *sums) {
    const size_t i = get_global_id(0);
    global float *weights = sums + 64;
    global uchar *keys = (global uchar *)(sums + 128);
    keys[i] = i % 2;
    weights[i] = i;
    weigh(keys, weights, sums);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i == 0)
        *result = sums[0] == 31 * 32 && sums[1] == 32 * 32;
}
