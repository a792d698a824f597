#include "text.h"

#include <string.h>

static inline void put_digits(text *out, unsigned number, unsigned base) {
    char digits[sizeof "4294967295"];
    char *first = digits + sizeof digits;
    *--first = '\0';
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    put_string(out, first);
}

static inline void put_number(text *out, char directive, int number) {
    if (directive == 'x') {
        put_string(out, "0x");
        put_digits(out, (unsigned)number, 16);
        return;
    }
    unsigned magnitude = number < 0 ? 0U - (unsigned)number : (unsigned)number;
    if (number < 0)
        put_char(out, '-');
    if (directive == 'v') {
        put_digits(out, magnitude / 10, 10);
        put_char(out, '.');
        magnitude %= 10;
    }
    put_digits(out, magnitude, 10);
}

static inline void put_prefix(text *out) {
    const size_t size = sizeof LOCAL_PREFIX - 1;
    if (out->length + size <= out->capacity)
        memcpy(out->buffer + out->length, LOCAL_PREFIX, size);
    out->length += size;
}

void put_list(text *out, const char *template, va_list arguments) {
    text local = *out; /* as in put_string() */
    for (const char *next = template;; next++) {
        while (*next && *next != '^' && *next != '~')
            put_char(&local, *next++);
        if (!*next)
            break;
        if (*next == '^')
            put_prefix(&local);
        else if (*++next == 's')
            put_string(&local, va_arg(arguments, const char *));
        else
            put_number(&local, *next, va_arg(arguments, int));
    }
    out->length = local.length;
}

void put(text *out, const char *template, ...) {
    va_list arguments;
    va_start(arguments, template);
    put_list(out, template, arguments);
    va_end(arguments);
}

void put_quoted(text *out, const char *word) {
    enum { SHOWN = 40 };
    int count = 0;
    put_char(out, '\'');
    for (; word[count] && count < SHOWN; count++)
        put_char(out, (char)(word[count] >= ' ' && word[count] <= '~' ? word[count] : '?'));
    put_string(out, word[count] ? "...'" : "'");
}
