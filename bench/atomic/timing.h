/* Times the rows of rows.cuh, with the contenders that the program was linked with. */
#pragma once

#include <string>
#include <vector>

struct atomic_table {
    struct column {
        std::string contender, heading;
    };

    const char *title;
    std::vector<column> columns;
    std::string only_placement; /* or empty, for all */
};

/* Gives the program's exit status. */
int time_atomics(const atomic_table &table);
