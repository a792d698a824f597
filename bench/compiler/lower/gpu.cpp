/* The functions that `satom lower` writes, beside the header, where threads rarely meet. */
#include "../../atomic/timing.h"

int main() {
    return time_atomics(
        {"Lowered code on a GPU", {{"lowered", "satom lower"}, {"satom", "header"}}, "global-4M"});
}
