/* How one test ended. */
#ifndef SELFTEST_VERDICT_H
#define SELFTEST_VERDICT_H

enum verdict { PASSED, INCONCLUSIVE, SKIPPED, FAILED, VERDICTS };

static inline const char *verdict_word(enum verdict verdict) {
    return (const char *[VERDICTS]){"passed", "inconclusive", "skipped", "failed"}[verdict];
}

#endif
