/* Calls of the device library that sm_60 cannot serve. Each gets its orders and scope in memory. */

extern "C" __global__ void wide_add(satom_atomic_b128 *cell, const int *asked) {
    satom_atomic_store_add_u128(cell, cell, asked[0], asked[1]);
}

extern "C" __global__ void cas(unsigned *cell, const int *asked) {
    unsigned expected = 0;
    satom_atomic_compare_exchange_u32(cell, &expected, 1, asked[0], asked[2], asked[1]);
}
