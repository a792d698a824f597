#include <satom/atomic.h>

#include <assert.h>

enum { order = SATOM_SEQ_CST, success_order = order, failure_order = order, scope = SATOM_DEVICE };

static void every_form(void) {
    float a[] = {0, 5}, *p = &a[1], old, v, expected = 7, desired = 8, before, after;
    int i = 1, ok;
#define expression (before * 2)
    /* sample: satom_exchange(p, v */
    assert(v == 7 && old == 7 && ok && before == 8 && after == 16 && *p == 16);
}

static unsigned saturate(unsigned level) {
    /* sample: before < 9 */
    assert(after == level);
    return level;
}

int main(void) {
    every_form();
    assert(saturate(3) == 4 && saturate(9) == 9);
}
