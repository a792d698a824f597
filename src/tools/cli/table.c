#include "arguments.h"
#include "commands.h"

#include <stdio.h>
#include <string.h>

/* clang-format off */
static const command_syntax table_syntax = {
    .command = "table",
    .options = OPTION_BIT(ARCH) | OPTION_BIT(PTX) | OPTION_BIT(ORDER) | OPTION_BIT(SCOPE) |
               OPTION_BIT(SPACE),
    .help = "usage: satom table --arch ARCH [OPTIONS]\n\n"
            "Shows which operations and types a target has natively, emulates or refuses.\n\n"
            "  --arch ARCH    sm_90, sm_90a, compute_90, 90 or 9.0; from sm_50 on\n"
            "  --ptx VERSION  the PTX ISA version to keep to, such as 8.3 (default: any)\n"
            "  --order ORDER " ORDER_HELP
            "  --scope SCOPE " SCOPE_HELP
            "  --space SPACE " SPACE_HELP
            "examples:\n"
            "  satom table --arch sm_60\n"
            "  satom table --arch sm_90 --ptx 7.8 --scope system --space global\n",
};
/* clang-format on */

#define TYPE_OF_ROW(constant, ...) constant,
static const int types[] = {SATOM_TYPES(TYPE_OF_ROW)};
enum { TYPE_COUNT = sizeof types / sizeof *types, OP_WIDTH = 9 };

static char mark_for(satom_lower_request request) {
    satom_lower_plan plan = {.size = sizeof plan};
    /* Asked first, as an emulation is chosen over an instruction that it outruns. */
    request.native_only = 1;
    satom_lower_status status = satom_lower_make_plan(&request, &plan, NULL);
    request.native_only = 0;
    if (status == SATOM_LOWER_REFUSED)
        status = satom_lower_make_plan(&request, &plan, NULL);
    if (status != SATOM_LOWER_OK)
        return status == SATOM_LOWER_REFUSED ? 'R' : '.';
    return "NSE"[plan.kind];
}

static void print_heading(const satom_lower_request *request) {
    printf("sm_%d, ", request->target.sm);
    if (request->target.ptx)
        printf("PTX ISA %d.%d, ", request->target.ptx / 10, request->target.ptx % 10);
    printf("%s, %s scope, %s space\n\n%*s", satom_lower_word(SATOM_LOWER_ORDERS, request->order),
           satom_lower_word(SATOM_LOWER_SCOPES, request->scope),
           satom_lower_word(SATOM_LOWER_SPACES, request->space), OP_WIDTH, "");
    for (int i = 0; i < TYPE_COUNT; i++)
        printf(" %s", satom_lower_word(SATOM_LOWER_TYPES, types[i]));
    putchar('\n');
}

static void print_row(satom_lower_request request) {
    printf("%-*s", OP_WIDTH, satom_lower_word(SATOM_LOWER_OPS, request.op));
    for (int i = 0; i < TYPE_COUNT; i++) {
        request.type = request.op == SATOM_OP_FENCE ? 0 : types[i];
        printf(" %*c", (int)strlen(satom_lower_word(SATOM_LOWER_TYPES, types[i])),
               mark_for(request));
    }
    putchar('\n');
}

int command_table(int argc, char **argv) {
    arguments given;
    int status = read_arguments(&table_syntax, argc, argv, &given);
    if (status != KEEP_GOING)
        return status;
    if (!(given.given & OPTION_BIT(ARCH)))
        return usage_error(&table_syntax, "name a target, as in --arch sm_90");
    status = check_target(given.request.target);
    if (status != KEEP_GOING)
        return status;

    print_heading(&given.request);
    for (given.request.op = 0; satom_lower_word(SATOM_LOWER_OPS, given.request.op);
         given.request.op++)
        print_row(given.request);
    puts("\nN native   S strengthened   E emulated   R refused   . no such operation\n"
         "`satom lower OP TYPE` gives the reason and the code.");
    return EXIT_DONE;
}
