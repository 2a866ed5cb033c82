"""Transposed planes whose size is a large power of two, which pass through a relay."""

import functools

from geometry import Pooling, shape_of
from gradient_cases import gradient_case
from plans import replan
from programs import SanitizedProgram
from random_cases import pooling_case
from rewritten import rewritten
from sweeps import NEON, Sweep


def colliding(rng, kind, _dtype):
    """At stride 1 the pooled planes collide too."""
    layout, channels = rng.choice((("channels_first", 1), ("channels_last", 3)))
    sizes, stride = rng.choice(((32, 32), (16, 64), (3, 1024))), rng.choice((1, 2, 5))
    pooling = Pooling(kind, layout, (2, 3), (stride, stride), padding="same_upper")
    return pooling, shape_of(layout, rng.choice((2, 5, 35)), channels, sizes, 1)


def transposed(generate, target="host"):
    def case(rng):
        changes = {"planes": rng.choice((8, 32, 32, 64))}
        options = f"target={target} strategy={rng.choice(('window', 'direct'))}"
        return rewritten(generate(rng), lambda text: replan(text, options, changes))

    return case


FORWARD = functools.partial(pooling_case, problem=colliding)
BACKWARD = functools.partial(gradient_case, problem=colliding)
SWEEPS = [
    Sweep("colliding", transposed(FORWARD), 8, 150, thread_counts=(1, 2)),
    Sweep("colliding-grad", transposed(BACKWARD), 6, 100),
    Sweep("colliding-asan", transposed(FORWARD), 3, 30, program=SanitizedProgram),
    Sweep("colliding-neon", transposed(FORWARD, "aarch64"), 3, 30, "aarch64", qemu_cpus=NEON),
]


def test_colliding_planes_agree_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)
