/* A failed call or a wrong result costs a benchmark one figure, and the rest still run. */
#pragma once

#include <satom/runtime.h>

#include <cstdio>
#include <stdexcept>
#include <string>

inline int exit_status = 0;

inline void require(bool holds, const char *complaint) {
    if (!holds)
        throw std::runtime_error(complaint);
}

inline void check(satom_status status) {
    require(status == SATOM_OK, satom_error_message());
}

template <class Work>
void attempt(const std::string &name, Work work) {
    try {
        work();
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
        exit_status = 1;
    }
}
