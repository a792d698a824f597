/* opencl-run PLATFORM OPTIONS FILE [KERNEL ITEMS GROUP_ITEMS]...: builds the file, and launches
 * each kernel in turn. A kernel takes an int for its result, which is printed, and scratch memory
 * that starts as zeros. */
#include "program.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    static char zeros[1 << 22];
    if (argc < 4)
        return 2;
    const struct program program = build_program(argv[1], argv[2], argv[3]);
    cl_mem result = new_buffer(program, sizeof(int)), scratch = new_buffer(program, sizeof zeros);
    write_buffer(program, scratch, zeros, sizeof zeros);
    for (int i = 4; i + 2 < argc; i += 3) {
        int value;
        cl_kernel kernel = kernel_named(program, argv[i]);
        write_buffer(program, result, zeros, sizeof value);
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &result));
        CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &scratch));
        launch(program, kernel, strtoul(argv[i + 1], NULL, 10), strtoul(argv[i + 2], NULL, 10));
        read_buffer(program, result, &value, sizeof value);
        CHECK(clReleaseKernel(kernel));
        printf("%s %d\n", argv[i], value);
    }
    CHECK(clFinish(program.queue));
    return 0;
}
