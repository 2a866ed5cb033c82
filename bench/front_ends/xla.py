"""XLA on JAX's form of a layer. It allocates its output."""

from collections.abc import Iterator

import jax
import numpy as np

from bench.front_ends import from_jax
from bench.front_ends.program import Request
from bench.problem import Call, Problem


def prepare(problem: Problem) -> Iterator[Call]:
    request = Request(problem.layer, problem.layout, problem.given("x"))
    if from_jax.can_express(request):
        function, x = from_jax.lower(request).compile(), jax.device_put(request.x)
        yield Call(lambda: function(x).block_until_ready(), lambda: {"y": np.asarray(function(x))})
