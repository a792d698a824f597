/* Writes text into the caller's buffer, and counts what does not fit.
 *
 * This is not vsnprintf, with which lowering takes two to four times as long. Templates are full of
 * the `%` of PTX and LLVM, so their directives start with `~`:
 *   ~s  a string     ~d  an int     ~v  a version, 83 as 8.3     ~x  an unsigned, in hexadecimal
 * `^` is the prefix of our own PTX registers and labels: `^old` is written as `satom_old`. */
#ifndef SATOM_LOWER_TEXT_H
#define SATOM_LOWER_TEXT_H

#include <stdarg.h>
#include <stddef.h>

#define LOCAL_PREFIX "satom_"
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct text {
    char *buffer;
    size_t capacity;
    size_t length; /* of the whole text, which may be more than fits */
} text;

static inline void put_char(text *out, char c) {
    if (out->length < out->capacity)
        out->buffer[out->length] = c;
    out->length++;
}

/* The pieces are a few bytes long, so a loop beats strlen() and memcpy(). It works on a copy,
 * because a store through the buffer could alias *out and force it to be read again. */
static inline void put_string(text *out, const char *string) {
    text local = *out;
    while (*string)
        put_char(&local, *string++);
    out->length = local.length;
}

void put(text *out, const char *template, ...);
void put_list(text *out, const char *template, va_list arguments);

/* Text that a user gave, shortened and made safe to print, in quotes. */
void put_quoted(text *out, const char *word);

#endif
