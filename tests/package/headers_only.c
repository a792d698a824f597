/* Links nothing of satom's. */
#include <satom/atomic.h>
#include <satom/hll.h>

#include <stdio.h>

int main(void) {
    static satom_u32 registers[16];
    const satom_hll_view sketch = {registers, 4, SATOM_HLL_SPARK};
    satom_u128 raised = {0, 0};
    for (int item = 0; item < 1000; ++item)
        satom_hll_add_item(sketch, SATOM_I32, &item);
    for (int i = 0; i < 16; ++i)
        satom_store_add(&raised, registers[i] != 0, SATOM_SEQ_CST, SATOM_SYSTEM);
    printf("%llu\n", raised.lo);
}
