/* Learns a kernel's parameters from the OpenCL runtime. */
#include "compile.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TYPE_NAME = 1024, UNKNOWN_TYPE = -1 };

/* The runtime gives a parameter's type as the source spelt it. These are the spellings of OpenCL C
 * and of our headers, each with the type that a probe can name whatever was included, if any. */
#define BUILT_IN(name, type) {name, name, type}
#define STRUCT(name, type) {name, "struct " name, type}
#define TYPEDEF(name, type) {name, NULL, type}
static const struct spelling {
    const char *name;
    const char *in_probe;
    int type;
} spellings[] = {
    TYPEDEF("void", SATOM_UNTYPED),     BUILT_IN("bool", SATOM_BOOL),
    BUILT_IN("char", SATOM_I8),         BUILT_IN("signed char", SATOM_I8),
    BUILT_IN("uchar", SATOM_U8),        BUILT_IN("short", SATOM_I16),
    BUILT_IN("ushort", SATOM_U16),      BUILT_IN("int", SATOM_I32),
    BUILT_IN("uint", SATOM_U32),        BUILT_IN("long", SATOM_I64),
    BUILT_IN("ulong", SATOM_U64),       BUILT_IN("half", SATOM_F16),
    BUILT_IN("float", SATOM_F32),       BUILT_IN("double", SATOM_F64),
    BUILT_IN("float2", SATOM_F32X2),    BUILT_IN("float4", SATOM_F32X4),
    BUILT_IN("double2", SATOM_F64X2),   STRUCT("satom_f16", SATOM_F16),
    STRUCT("satom_bf16", SATOM_BF16),   STRUCT("satom_u128", SATOM_U128),
    STRUCT("satom_f16x2", SATOM_F16X2), STRUCT("satom_bf16x2", SATOM_BF16X2),
    STRUCT("satom_f32x2", SATOM_F32X2), STRUCT("satom_f32x4", SATOM_F32X4),
    STRUCT("satom_f64x2", SATOM_F64X2), TYPEDEF("int8_t", SATOM_I8),
    TYPEDEF("uint8_t", SATOM_U8),       TYPEDEF("int16_t", SATOM_I16),
    TYPEDEF("uint16_t", SATOM_U16),     TYPEDEF("int32_t", SATOM_I32),
    TYPEDEF("uint32_t", SATOM_U32),     TYPEDEF("int64_t", SATOM_I64),
    TYPEDEF("uint64_t", SATOM_U64),
};
enum { SPELLINGS = sizeof spellings / sizeof *spellings };

/* Any other spelling is left to the compiler. The only constants that the runtime reports are a
 * kernel's required block sizes, so a probe is a kernel whose sizes are the type and its bytes. */
static char *probe_for(unsigned index, const char *name, bool is_pointer) {
    char *probe = strdup("__attribute__((reqd_work_group_size(1");
    for (int i = 0; i < SPELLINGS; ++i)
        if (spellings[i].in_probe)
            APPEND(probe, " + __builtin_types_compatible_p(%s, %s) * %d", name,
                   spellings[i].in_probe, spellings[i].type);
    APPEND(probe, ", 1 + sizeof(%s), 1)))\n__kernel void satom_probe_%u(void) {}\n",
           is_pointer ? "char" : name, index);
    return probe;
}

static satom_status read_probe(const compilation *state, unsigned index, parameter *found) {
    char name[32];
    size_t sizes[3];
    int error;
    snprintf(name, sizeof name, "satom_probe_%u", index);
    void *probe = satom_opencl.clCreateKernel(state->program, name, &error);
    TRY(satom_opencl_check(error, "clCreateKernel"));
    const satom_status status =
        OPENCL_GET(clGetKernelWorkGroupInfo, &sizes, probe, satom_opencl.device,
                   SATOM_CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    satom_opencl.clReleaseKernel(probe);
    TRY(status);
    found->type = (int)sizes[0] - 1;
    found->bytes = found->is_pointer ? (uint32_t)SATOM_BYTES(found->type) : (uint32_t)sizes[1] - 1;
    return SATOM_OK;
}

static satom_status read_parameter(compilation *state, unsigned index, parameter *found) {
    char name[MAX_TYPE_NAME];
    unsigned space;
    uint64_t qualifiers;
    TRY(OPENCL_GET(clGetKernelArgInfo, &name, state->kernel, index, SATOM_CL_KERNEL_ARG_TYPE_NAME));
    TRY(OPENCL_GET(clGetKernelArgInfo, &space, state->kernel, index,
                   SATOM_CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    TRY(OPENCL_GET(clGetKernelArgInfo, &qualifiers, state->kernel, index,
                   SATOM_CL_KERNEL_ARG_TYPE_QUALIFIER));
    char *star = strrchr(name, '*');
    if (space == SATOM_CL_KERNEL_ARG_ADDRESS_LOCAL ||
        (!star && (space != SATOM_CL_KERNEL_ARG_ADDRESS_PRIVATE || strcmp(name, "sampler_t") == 0)))
        return FAIL(SATOM_COMPILE_ERROR,
                    "parameter %u of %.128s is neither a value nor a SATOM_GLOBAL_PTR: declare "
                    "shared memory inside the kernel, with SATOM_SHARED_ARRAY",
                    index + 1, state->request->name);
    if (star)
        *star = '\0';
    *found = (parameter){.is_pointer = star != NULL,
                         .is_const = star && (qualifiers & SATOM_CL_KERNEL_ARG_TYPE_CONST),
                         .type = UNKNOWN_TYPE};
    for (int i = 0; i < SPELLINGS; ++i)
        if (strcmp(name, spellings[i].name) == 0)
            found->type = spellings[i].type;
    if (found->type == UNKNOWN_TYPE) {
        state->source = satom_join(state->source, probe_for(index, name, star != NULL));
        state->has_probes = true;
    } else {
        found->bytes = (uint32_t)SATOM_BYTES(found->type);
    }
    return SATOM_OK;
}

satom_status satom_opencl_read_signature(compilation *state, binary *compiled) {
    unsigned count;
    TRY(OPENCL_GET(clGetKernelInfo, &count, state->kernel, SATOM_CL_KERNEL_NUM_ARGS));
    compiled->parameter_count = count;
    compiled->parameters = calloc(count + 1, sizeof(parameter));
    if (!compiled->parameters)
        return NO_MEMORY();
    for (unsigned i = 0; i < count; ++i)
        TRY(read_parameter(state, i, &compiled->parameters[i]));
    if (!state->has_probes)
        return SATOM_OK;

    char *log = NULL;
    const satom_status status = satom_opencl_build_program(state, &log);
    if (status != SATOM_OK && log)
        satom_set_message(
            "a parameter of %.128s has a type that cannot be named outside it: %.256s",
            state->request->name, log);
    free(log);
    TRY(status);
    for (unsigned i = 0; i < count; ++i)
        if (compiled->parameters[i].type == UNKNOWN_TYPE)
            TRY(read_probe(state, i, &compiled->parameters[i]));
    return SATOM_OK;
}
