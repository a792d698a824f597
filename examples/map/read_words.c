#define _POSIX_C_SOURCE 200809L
#include "words.h"

#include <errno.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static void need(bool success, const char *subject) {
    if (!success) {
        fprintf(stderr, "%s: %s\n", subject, strerror(errno));
        exit(1);
    }
}

static void note_end(FILE *text, FILE *offsets) {
    const uint64_t end = (uint64_t)ftello(text);
    need(fwrite(&end, sizeof end, 1, offsets) == 1, "the words");
}

/* Gives the next character, or WEOF. A zero byte is the mark of UTF-16, or of no text at all. */
static wint_t read_character(FILE *file, const char *path, unsigned long *line) {
    const wint_t character = fgetwc(file);
    if (character == 0 || (ferror(file) && errno == EILSEQ)) {
        fprintf(stderr, "%s: line %lu is not UTF-8 text; iconv can convert it\n", path, *line);
        exit(1);
    }
    need(!ferror(file), path);
    *line += character == L'\n';
    return character;
}

static void split(FILE *file, const char *path, FILE *text, FILE *offsets) {
    const wctype_t accent = wctype("combining");
    bool in_word = false, after_apostrophe = false;
    unsigned long line = 1;
    wint_t c;
    do {
        c = read_character(file, path, &line);
        if (iswalnum(c) || (in_word && iswctype(c, accent))) {
            need(fprintf(text, "%s%lc", after_apostrophe ? "'" : "", towlower(c)) > 0, "the words");
            in_word = true;
            after_apostrophe = false;
        } else if (in_word && !after_apostrophe && (c == L'\'' || c == L'\u2019')) {
            after_apostrophe = true;
        } else if (in_word) {
            note_end(text, offsets);
            in_word = after_apostrophe = false;
        }
    } while (c != WEOF);
}

word_list read_words(const char *path) {
    need(setlocale(LC_CTYPE, "C.UTF-8"), "the locale C.UTF-8");
    FILE *file = fopen(path, "r");
    need(file, path);
    char *text, *offsets;
    size_t text_bytes, offset_bytes;
    FILE *to_text = open_memstream(&text, &text_bytes);
    FILE *to_offsets = open_memstream(&offsets, &offset_bytes);
    need(to_text && to_offsets, "the words");

    note_end(to_text, to_offsets);
    split(file, path, to_text, to_offsets);
    need(fclose(to_text) == 0 && fclose(to_offsets) == 0, "the words");
    fclose(file);
    return (word_list){text, (uint64_t *)offsets, offset_bytes / sizeof(uint64_t) - 1};
}
