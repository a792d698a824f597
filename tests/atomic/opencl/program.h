/* Builds an OpenCL program as any user's host code would. A failure ends the process. */
#ifndef OPENCL_PROGRAM_H
#define OPENCL_PROGRAM_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

struct program {
    cl_context context;
    cl_command_queue queue;
    cl_program code;
};

/* Builds the file for the first platform whose name holds `platform`, and prints the compiler's
 * log on standard error. */
struct program build_program(const char *platform, const char *options, const char *path);

cl_kernel kernel_named(struct program program, const char *name);
cl_mem new_buffer(struct program program, size_t bytes);
void write_buffer(struct program program, cl_mem buffer, const void *from, size_t bytes);
void read_buffer(struct program program, cl_mem buffer, void *to, size_t bytes);
void launch(struct program program, cl_kernel kernel, size_t items, size_t group_items);

void check(cl_int status, const char *call);
#define CHECK(call) check(call, #call)

#endif
