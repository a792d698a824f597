/* The subcommands of `satom`. Each gets its own name as argv[0], and gives the exit status. */
#ifndef SATOM_CLI_COMMANDS_H
#define SATOM_CLI_COMMANDS_H

enum { EXIT_DONE = 0, EXIT_REFUSED = 1, EXIT_USAGE = 2 };

int command_lower(int argc, char **argv);
int command_table(int argc, char **argv);
int command_library(int argc, char **argv);
int command_devices(int argc, char **argv);
int command_selftest(int argc, char **argv);

#endif
