"""poolir on the IR that a front end emits for a layer."""

import functools
import importlib
from collections.abc import Iterator

from bench.compiled import use_threads
from bench.front_ends.program import Request, emit
from bench.problem import Call, Problem


def prepare(problem: Problem, route: str) -> Iterator[Call]:
    x, y = problem.given("x"), problem.destination("y")
    if program := emit(route, Request(problem.layer, problem.layout, x)):
        module = importlib.import_module("poolir").compile(program.text, options=problem.options)
        yield Call(functools.partial(module["main"], x, out=y), activate=use_threads(problem))
