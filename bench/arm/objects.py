"""poolir's objects: compile one, run it under qemu, check its values and estimate its cycles."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench import compiled, native
from bench.arm import cycles, tools
from bench.arm.cache import remembered
from bench.arm.cycles import Estimate
from bench.chains import linalg
from bench.chains.problem import ChainProblem
from bench.problem import Call, Problem

_CROSS_ROOT = Path("/usr/aarch64-linux-gnu")
_DRIVER = tools.SOURCES / "driver.c"


class Build(NamedTuple):
    flags: tuple[str, ...]
    """Of pool-compile."""
    cpu: str = tools.NEON_CPU
    cores: tuple[str, ...] = tuple(cycles.CORES)


NEON = Build(("--target=aarch64",))
FP16 = Build(("--target=aarch64-fp16",))
ON_SVE = Build(("--target=aarch64,aarch64-sve",), tools.SVE_CPU, cycles.SVE_CORES)
"""The object's own dispatch decides what an SVE core runs."""


def _dynamic_sizes(problem: Problem) -> list[int]:
    reads, writes = problem.operands
    axes = (0, *problem.spatial_axes) if problem.dynamic else ()
    return [problem.placeholder(name).shape[axis] for name in reads + writes for axis in axes]


def _call(problem: Problem, command: list[str], folder: Path) -> Call:
    """The driver gets the problem's buffers as files."""

    def run() -> None:
        inputs, outputs = problem.buffers()
        files = [folder / f"buffer{number}" for number in range(len(inputs + outputs))]
        for array, file in zip(inputs + outputs, files, strict=True):
            file.write_bytes(array.view(np.uint8).data)
        native.run(*command, *map(str, [*files, *_dynamic_sizes(problem)]), stdin="")
        for array, file in zip(outputs, files[len(inputs) :], strict=True):
            array[...] = np.fromfile(file, array.dtype).reshape(array.shape)

    return Call(run)


def of_object(object_: Path, problem: Problem, build: Build) -> Estimate:
    """The object's function `layer` must solve the problem."""
    driver = tools.built("aarch64-linux-gnu-gcc", _DRIVER, "-no-pie", "-Wl,--no-as-needed", "-lm")
    with tempfile.TemporaryDirectory() as scratch:
        library, trace = Path(scratch, "layer.so"), Path(scratch, "trace")
        native.run("ld.lld-22", "-shared", str(object_), "-o", str(library), stdin="")
        command = [*tools.qemu(_CROSS_ROOT, build.cpu, trace), str(driver), str(library)]
        if fault := problem.find_fault(_call(problem, command, Path(scratch))):
            raise RuntimeError(
                f"poolir is wrong on {problem.layer.name}, {problem.layout}: {fault}"
            )
        return cycles.estimate(trace, build.cores)


def of_module(text: str, problem: Problem, build: Build) -> Estimate:
    """The same compiler does not compile a module twice, and the same object does not run twice."""
    compiler = tools.poolir_tool("pool-compile")
    flags = (*build.flags, f"--options={problem.options}")
    run = (problem.layer, problem.layout, problem.dtype, problem.operands, build.cpu, build.cores)

    def compile_and_run() -> object:
        with tempfile.TemporaryDirectory() as scratch:
            object_ = Path(scratch, "layer.o")
            native.run(str(compiler), "-", *flags, "-o", str(object_), stdin=text)
            return remembered(lambda: of_object(object_, problem, build), object_, _DRIVER, *run)

    stamp = (str(compiler), compiler.stat().st_mtime_ns)
    return Estimate(*remembered(compile_and_run, stamp, text, flags, _DRIVER, *run))


def estimate(problem: Problem, build: Build = NEON) -> Estimate:
    writer = linalg if isinstance(problem, ChainProblem) else compiled
    return of_module(writer.module_text(problem), problem, build)
