#include "recursion.h"
#include "source.h"

#include <stdlib.h>
#include <string.h>

/* A word, a literal or one other character. The source's end has no length. */
typedef struct token {
    const char *start;
    size_t length;
} token;

typedef struct function {
    token name, body; /* the second is its opening brace */
    enum { UNSEEN, BEING_READ, SOUND } state;
} function;

typedef struct functions {
    function *all;
    size_t count;
} functions;

static const char *past_comment(const char *at) {
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return at;
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : at + strlen(at);
}

static const char *past_token(const char *at) {
    if (*at != '"' && *at != '\'') {
        const size_t word = strspn(at, IDENTIFIER);
        return at + (word ? word : *at != '\0');
    }
    const char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *past_line(const char *at) {
    while (*at && (*at != '\n' || at[-1] == '\\'))
        at = past_comment(at) != at ? past_comment(at) : past_token(at);
    return at;
}

/* Passes over directives, and all that is conditional. */
static token after(token last) {
    int conditions = 0;
    for (const char *at = last.start + last.length;;) {
        at += strspn(at, " \t\n\f\v\\");
        if (past_comment(at) != at) {
            at = past_comment(at);
        } else if (*at == '#') {
            const char *word = at + 1 + strspn(at + 1, " \t");
            conditions += satom_starts_with(word, "if") - satom_starts_with(word, "endif");
            at = past_line(word);
        } else if (conditions > 0 && *at) {
            at = past_token(at);
        } else {
            return (token){at, (size_t)(past_token(at) - at)};
        }
    }
}

/* From an opening bracket to the one that closes it, or else to the end. */
static token closing(token at) {
    for (int depth = 0; at.length; at = after(at)) {
        depth += (strchr("({", *at.start) != NULL) - (strchr(")}", *at.start) != NULL);
        if (depth == 0)
            break;
    }
    return at;
}

/* Counts the definitions, and stores them if there is room. It finds none where conditionals or
 * macros leave the braces unpaired. */
static size_t list_functions(const char *source, function *room) {
    size_t count = 0;
    token last = {source, 0};
    for (token at = after(last); at.length; last = at, at = after(at)) {
        if (*at.start == '}')
            return 0;
        if (!strchr("({", *at.start))
            continue;
        const bool has_name = *at.start == '(' && strspn(last.start, IDENTIFIER) &&
                              !satom_starts_with(last.start, "__");
        at = closing(at);
        const token next = after(at);
        if (!at.length)
            return 0;
        if (has_name && *next.start == '{' && room)
            room[count] = (function){last, next, UNSEEN};
        count += has_name && *next.start == '{';
    }
    return count;
}

static int by_name(const void *left, const void *right) {
    const token a = ((const function *)left)->name, b = ((const function *)right)->name;
    return a.length != b.length ? (a.length > b.length ? 1 : -1)
                                : memcmp(a.start, b.start, a.length);
}

/* Gives the name in the first call that closes a cycle, or a token with no length. */
static token find_cycle(functions defined, function *caller) {
    const char *end = closing(caller->body).start;
    caller->state = BEING_READ;
    for (token at = caller->body; at.start < end; at = after(at)) {
        const function key = {.name = at};
        function *callee = *after(at).start == '('
                               ? bsearch(&key, defined.all, defined.count, sizeof key, by_name)
                               : NULL;
        if (!callee || callee->state == SOUND)
            continue;
        const token call = callee->state == BEING_READ ? at : find_cycle(defined, callee);
        if (call.length)
            return call;
    }
    caller->state = SOUND;
    return (token){end, 0};
}

satom_status satom_refuse_recursion(const recipe *wanted) {
    const char *source = wanted->source;
    /* With overloads, a name does not tell which function is called. */
    functions defined = {.count =
                             strstr(source, "overloadable") ? 0 : list_functions(source, NULL)};
    if (defined.count == 0)
        return SATOM_OK;
    defined.all = calloc(defined.count, sizeof(function));
    if (!defined.all)
        return NO_MEMORY();
    list_functions(source, defined.all);
    qsort(defined.all, defined.count, sizeof(function), by_name);
    token call = {0};
    for (size_t i = 0; i < defined.count && !call.length; ++i)
        if (defined.all[i].state == UNSEEN)
            call = find_cycle(defined, &defined.all[i]);
    free(defined.all);
    if (!call.length)
        return SATOM_OK;

    size_t line = 1;
    for (const char *at = source; at < call.start; ++at)
        line += *at == '\n';
    return FAIL(SATOM_COMPILE_ERROR,
                "%.128s does not compile: error: %.128s:%zu: this call of %.*s is recursive, and "
                "OpenCL C has no recursion; write a loop",
                wanted->name, wanted->file_name, line, (int)call.length, call.start);
}
