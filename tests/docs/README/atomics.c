#include <satom/atomic.h>

#include <assert.h>
#include <math.h>
#include <stdbool.h>

int main(void) {
    float sums[] = {0, 2}, old, best = NAN, score = 3;
    bool ready = false;
    const int i = 1;
    /* sample: satom_fetch_add */
    assert(old == 2 && sums[i] == 3 && best == score && ready);
}
