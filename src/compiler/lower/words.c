#include "words.h"

#include <string.h>

typedef struct entry {
    int value;
    const char *word;
} entry;

#define ENTRY(constant, word, ...) {constant, word},
#define WORD(constant, word) {constant, word},
static const entry ops[] = {SATOM_OPERATIONS(ENTRY)};
static const entry types[] = {SATOM_TYPES(ENTRY)};
static const entry orders[] = {SATOM_ORDERS(WORD)};
static const entry scopes[] = {SATOM_SCOPES(WORD)};
static const entry spaces[] = {SATOM_SPACES(WORD)};

static const entry formats[] = {
    {SATOM_LOWER_PTX, "ptx"},           {SATOM_LOWER_MODULE, "module"},
    {SATOM_LOWER_CUDA, "cuda"},         {SATOM_LOWER_LLVM, "llvm"},
    {SATOM_LOWER_JSON, "json"},         {SATOM_LOWER_HEADER, "header"},
    {SATOM_LOWER_LIBSPIRV, "libspirv"},
};

static const entry kinds[] = {
    {SATOM_LOWER_NATIVE, "native"},
    {SATOM_LOWER_STRENGTHENED, "strengthened"},
    {SATOM_LOWER_EMULATED, "emulated"},
};

#define NOTES(X)                                                                                   \
    X(SATOM_LOWER_NOTE_UNKNOWN_TARGET, "unknown_target",                                           \
      "satom does not know this sm, and treats it as the newest one below it that it knows")       \
    X(SATOM_LOWER_NOTE_WIDER_SCOPE, "wider_scope",                                                 \
      "the target cannot express the scope, so it is widened to device")                           \
    X(SATOM_LOWER_NOTE_STRONGER_ORDER, "stronger_order",                                           \
      "the target cannot express the order, so a stronger one stands in")                          \
    X(SATOM_LOWER_NOTE_NO_MEMORY_MODEL, "no_memory_model",                                         \
      "PTX has no memory model before sm_70, so orders follow the practice of libcu++")            \
    X(SATOM_LOWER_NOTE_FLUSHES_SUBNORMALS, "flushes_subnormals",                                   \
      "subnormal inputs and results are flushed to zero in global memory; add_exact keeps them")   \
    X(SATOM_LOWER_NOTE_TOUCHES_WORD, "touches_word",                                               \
      "the cell's aligned 4-byte word is accessed, though the neighbours keep their bits")         \
    X(SATOM_LOWER_NOTE_PER_COMPONENT, "per_component",                                             \
      "each component is indivisible, but the vector as a whole is not")                           \
    X(SATOM_LOWER_NOTE_MAY_RETRY, "may_retry", "it may retry, so contention slows it down")        \
    X(SATOM_LOWER_NOTE_NEVER_ACQUIRES, "never_acquires",                                           \
      "without a result it counts as a write, so nothing can synchronize through it as a read")    \
    X(SATOM_LOWER_NOTE_EXTRA_FENCES, "extra_fences",                                               \
      "ptxas loses this instruction's order in shared memory, so fences back it up")
static const entry notes[] = {NOTES(ENTRY)};

typedef struct vocabulary {
    const char *noun;
    const entry *entries;
    int count;
} vocabulary;

#define VOCABULARY(noun, entries) {noun, entries, COUNT_OF(entries)}
static const vocabulary vocabularies[] = {
    [SATOM_LOWER_OPS] = VOCABULARY("operation", ops),
    [SATOM_LOWER_TYPES] = VOCABULARY("type", types),
    [SATOM_LOWER_ORDERS] = VOCABULARY("order", orders),
    [SATOM_LOWER_SCOPES] = VOCABULARY("scope", scopes),
    [SATOM_LOWER_SPACES] = VOCABULARY("space", spaces),
    [SATOM_LOWER_FORMATS] = VOCABULARY("format", formats),
    [SATOM_LOWER_KINDS] = VOCABULARY("kind", kinds),
    [SATOM_LOWER_NOTES] = VOCABULARY("note", notes),
};

static const char *find_word(const vocabulary *words, int value) {
    /* Most vocabularies count upwards from their first value. */
    const unsigned guess = (unsigned)value - (unsigned)words->entries[0].value;
    if (guess < (unsigned)words->count && words->entries[guess].value == value)
        return words->entries[guess].word;
    for (int i = 0; i < words->count; i++)
        if (words->entries[i].value == value)
            return words->entries[i].word;
    return NULL;
}

