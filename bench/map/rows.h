/* Both of the map's benchmarks print a row as its name and then column=rate, with tabs between. */
#pragma once

#include <cstdio>
#include <cstring>
#include <string>

inline const char *filter = "";

/* Starts the row's line if its name holds the filter. */
inline bool starts(const std::string &name) {
    const bool wanted = strcasestr(name.c_str(), filter) != nullptr;
    if (wanted)
        std::printf("%s", name.c_str());
    return wanted;
}

inline void end_row() {
    std::printf("\n");
    std::fflush(stdout);
}
