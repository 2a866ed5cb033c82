"""libpoolrt, cross-built from today's sources."""

import functools

from bench import native
from bench.arm import tools
from bench.arm.cycles import Estimate
from bench.arm.libraries import Library, outcomes
from bench.problem import Problem


@functools.cache
def _library() -> Library:
    folder = tools.FOLDER / "poolrt"
    settings = {
        "SYSTEM_NAME": "Linux",
        "SYSTEM_PROCESSOR": "aarch64",
        "C_COMPILER": "clang-22",
        "CXX_COMPILER": "clang++-22",
        "C_COMPILER_TARGET": "aarch64-linux-gnu",
        "CXX_COMPILER_TARGET": "aarch64-linux-gnu",
    }
    if not (folder / "build.ninja").exists():
        source = native.BUILD.parent / "lib" / "Runtime"
        options = (f"-DCMAKE_{name}={value}" for name, value in settings.items())
        native.run("cmake", "-GNinja", f"-S{source}", f"-B{folder}", *options, stdin="")
    native.run("cmake", "--build", str(folder), "--target", "poolrt_shared", stdin="")
    return Library("poolrt", (folder / "lib" / "libpoolrt.so", tools.SOURCES.parent / "runtime.py"))


def estimate(problem: Problem) -> Estimate:
    (outcome,) = outcomes(_library(), problem)
    if isinstance(outcome, str):
        raise RuntimeError(f"libpoolrt fails on {problem.layer.name}, {problem.layout}: {outcome}")
    return outcome
