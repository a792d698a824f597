/* The header's atomics on a GPU, beside CUDA's own. */
#include "timing.h"

int main() {
    return time_atomics({"Atomics on a GPU",
                         {{"satom", "satom"},
                          {"intrinsic", "intrinsic"},
                          {"atomic_ref", "atomic_ref"},
                          {"newest_atomic_ref", "newest atomic_ref"}},
                         ""});
}
