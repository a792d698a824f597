"""Compiles CUDA source to PTX with NVRTC: nvrtc.py LIBRARY SOURCE OUTPUT [OPTION...]"""

import ctypes
import sys
from pathlib import Path


class CompileError(Exception):
    pass


def compile_to_ptx(nvrtc: ctypes.CDLL, source: str, options: list[str]) -> str:
    """A warning about the source counts as an error."""
    program = ctypes.c_void_p()

    def output(what: str) -> str:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    try:
        words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
        failed = nvrtc.nvrtcCompileProgram(program, len(options), words)
        if failed or "): warning" in output("ProgramLog"):
            raise CompileError(output("ProgramLog"))
        return output("PTX")
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


if __name__ == "__main__":
    library, source_file, output_file, *given = sys.argv[1:]
    try:
        ptx = compile_to_ptx(ctypes.CDLL(library), Path(source_file).read_text(), given)
    except CompileError as error:
        sys.exit(str(error))
    Path(output_file).write_text(ptx)
