/* The serial contract, as device code. */
#include <hip/hip_runtime.h>

#include "../contract/serial.h"

extern "C" __device__ __attribute__((used)) int check() {
    cells own;
    return check_serial(&own);
}
