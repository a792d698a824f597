/* Runs the linked subjects on CPU threads. */
#include "cpu_values.h"

#include <stdio.h>

int main(void) {
    int right = 0, wrong = 0;
    for (const struct subject *subject = subjects; subject->name; ++subject) {
        struct test_case test;
        const struct runner runner = cpu_runner(subject);
        ++*(parse_case(subject->name, &test) && passes_scenarios(&test, &runner) ? &right : &wrong);
    }
    printf("%d cases right, %d wrong\n", right, wrong);
    return wrong != 0 || right == 0;
}
