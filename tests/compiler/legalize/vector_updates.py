"""vector_updates.py LIBLLVM OUT.bc TYPE CODE...: atomicrmw on an integer vector, which LLVM 22's
C API builds and its parser refuses. @update_CODE(cell, value) leaves the old value in *value."""

import ctypes
import sys
from ctypes import c_size_t, c_void_p

ACQ_REL = 6  # LLVMAtomicOrderingAcquireRelease


def main(library, output, type_, *codes):
    def call(name, *arguments):
        function = getattr(llvm, "LLVM" + name)
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    llvm = ctypes.CDLL(library)
    text = 'target triple = "nvptx64-nvidia-cuda"\n'
    for code in codes:
        text += f"""define ptx_kernel void @update_{code}(ptr %cell, ptr %at) {{
            %value = load {type_}, ptr %at
            store {type_} poison, ptr %at
            ret void
        }}\n"""
    context, module = call("ContextCreate"), c_void_p()
    buffer = call("CreateMemoryBufferWithMemoryRangeCopy", text.encode(), c_size_t(len(text)), b"")
    assert not llvm.LLVMParseIRInContext(context, buffer, ctypes.byref(module), None)
    builder = call("CreateBuilderInContext", context)
    for code in codes:
        function = call("GetNamedFunction", module, f"update_{code}".encode())
        value = call("GetFirstInstruction", call("GetEntryBasicBlock", function))
        store, cell = call("GetNextInstruction", value), call("GetParam", function, 0)
        call("PositionBuilderBefore", builder, store)
        old = call("BuildAtomicRMW", builder, int(code), cell, value, ACQ_REL, False)
        call("SetOperand", store, 0, old)
    assert not llvm.LLVMWriteBitcodeToFile(module, output.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
