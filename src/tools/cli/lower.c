#include "arguments.h"
#include "commands.h"

#include <stdio.h>

#define PICK_ACCESS(arithmetic, other) other
#define PICK_FENCE(arithmetic, other) other
#define PICK_ARITHMETIC(arithmetic, other) arithmetic
#define WORD_IF_ARITHMETIC(op, word, op_class, ...) PICK_##op_class(" " word, "")
#define WORD_UNLESS_ARITHMETIC(op, word, op_class, ...) PICK_##op_class("", " " word)

/* clang-format off */
static const command_syntax lower_syntax = {
    .command = "lower",
    .options = ~0U,
    .formats = FORMAT_BIT(PTX) | FORMAT_BIT(MODULE) | FORMAT_BIT(CUDA) | FORMAT_BIT(LLVM) |
               FORMAT_BIT(JSON),
    .max_words = 2,
    .help = "usage: satom lower OP [TYPE] --arch ARCH [OPTIONS]\n\n"
            "Prints the code for one atomic operation, and says how it is served.\n\n"
            "  OP    " SATOM_OPERATIONS(WORD_UNLESS_ARITHMETIC) "\n"
            "        " SATOM_OPERATIONS(WORD_IF_ARITHMETIC) "\n"
            "         `satom table` shows the types that each takes\n"
            "  TYPE   i8 u8 i16 u16 i32 u32 i64 u64 u128 f16 bf16 f32 f64\n"
            "         f16x2 bf16x2 f32x2 f32x4 f64x2; a fence has none\n\n"
            "  --arch ARCH        sm_90, sm_90a, compute_90, 90 or 9.0; from sm_50 on\n"
            "  --ptx VERSION      the PTX ISA version to keep to, such as 8.3 (default: any)\n"
            "  --order ORDER     " ORDER_HELP
            "  --failure ORDER    of a failed cas (default: the order, less its release)\n"
            "  --scope SCOPE     " SCOPE_HELP
            "  --space SPACE     " SPACE_HELP
            "  --no-result        arithmetic that gives no old value, and never acquires\n"
            "  --native-only      refuse rather than emulate\n"
            "  --emit FORMAT      ptx     statements to splice into a function (default)\n"
            "                     module  a PTX file with one kernel\n"
            "                     cuda    a __device__ function\n"
            "                     llvm    an LLVM IR function, for LLVM 14 to 22\n"
            "                     json    the request, the plan and the PTX\n"
            "  --name NAME        of the kernel or function\n"
            "  --opaque-pointers  write `ptr` in LLVM IR, and not `i8*`\n"
            "  --address REG, --value REG, --expected REG, --result REG\n"
            "                     the registers of spliced PTX; LOW,HIGH for 16 bytes\n\n"
            "examples:\n"
            "  satom lower add f32 --arch sm_90 --space global\n"
            "  satom lower cas u8 --arch sm_60 --order acq_rel --emit cuda\n"
            "  satom lower max f64 --arch 8.0 --order relaxed --no-result --emit llvm\n"
            "  satom lower exchange u64 --arch sm_70 --address %rd1 --value %rd2 --result %rd3\n"
            "  satom lower fence --arch sm_90 --order release --scope cluster\n",
};
/* clang-format on */

int command_lower(int argc, char **argv) {
    arguments given;
    int status = read_arguments(&lower_syntax, argc, argv, &given);
    if (status != KEEP_GOING)
        return status;
    if (given.word_count == 0)
        return usage_error(&lower_syntax, "name an operation, as in `satom lower add f32`");
    if (given.word_count != (given.request.op == SATOM_OP_FENCE ? 1 : 2))
        return usage_error(&lower_syntax, given.request.op == SATOM_OP_FENCE
                                              ? "a fence has no type"
                                              : "name a type after the operation, such as u32");
    if (!(given.given & OPTION_BIT(ARCH)))
        return usage_error(&lower_syntax, "name a target, as in --arch sm_90");
    status = check_target(given.request.target);
    if (status != KEEP_GOING)
        return status;

    char text[SATOM_LOWER_MAX_TEXT];
    satom_lower_error error;
    if (satom_lower_make_plan(&given.request, &(satom_lower_plan){.size = sizeof(satom_lower_plan)},
                              &error))
        return refusal(&error);
    /* The request is served, so only a name can be at fault. */
    if (satom_lower_render(&given.request, &given.options, text, sizeof text, NULL, &error))
        return usage_error(&lower_syntax, error.message);
    fputs(text, stdout);
    return EXIT_DONE;
}
