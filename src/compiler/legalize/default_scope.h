/* The option default-scope, for the command and the plugin. */
#ifndef SATOM_LEGALIZE_DEFAULT_SCOPE_H
#define SATOM_LEGALIZE_DEFAULT_SCOPE_H

#include <satom/lower.h>

#include <stdio.h>

/* As satom_lower_parse(), whose own message would offer every scope. */
static inline satom_lower_status parse_default_scope(const char *word, int *scope,
                                                     satom_lower_error *error) {
    if (satom_lower_parse(SATOM_LOWER_SCOPES, word, scope, error) == SATOM_LOWER_OK &&
        (*scope == SATOM_SYSTEM || *scope == SATOM_DEVICE))
        return SATOM_LOWER_OK;
    snprintf(error->message, sizeof error->message,
             "the default scope must be system or device, not '%s'", word);
    return SATOM_LOWER_INVALID;
}

#endif
