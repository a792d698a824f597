"""Starts SBCL with the system `satom` and the release build's library."""

import fcntl
import os
import re

import pytest

from support import toolchain

SYSTEM = toolchain.ROOT / "bindings/lisp"
LOAD = '(let ((*standard-output* *error-output*)) (asdf:load-system "satom"))'


class Lisp:
    def __init__(self, kernel_cache):
        self.sbcl = toolchain.system_tool("sbcl", "sbcl")
        self.variables = os.environ | {
            "CL_SOURCE_REGISTRY": f"{SYSTEM}:",
            "SATOM_LIBRARY": str(toolchain.built("lib/libsatom.so")),
            "SATOM_CACHE_DIR": str(kernel_cache),
            "POCL_CACHE_DIR": str(kernel_cache / "pocl"),
            # ASDF keeps its compiled files here, and CFFI's take a quarter of a minute.
            "XDG_CACHE_HOME": str(toolchain.BUILD / "lisp-cache"),
        }

    def start(self, *arguments, **variables):
        variables = {name: str(value) for name, value in (self.variables | variables).items()}
        return toolchain.attempt(self.sbcl, *arguments, env=variables, timeout=900)

    def attempt(self, *forms, **variables):
        options = ["--noinform", "--no-userinit", "--non-interactive"]
        evals = [word for form in ("(require :asdf)", *forms) for word in ("--eval", form)]
        return self.start(*options, *evals, **variables)

    def run(self, *forms, **variables):
        return output(self.attempt(LOAD, *forms, **variables))


def string(path):
    escaped = re.sub(r'["\\]', r"\\\g<0>", str(path))
    return f'(uiop:parse-native-namestring "{escaped}")'


def output(result):
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[:4000]
    return result.stdout


def loaded(kernel_cache):
    lisp = Lisp(kernel_cache)
    if lisp.attempt('(asdf:find-system "cffi")').returncode != 0:
        pytest.skip("CFFI is missing: install the package cl-cffi")
    # One worker compiles the system, and the others wait.
    with open(toolchain.BUILD / "lisp-cache.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lisp.run()
    return lisp
