#include "target.h"

#include <stdlib.h>
#include <string.h>

static int newer(int a, int b) {
    return a > b ? a : b;
}

int ptx_of_features(const char *features) {
    static const char mark[] = "+ptx";
    int newest = 0;
    while ((features = strstr(features, mark))) {
        features += sizeof mark - 1;
        newest = newer(newest, (int)strtol(features, NULL, 10));
    }
    return newest;
}

const char *string_attribute(LLVMValueRef function, const char *key) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                               key, (unsigned)strlen(key));
    unsigned length = 0;
    /* LLVM stores a terminator after the value. */
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    return length ? value : "";
}

satom_lower_status read_target_attributes(LLVMModuleRef module, satom_target *target,
                                          satom_lower_error *error) {
    int ptx = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        const char *cpu = string_attribute(function, "target-cpu");
        int sm = 0;
        if (*cpu && satom_lower_parse(SATOM_LOWER_ARCHITECTURES, cpu, &sm, error))
            return SATOM_LOWER_INVALID;
        target->sm = newer(target->sm, sm);
        ptx = newer(ptx, ptx_of_features(string_attribute(function, "target-features")));
    }
    /* Without a CUDA installation, clang names a version that most targets are too new for. */
    if (!target->ptx && ptx >= satom_lowest_ptx(target->sm))
        target->ptx = ptx;
    return SATOM_LOWER_OK;
}
