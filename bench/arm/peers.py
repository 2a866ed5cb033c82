"""The peers' estimates, without what a call costs around their kernels."""

import dataclasses
from collections.abc import Iterator

from bench.arm import tools
from bench.arm.cycles import Estimate
from bench.arm.libraries import Library, outcomes
from bench.arm.shrink import shrink
from bench.problem import Problem
from bench.report import warn

_NATIVE = tools.SOURCES.parent / "peers"
PEERS = {
    "xnnpack": Library("xnnpack", ()),
    "acl": Library("acl", (tools.SOURCES / "guest" / "acl.cpp",)),
    "ncnn": Library("ncnn", (_NATIVE / "ncnn.py",)),
    "onnxruntime": Library("onnxruntime", (_NATIVE / "onnxruntime.py",)),
    "pytorch": Library("pytorch", (_NATIVE / "pytorch.py",)),
}


def _ways(name: str, problem: Problem) -> Iterator[Estimate]:
    part, parts = shrink(problem)
    for way in outcomes(PEERS[name], part):
        if isinstance(way, str):
            case = f"{problem.layer.name}, {problem.layout}, {problem.dtype}"
            warn(f"{name} is left out on {case}: {way}")
            continue
        calls = (e for e in outcomes(PEERS[name], part.miniature()) if isinstance(e, Estimate))
        call = next(calls, Estimate(0, dict.fromkeys(way.cycles, 0), ""))
        cycles = {core: (way.cycles[core] - call.cycles[core]) * parts for core in way.cycles}
        yield Estimate((way.instructions - call.instructions) * parts, cycles, way.loop)


def estimates(problem: Problem, names: list[str]) -> list[tuple[str, Estimate]]:
    """Each way that one of these peers has of solving the problem."""
    # With one channel the plain layouts are the same memory, so either kernel will do.
    is_either = problem.layer.channels == 1 and problem.layout != "blocked"
    layouts = ("channels_last", "channels_first") if is_either else (problem.layout,)
    posed = [dataclasses.replace(problem, layout=each, encoding="plane") for each in layouts]
    return [(name, way) for name in names for each in posed for way in _ways(name, each)]
