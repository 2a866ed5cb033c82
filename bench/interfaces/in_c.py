"""The C wrapper of pool-compile's object, beside oneDNN. C callers bring their own buffers."""

import ctypes
import functools
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import compiled, native
from bench.interfaces.cases import Case, describe, draw_layer
from bench.peers import onednn
from bench.problem import Problem
from bench.reference import Array


def _bind(problem: Problem) -> Callable[[], object]:
    with tempfile.TemporaryDirectory() as folder:
        code, library = (str(Path(folder, name)) for name in ("layer.o", "layer.so"))
        tool = str(native.BUILD / "bin" / "pool-compile")
        native.run(tool, "-o", code, stdin=compiled.module_text(problem))
        native.run("clang-22", "-shared", code, "-lm", "-o", library, stdin="")
        function = ctypes.CDLL(library).layer
    inputs, outputs = problem.buffers()
    pointers = (ctypes.c_void_p(each.ctypes.data) for each in inputs + outputs)
    return functools.partial(function, *pointers)


def prepare(rng: random.Random, is_ours: bool) -> Case:
    stock = None
    while not stock:
        layout = rng.choice(("channels_last", "channels_first"))
        problem = Problem(draw_layer(rng), layout, rng.choice(("forward", "backward")))
        stock = next(onednn.prepare(problem), None)
    call = _bind(problem) if is_ours else stock.run

    def run() -> Array:
        call()
        return problem.destination(result)

    result = problem.operands[1][0]
    return Case(f"{describe(problem.layer)} {layout} {problem.task}", run)
