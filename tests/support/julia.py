"""Starts the pinned Julias with the package Satom, and compiles their functions to PTX."""

import ctypes
import fcntl
import hashlib
import os
import re
import tempfile
from pathlib import Path

import pytest

from support import toolchain

VERSIONS = ("1.10", "1.12")
PACKAGE = toolchain.ROOT / "bindings/julia"
STAND_INS = Path(__file__).with_name("julia_stand_ins")
EXAMPLES = toolchain.ROOT / "examples/julia"
DEPOT = f"{toolchain.BUILD}/julia-depot:"


def program(version):
    path = toolchain.TOOLS / f"julia-{version}/bin/julia"
    return (
        path if path.exists() else pytest.skip(f"Julia {version} is missing: run `make slow-tools`")
    )


def attempt(version, *arguments, **variables):
    usual = {
        "JULIA_LOAD_PATH": f"{PACKAGE}:{STAND_INS}:@stdlib",
        "JULIA_DEPOT_PATH": DEPOT,
        "SATOM_LIBRARY": toolchain.built("lib/libsatom.so"),
        "OPENBLAS_NUM_THREADS": 1,
    }
    variables = os.environ | {name: str(value) for name, value in (usual | variables).items()}
    options = "--startup-file=no", "--depwarn=error", "--threads=3"
    return toolchain.attempt(program(version), *options, *arguments, env=variables, timeout=900)


def run(version, *arguments, **variables):
    """Julia only prints an extension's or a finalizer's failure, so any complaint is one."""
    result = attempt(version, *arguments, **variables)
    complains = re.search("(?i)error|warning", result.stderr)
    assert result.returncode == 0 and not complains, result.stdout[-6000:] + result.stderr
    return result.stdout


def for_nvptx(ir):
    """A function's module as Julia writes it for the host, made into that of a kernel."""
    ir = re.sub(r"(?ms)^define [^\n]*@\"?jfptr_.*?^}\n", "", ir)
    ir = re.sub(r"(?m)^target (triple|datalayout) .*\n", "", ir)
    ir = re.sub(r'"(target-cpu|target-features|probe-stack|frame-pointer)"="[^"]*"', "nounwind", ir)
    ir = re.sub(r"(global \[\d+ x i8\]) zeroinitializer", r"\1 undef", ir)
    return 'target triple = "nvptx64-nvidia-cuda"\n' + ir


def link_kernels(folder):
    """Each NAME.ll in the folder becomes the kernel NAME of one module."""
    files = sorted(folder.glob("*.ll"))
    for file in files:
        kernel = f"define ptx_kernel void @{file.stem}("
        ir, count = re.subn(r"define (?:\w+ )*void @\"?julia_[^(]*\(", kernel, file.read_text())
        ir = for_nvptx(ir)
        calls = re.findall(r"call .*@\"?(?:j|ijl)_.*", ir)
        assert count == 1 and not calls, f"{file.stem} is no kernel, or calls into Julia: {calls}"
        file.write_text(ir)
    return toolchain.run(llvm("llvm-link"), "-S", *files)


def llvm(name):
    return toolchain.system_tool(f"{name}-22", "llvm-22")


def to_ptx(ir, sm):
    target = f"-mcpu=sm_{sm}", f"-mattr=+ptx{87 if sm > 90 else 84}"
    optimised = toolchain.run(llvm("opt"), "-O2", "-S", *target, input=ir)
    return toolchain.run(llvm("llc"), *target, input=optimised)


class Kernels:
    """What a script gives to `emit`, and what it prints. It runs after kernels.jl.

    The results are kept in the build, by a hash of the sources. So the tests for a GPU also run
    from a copy of the checkout and the build, on a machine that has neither Julia nor LLVM.
    """

    def __init__(self, version, script):
        self.version, self.script = version, script
        folders = PACKAGE, STAND_INS, EXAMPLES
        sources = sorted(file for folder in folders for file in folder.rglob("*.jl"))
        sources += [Path(__file__), toolchain.built("lib/libsatom-lower.so")]
        digest = hashlib.sha256(b"".join([script.encode(), *map(Path.read_bytes, sources)]))
        self.folder = toolchain.BUILD / "release/modules/julia" / version / digest.hexdigest()[:16]
        self.folder.mkdir(parents=True, exist_ok=True)

    def kept(self, name, make):
        file = self.folder / name
        with open(self.folder / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not file.exists():
                file.write_text(make())
        return file

    def compile(self):
        with tempfile.TemporaryDirectory() as folder:
            prelude = f"--load={STAND_INS}/kernels.jl"
            printed = run(self.version, prelude, "-e", self.script, KERNEL_FOLDER=folder)
            (self.folder / "printed").write_text(printed)
            return link_kernels(Path(folder))

    def ptx(self, sm):
        """The file of the module for a target."""
        return self.kept(
            f"sm_{sm}.ptx", lambda: to_ptx(self.kept("ir", self.compile).read_text(), sm)
        )

    def printed(self):
        self.kept("ir", self.compile)
        return (self.folder / "printed").read_text()


def launcher(driver, stream, ptx):
    """Loads a file of PTX, and gives a function that queues one of its kernels on 8-byte words."""
    module = driver.make("ModuleLoadData", ptx.read_bytes())

    def launch(name, blocks, threads, *arguments):
        words = [ctypes.c_uint64(argument) for argument in arguments]
        parameters = (ctypes.c_void_p * len(words))(*map(ctypes.addressof, words))
        kernel = driver.make("ModuleGetFunction", module, name.encode())
        shape = blocks, 1, 1, threads, 1, 1
        driver.call("LaunchKernel", kernel, *shape, 0, stream.native, parameters, None)

    return launch


def histogram_kernel(version):
    """The example's, as count_bytes(counts, bytes, length). It prints some bytes in hexadecimal,
    and then their counts by the example for the CPU's threads."""
    script = """
        for file in ("histogram.jl", "histogram_kernel.jl")
            include(joinpath(pkgdir(Satom), "../../examples/julia", file))
        end
        data = [(i * i % 1009 % 300) % UInt8 for i in 1:500_009]
        println(bytes2hex(data), " ", join(count_bytes(data), " "))
        emit("count_bytes", Global{Int}, Global{UInt8}, Int) do counts, bytes, length
            @inline count_bytes!(CuDeviceArray(counts, (256,)), CuDeviceArray(bytes, (length,)))
        end"""
    return Kernels(version, script)
