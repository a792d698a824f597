#include "float_mode.h"

#ifdef __x86_64__
/* MXCSR's low bits record exceptions, and are no part of the mode. */
enum { DEFAULT_MXCSR = 0x1f80, EXCEPTION_FLAGS = 0x3f };

static float_mode current_mode(void) {
    return (__builtin_ia32_stmxcsr() & ~(unsigned)EXCEPTION_FLAGS) ^ DEFAULT_MXCSR;
}

static void set_mode(float_mode mode) {
    const unsigned flags = __builtin_ia32_stmxcsr() & EXCEPTION_FLAGS;
    __builtin_ia32_ldmxcsr(((unsigned)mode ^ DEFAULT_MXCSR) | flags);
}
#else
/* AArch64's default is 0. */
static float_mode current_mode(void) {
    float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void set_mode(float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#endif

/* The caller's mode, while the default has replaced it. Otherwise 0. */
static _Thread_local float_mode set_aside;

float_mode satom_set_float_mode_aside(void) {
    const float_mode callers = current_mode();
    if (callers != 0) {
        set_aside = callers;
        set_mode(0);
    }
    return callers;
}

void satom_restore_float_mode(const float_mode *callers) {
    if (*callers != 0) {
        set_aside = 0;
        set_mode(*callers);
    }
}

int satom_check_in_callers_mode(const satom_stream *stream) {
    const float_mode working = current_mode(), callers = set_aside;
    satom_restore_float_mode(&callers);
    const int answer = stream->interrupt_check(stream->interrupt_context);
    set_aside = callers;
    set_mode(working);
    return answer;
}
