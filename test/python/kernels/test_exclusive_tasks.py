"""No two tasks of a kernel write one element, so threads cannot change a result (V6, B3)."""

import numpy as np
import oracle
import pytest
from cases import pooling_head
from fused_cases import fused_case
from geometry import Pooling, output_shape
from gradient_cases import gradient_case
from operands import Presentation
from plans import STRATEGIES, with_random_plan
from programs import ExclusiveProgram
from random_cases import any_forward_case, make_case, pooling_case
from random_problems import narrow_pooling, random_data
from sweeps import Sweep


def any_case(rng):
    return rng.choice((any_forward_case, gradient_case, fused_case))(rng)


def narrow_case(rng):
    return rng.choice((pooling_case, gradient_case))(rng, problem=narrow_pooling)


def leftover_planes_case(rng):
    """A max gradient whose planes are no multiple of those that are transposed together."""
    pooling = Pooling("max", "channels_last", (5, 5), (1, 1))
    x = random_data(rng, (rng.choice((5, 9, 11, 13)), 8, 8, rng.choice((1, 5))), np.float32)
    dy = random_data(rng, output_shape(pooling, x.shape), np.float32)
    return make_case(
        rng,
        pooling,
        pooling_head(rng, pooling, np.float32, "_grad"),
        Presentation("memref", rng.choice((0, 0.5))),
        {"ins": {"dy": dy}, "input": {"x": x}},
        {"dx": (x.shape, np.float32)},
        lambda: [oracle.gradient(pooling, dy, x)],
    )


def in_tasks(name, generate, quick, always=(), **planning):
    planned = with_random_plan(generate, always=["task_bytes", *always], **planning)
    options = "threads=on task-bytes=1"
    return Sweep(
        f"exclusive-{name}", planned, quick, 120, options=options, program=ExclusiveProgram
    )


TILES = ["row_tile", "column_tile", "channel_tile"]
SWEEPS = [
    *(in_tasks(name, any_case, 4, TILES, strategies=[name]) for name in STRATEGIES),
    in_tasks("planes", narrow_case, 6, ["planes"]),
    in_tasks("leftover", leftover_planes_case, 4, ["planes"]),
]


def test_each_element_has_one_writer(sweeper, sweep, number):
    sweeper.check(sweep, number)


def test_the_check_finds_two_writers(rng, tmp_path):
    case = leftover_planes_case(rng)

    class Racing(type(case)):
        def function(self, name):
            signature = super().function(name).partition("{")[0]
            return f"""{signature} {{
              %zero = arith.constant 0 : index
              %value = arith.constant 1.0 : f32
              affine.parallel (%task) = (0) to (2) {{
                memref.store %value, %dx[%zero, %zero, %zero, %zero] : {self.outputs[0].type}
              }} {{pool.tasks}}
              return
            }}"""

    program = ExclusiveProgram(tmp_path, {0: Racing(**vars(case))}, "host", "threads=on")
    with pytest.raises(AssertionError, match="tasks 0 and 1 both write byte 0"):
        program.run(0)
