#include "arguments.h"

#include "commands.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* getopt_long() gives an option's id plus this, which no character reaches. */
enum { FIRST_CODE = 256, WORD_CODE = 1 };

#define OPTION(id, name, has_value)                                                                \
    [OPTION_##id] = {name, has_value, NULL, FIRST_CODE + OPTION_##id}
static const struct option all_options[OPTION_COUNT] = {
    OPTION(ARCH, "arch", required_argument),
    OPTION(PTX, "ptx", required_argument),
    OPTION(ORDER, "order", required_argument),
    OPTION(FAILURE, "failure", required_argument),
    OPTION(SCOPE, "scope", required_argument),
    OPTION(SPACE, "space", required_argument),
    OPTION(NO_RESULT, "no-result", no_argument),
    OPTION(NATIVE_ONLY, "native-only", no_argument),
    OPTION(EMIT, "emit", required_argument),
    OPTION(NAME, "name", required_argument),
    OPTION(ADDRESS, "address", required_argument),
    OPTION(VALUE, "value", required_argument),
    OPTION(EXPECTED, "expected", required_argument),
    OPTION(RESULT, "result", required_argument),
    OPTION(OPAQUE_POINTERS, "opaque-pointers", no_argument),
    OPTION(HELP, "help", no_argument),
};

static int suggest_help(const command_syntax *syntax) {
    fprintf(stderr, "See `satom %s --help`.\n", syntax->command);
    return EXIT_USAGE;
}

int usage_error(const command_syntax *syntax, const char *message) {
    fprintf(stderr, "satom: %s\n", message);
    return suggest_help(syntax);
}

int refusal(const satom_lower_error *error) {
    fprintf(stderr, "satom: %s\n", error->message);
    return EXIT_REFUSED;
}

static int read_word(const command_syntax *syntax, int vocabulary, const char *word, int *value) {
    satom_lower_error error;
    return satom_lower_parse(vocabulary, word, value, &error) ? usage_error(syntax, error.message)
                                                              : KEEP_GOING;
}

static int read_format(const command_syntax *syntax, const char *word, int *format) {
    if (!satom_lower_parse(SATOM_LOWER_FORMATS, word, format, NULL) &&
        syntax->formats >> *format & 1)
        return KEEP_GOING;
    fprintf(stderr, "satom: %s has no format '%s'; its formats are", syntax->command, word);
    for (int i = 0, count = 0; syntax->formats >> i; i++)
        if (syntax->formats >> i & 1)
            fprintf(stderr, "%s %s", count++ ? "," : "", satom_lower_word(SATOM_LOWER_FORMATS, i));
    fputc('\n', stderr);
    return suggest_help(syntax);
}

/* "low" or "low,high". */
static void read_registers(char *list, const char *registers[2]) {
    char *comma = strchr(list, ',');
    registers[0] = list;
    registers[1] = comma ? comma + 1 + strspn(comma + 1, " ") : NULL;
    if (comma)
        *comma = '\0';
}

static int read_option(const command_syntax *syntax, option_id id, char *value, arguments *result) {
    satom_lower_request *request = &result->request;
    satom_lower_options *options = &result->options;
    result->given |= 1U << id;
    switch (id) {
    case OPTION_ARCH:
        return read_word(syntax, SATOM_LOWER_ARCHITECTURES, value, &request->target.sm);
    case OPTION_PTX:
        return read_word(syntax, SATOM_LOWER_PTX_VERSIONS, value, &request->target.ptx);
    case OPTION_ORDER:
        return read_word(syntax, SATOM_LOWER_ORDERS, value, &request->order);
    case OPTION_FAILURE:
        return read_word(syntax, SATOM_LOWER_ORDERS, value, &request->failure_order);
    case OPTION_SCOPE:
        return read_word(syntax, SATOM_LOWER_SCOPES, value, &request->scope);
    case OPTION_SPACE:
        return read_word(syntax, SATOM_LOWER_SPACES, value, &request->space);
    case OPTION_EMIT:
        return read_format(syntax, value, &options->format);
    case OPTION_NO_RESULT:
        request->no_result = 1;
        break;
    case OPTION_NATIVE_ONLY:
        request->native_only = 1;
        break;
    case OPTION_OPAQUE_POINTERS:
        options->opaque_pointers = 1;
        break;
    case OPTION_NAME:
        options->name = value;
        break;
    case OPTION_ADDRESS:
        options->address = value;
        break;
    case OPTION_VALUE:
        read_registers(value, options->value);
        break;
    case OPTION_EXPECTED:
        read_registers(value, options->expected);
        break;
    case OPTION_RESULT:
        read_registers(value, options->result);
        break;
    default:
        fputs(syntax->help, stdout);
        return EXIT_DONE;
    }
    return KEEP_GOING;
}

static int read_positional(const command_syntax *syntax, const char *word, arguments *result) {
    if (result->word_count == syntax->max_words) {
        fprintf(stderr, "satom: unexpected argument '%s'\n", word);
        return suggest_help(syntax);
    }
    return result->word_count++ == 0
               ? read_word(syntax, SATOM_LOWER_OPS, word, &result->request.op)
               : read_word(syntax, SATOM_LOWER_TYPES, word, &result->request.type);
}

static int list_options(const struct option *options) {
    fputs("The options are", stderr);
    for (int i = 0; options[i].name; i++)
        fprintf(stderr, "%s --%s", i ? "," : "", options[i].name);
    fputs(".\n", stderr);
    return EXIT_USAGE;
}

int read_arguments(const command_syntax *syntax, int argc, char **argv, arguments *result) {
    *result = (arguments){
        .request = {.size = sizeof result->request,
                    .order = SATOM_SEQ_CST,
                    .scope = SATOM_DEVICE,
                    .space = SATOM_GENERIC},
        .options = {.size = sizeof result->options, .explain = 1},
    };
    struct option options[OPTION_COUNT + 1] = {0};
    for (int id = 0, count = 0; id < OPTION_COUNT; id++)
        if ((syntax->options | OPTION_BIT(HELP)) >> id & 1)
            options[count++] = all_options[id];

    static char program[] = "satom"; /* starts getopt's own messages */
    argv[0] = program;
    int status = KEEP_GOING;
    for (int code;
         status == KEEP_GOING && (code = getopt_long(argc, argv, "-h", options, NULL)) >= 0;)
        status = code == WORD_CODE ? read_positional(syntax, optarg, result)
                 : code == '?'     ? list_options(options)
                 : code == 'h'     ? read_option(syntax, OPTION_HELP, NULL, result)
                                   : read_option(syntax, code - FIRST_CODE, optarg, result);
    while (status == KEEP_GOING && optind < argc) /* after "--" */
        status = read_positional(syntax, argv[optind++], result);
    return status;
}

int check_target(satom_target target) {
    satom_lower_error error;
    satom_target known;
    if (satom_lower_check_target(target, &known, &error))
        return refusal(&error);
    if (known.sm != target.sm)
        fprintf(stderr, "satom: note: sm_%d is not known, and is treated as sm_%d\n", target.sm,
                known.sm);
    return KEEP_GOING;
}
