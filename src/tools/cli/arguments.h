/* The command line of `lower`, `table` and `library`, which share their options. */
#ifndef SATOM_CLI_ARGUMENTS_H
#define SATOM_CLI_ARGUMENTS_H

#include <satom/lower.h>

typedef enum option_id {
    OPTION_ARCH,
    OPTION_PTX,
    OPTION_ORDER,
    OPTION_FAILURE,
    OPTION_SCOPE,
    OPTION_SPACE,
    OPTION_NO_RESULT,
    OPTION_NATIVE_ONLY,
    OPTION_EMIT,
    OPTION_NAME,
    OPTION_ADDRESS,
    OPTION_VALUE,
    OPTION_EXPECTED,
    OPTION_RESULT,
    OPTION_OPAQUE_POINTERS,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

#define OPTION_BIT(id) (1U << OPTION_##id)
#define FORMAT_BIT(name) (1U << SATOM_LOWER_##name)

/* For help texts: the words of a table in <satom/names.h>, each after a space. */
#define SPACED_WORD(constant, word) " " word
#define ORDER_HELP SATOM_ORDERS(SPACED_WORD) " (default: seq_cst)\n"
#define SCOPE_HELP SATOM_SCOPES(SPACED_WORD) " (default: device)\n"
#define SPACE_HELP SATOM_SPACES(SPACED_WORD) " (default: generic)\n"

typedef struct command_syntax {
    const char *command;
    const char *help;
    unsigned options; /* OPTION_BITs */
    unsigned formats; /* FORMAT_BITs */
    int max_words;    /* OP and TYPE */
} command_syntax;

typedef struct arguments {
    satom_lower_request request;
    satom_lower_options options;
    unsigned given; /* OPTION_BITs */
    int word_count;
} arguments;

/* Gives KEEP_GOING, or the exit status once the help or an error has been printed. */
enum { KEEP_GOING = -1 };
int read_arguments(const command_syntax *syntax, int argc, char **argv, arguments *result);

/* Each prints, and gives the exit status. */
int usage_error(const command_syntax *syntax, const char *message);
int refusal(const satom_lower_error *error);

/* Checks the target, and notes on stderr if it stands for another one. */
int check_target(satom_target target);

#endif
