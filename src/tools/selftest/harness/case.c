#include "case.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Whether the name's field at this position is the word. */
static bool field_is(const char *name, int position, const char *word) {
    for (; position > 0; --position) {
        name = strstr(name, "__");
        if (!name)
            return false;
        name += 2;
    }
    const size_t length = strlen(word);
    return strncmp(name, word, length) == 0 &&
           (name[length] == '\0' || strncmp(name + length, "__", 2) == 0);
}

bool parse_case(const char *name, struct test_case *parsed) {
    enum { PREFIX, OP, TYPE, FORM, ORDER, FAILURE, SCOPE, SPACE };
    *parsed = (struct test_case){
        .name = name,
        .op = -1,
        .has_result = field_is(name, FORM, "fetch"),
        .divergent = field_is(name, PREFIX, "divergent"),
        .one_thread = field_is(name, SCOPE, "thread"),
        .one_block = !field_is(name, SCOPE, "device") && !field_is(name, SCOPE, "system"),
        .allows_global = !field_is(name, SPACE, "shared"),
        .allows_shared = !field_is(name, SPACE, "global"),
    };
#define MATCH_OP(constant, word, ...) parsed->op = field_is(name, OP, word) ? constant : parsed->op;
    SATOM_OPERATIONS(MATCH_OP)
#define MATCH_TYPE(constant, word, ...) parsed->type |= field_is(name, TYPE, word) ? constant : 0;
    SATOM_TYPES(MATCH_TYPE)
    if ((parsed->divergent || field_is(name, PREFIX, "case")) && parsed->op >= 0 && parsed->type)
        return true;
    printf("%s: not the name of a case\n", name);
    return false;
}

int rival_of(int op) {
    return op == SATOM_OP_MIN || op == SATOM_OP_MINIMUM   ? SATOM_OP_MAX
           : op == SATOM_OP_MAX || op == SATOM_OP_MAXIMUM ? SATOM_OP_MIN
           : op == SATOM_OP_AND                           ? SATOM_OP_OR
           : op == SATOM_OP_OR                            ? SATOM_OP_AND
                                                          : op;
}

bool complain(struct complaint *complaint, const char *format, ...) {
    const size_t used = strlen(complaint->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint->text + used, sizeof complaint->text - used, format, arguments);
    va_end(arguments);
    return false;
}
