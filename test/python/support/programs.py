"""Runs cases outside the JIT: one module through pool-compile, one link, a process per case."""

import functools
from pathlib import Path

import numpy as np
from commands import pool_compile, run

DRIVER = Path(__file__).with_name("guarded_main.c")


@functools.cache
def cross_runtime(folder):
    """libpoolrt for AArch64, built in `folder`."""
    source = Path(__file__).resolve().parents[3] / "lib" / "Runtime"
    cross = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
    cross += ["-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc"]
    cross += ["-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++"]
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *cross)
    run("cmake", "--build", folder, "--target", "poolrt_static")
    return folder / "lib" / "libpoolrt.a"


def dispatcher(cases):
    """C source for the driver's `callFunction`. The generated header checks every call."""
    lines = ['#include "cases.h"', "int32_t callFunction(int Number, char **Buffers) {"]
    for number, case in cases.items():
        arguments = [
            f"(void *)(Buffers[{position}] - {operand.offset.value * operand.storage.itemsize})"
            for position, operand in enumerate(case.operands)
        ]
        arguments += [str(value) for operand in case.operands for value in operand.dynamic_values()]
        lines.append(f"  if (Number == {number}) return case{number}({', '.join(arguments)});")
    return "\n".join([*lines, "  return -1;", "}", ""])


class Program:
    """An executable holding `cases`, a mapping from numbers to cases. A subclass links it."""

    def __init__(self, folder, cases, target, options):
        self.folder, self.cases, self.path = folder, cases, folder / "cases"
        self.target, self.options = target, options
        self.compile("cases.h", "header")
        calls = folder / "calls.c"
        calls.write_text(dispatcher(cases))
        self.link([DRIVER, calls, "-o", self.path])

    def compile(self, name, emit):
        module = "".join(case.function(f"case{number}") for number, case in self.cases.items())
        return pool_compile(module, self.folder / name, self.target, emit, self.options)

    def run(self, number, *emulator):
        """Every operand's storage after the call."""
        case = self.cases[number]
        files = {self.folder / operand.name: operand.storage for operand in case.operands}
        for path, storage in files.items():
            path.write_bytes(storage.tobytes())
        run(*emulator, self.path, number, case.guard_side, *files)
        return [np.frombuffer(path.read_bytes(), storage.dtype) for path, storage in files.items()]


class AArch64Program(Program):
    def link(self, arguments):
        code = self.compile("cases.o", "obj")
        runtime = [cross_runtime(self.folder.parent / "runtime")] if "=on" in self.options else []
        run("aarch64-linux-gnu-gcc", "-static", *arguments, code, *runtime, "-lm")


class ExclusiveProgram(Program):
    """For the host. It fails if two tasks of one loop write the same byte of an operand."""

    def link(self, arguments):
        checker = DRIVER.with_name("exclusive_tasks.c")
        run("clang-22", "-O1", *arguments, checker, self.compile("cases.o", "obj"), "-lm")


class SanitizedProgram(Program):
    """For the host, with AddressSanitizer's checks in the generated code."""

    def link(self, arguments):
        code, marked = self.compile("cases.ll", "llvm"), self.folder / "marked.bc"
        mark = ["--passes=forceattrs", "--force-attribute=sanitize_address"]
        run("opt-22", *mark, code, "-o", marked)
        # Unoptimized code moves bf16 through a helper that older libgcc lacks.
        run("clang-22", "-fsanitize=address", "--rtlib=compiler-rt", *arguments, marked, "-lm")
