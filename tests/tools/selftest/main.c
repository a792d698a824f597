/* `satom selftest` alone, to be linked with code that has faults.h in it. */
#include "tools/cli/commands.h"

int main(int argc, char **argv) {
    return command_selftest(argc, argv);
}
