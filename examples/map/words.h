/* Splits a text file into words. Nothing here is about satom. */
#ifndef WORDS_H
#define WORDS_H

#include <stddef.h>
#include <stdint.h>

/* Word i is text[offsets[i]..offsets[i + 1]]. The caller frees both arrays. */
typedef struct word_list {
    char *text;
    uint64_t *offsets;
    size_t count;
} word_list;

/* The file is UTF-8. A word is a run of letters and digits, with any apostrophes inside it, and is
 * put in lower case. On failure this prints why and ends the program. */
word_list read_words(const char *path);

#endif