const char *satom_lower_word(int which, int value) {
    return which >= 0 && which < COUNT_OF(vocabularies) ? find_word(&vocabularies[which], value)
                                                        : NULL;
}

const char *satom_lower_note_text(unsigned note) {
    switch (note) {
#define CASE(constant, word, explanation)                                                          \
    case constant:                                                                                 \
        return explanation;
        NOTES(CASE)
    default:
        return NULL;
    }
}

static void put_valid_words(text *out, const vocabulary *words) {
    put(out, "; the ~ss are", words->noun);
    for (int i = 0; i < words->count; i++)
        put(out, i ? ", ~s" : " ~s", words->entries[i].word);
}

satom_lower_status check_word(int which, int value, satom_lower_error *error) {
    const vocabulary *words = &vocabularies[which];
    if (find_word(words, value))
        return SATOM_LOWER_OK;
    text message = open_message(error);
    put(&message, "unknown ~s ~d: use a constant from satom's headers", words->noun, value);
    put_valid_words(&message, words);
    return SATOM_LOWER_INVALID;
}

/* Not tolower(), whose answer depends on the locale. */
static int fold(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '-' ? '_' : c;
}

/* Moves past the prefix, if the word starts with it. */
static int skip(const char **word, const char *prefix) {
    size_t count = 0;
    for (; prefix[count]; count++)
        if (fold((*word)[count]) != prefix[count])
            return 0;
    *word += count;
    return 1;
}

/* Reads "90" or "9.0" as 90. A lone digit could mean either 9 or 9.0, and gives 0. */
static int read_version(const char **word) {
    const char *digits = *word;
    const size_t whole = strspn(digits, "0123456789");
    const int dotted = digits[whole] == '.' && strspn(digits + whole + 1, "0123456789") == 1;
    if (whole + dotted < 2 || whole + dotted > 4)
        return 0;
    int number = 0;
    for (*word += whole + (dotted ? 2 : 0); digits < *word; digits++)
        if (*digits != '.')
            number = number * 10 + (*digits - '0');
    return number;
}

static int read_architecture(const char *word) {
    if (skip(&word, "sm") || skip(&word, "compute"))
        skip(&word, "_");
    const int sm = read_version(&word);
    /* Every atomic is in the portable subset, so the suffixes change nothing. */
    if (!skip(&word, "a"))
        skip(&word, "f");
    return *word ? 0 : sm;
}

static int read_ptx_version(const char *word) {
    skip(&word, "+");
    skip(&word, "ptx");
    const int version = read_version(&word);
    return *word ? 0 : version;
}

static text open_unknown(satom_lower_error *error, const char *noun, const char *word) {
    text message = open_message(error);
    put(&message, "unknown ~s ", noun);
    put_quoted(&message, word);
    return message;
}

static satom_lower_status parse_number(int is_ptx, const char *word, int *value,
                                       satom_lower_error *error) {
    const int number = is_ptx ? read_ptx_version(word) : read_architecture(word);
    if (number) {
        *value = number;
        return SATOM_LOWER_OK;
    }
    text message = open_unknown(error, is_ptx ? "PTX version" : "architecture", word);
    put(&message, "; write it like ~s",
        is_ptx ? "8.3, 83 or ptx83" : "sm_90, sm_90a, compute_90, 90 or 9.0");
    return SATOM_LOWER_INVALID;
}

satom_lower_status satom_lower_parse(int which, const char *word, int *value,
                                     satom_lower_error *error) {
    clear_message(error);
    if (!word || !value)
        return invalid(error, "the pointer to the ~s is null", word ? "value" : "word");
    if (which == SATOM_LOWER_ARCHITECTURES || which == SATOM_LOWER_PTX_VERSIONS)
        return parse_number(which == SATOM_LOWER_PTX_VERSIONS, word, value, error);
    if (which < 0 || which >= COUNT_OF(vocabularies))
        return invalid(error, "unknown vocabulary ~d: use a satom_lower_vocabulary", which);

    const vocabulary *words = &vocabularies[which];
    for (int i = 0; i < words->count; i++) {
        const char *rest = word;
        if (skip(&rest, words->entries[i].word) && !*rest) {
            *value = words->entries[i].value;
            return SATOM_LOWER_OK;
        }
    }
    text message = open_unknown(error, words->noun, word);
    put_valid_words(&message, words);
    return SATOM_LOWER_INVALID;
}
