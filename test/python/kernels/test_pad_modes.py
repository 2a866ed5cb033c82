"""Random problems with a `pad_mode` against the oracle, whose padding is NumPy's (G10)."""

import dataclasses

import numpy as np
import pytest
from families import sweeps_of
from fused_cases import fused_case
from geometry import LAYOUTS, Pooling, shape_of, spatial_axes
from gradient_cases import gradient_case
from operands import Presentation
from plans import GRADIENT_STRATEGIES, STRATEGIES, plans_reached, with_random_plan
from programs import SanitizedProgram
from random_cases import forward_case, pooling_case
from random_problems import bordered, narrow_pooling, random_pooling, value_attributes, wide_pooling
from sweeps import Sweep
from tiles import tiled


def filter_pooling(rng, kind, dtype):
    """Centred windows of stride 1, which span what their padding repeats."""
    kernel = (rng.choice((1, 2, 3, 5, 9)), rng.choice((2, 3, 4, 7, 19, 40)))
    padding = rng.choice(("same_lower", tuple((taps // 2, (taps - 1) // 2) for taps in kernel)))
    layout, sizes = rng.choice(LAYOUTS), (rng.randint(1, 9), rng.choice((2, 9, 20, 21, 45, 70)))
    attributes = value_attributes(rng, kind, dtype)
    pooling = Pooling(kind, layout, kernel, (1, 1), padding=padding, **attributes)
    return pooling, shape_of(layout, 1, rng.choice((1, 3, 4, 17)), sizes, 4)


def tall_pooling(rng, kind, dtype):
    """A first axis of many windows, which a gradient folds in bands."""
    pooling, shape = random_pooling(rng, kind, dtype, adaptive=False)
    first = spatial_axes(pooling.layout, pooling.rank)[0]
    return pooling, (*shape[:first], shape[first] + rng.randint(10, 70), *shape[first + 1 :])


def problem(rng, kind, dtype):
    problems = (random_pooling, random_pooling, filter_pooling, wide_pooling, narrow_pooling)
    return bordered(rng.choice(problems))(rng, kind, dtype)


def forward(rng):
    return pooling_case(rng, problem)


def backward(rng):
    return gradient_case(rng, problem=problem)


def in_bands(rng):
    return gradient_case(rng, problem=bordered(tall_pooling))


def in_tiles(rng):
    """Only constant padding lets a spatial axis be cut."""
    case = rng.choice((pooling_case, gradient_case))(rng, problem=bordered(filter_pooling))
    pooling = case.pooling
    cuts = pooling.pad_mode == "constant" and not isinstance(pooling.padding, str)
    whole = () if cuts else spatial_axes(pooling.layout, pooling.rank)
    dims = range(len(case.outputs[0].sizes))
    return tiled(case, [0 if dim in whole else rng.choice((2, 3, 4)) for dim in dims])


FORWARD = sweeps_of("pad", forward, 8, [each for each in STRATEGIES if each != "scatter"])
SWEEPS = [
    *FORWARD,
    *sweeps_of("pad-grad", backward, 4, GRADIENT_STRATEGIES),
    *(
        Sweep(f"pad-bands-{each}", in_bands, 5, 125, options=f"strategy={each} task-bytes=1")
        for each in GRADIENT_STRATEGIES
    ),
    Sweep(
        "pad-bands-asan",
        with_random_plan(in_bands),
        5,
        125,
        options="task-bytes=1",
        program=SanitizedProgram,
    ),
    Sweep("pad-fused", lambda rng: fused_case(rng, problem), 12, 300),
    Sweep("pad-runtime", backward, 8, 100, options="runtime-gradients=on"),
    Sweep("pad-tiles", in_tiles, 10, 200),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


def test_every_strategy_takes_a_pad_mode(pytestconfig):
    for sweep in FORWARD:
        if sweep.options.startswith("strategy="):
            reached = plans_reached(pytestconfig, dataclasses.replace(sweep, quick=24), "pad_mode")
            assert sweep.options.removeprefix("strategy=") in {each for each, _ in reached}


def test_tiling_refuses_to_cut_an_axis_whose_padding_repeats_it(rng):
    pooling = Pooling("avg", kernel=(3, 3), strides=(1, 1), padding=((1, 1),) * 2, pad_mode="wrap")
    case = forward_case(rng, pooling, np.ones((1, 1, 8, 8), np.float32), Presentation())
    with pytest.raises(AssertionError, match="failed to generate tiling loops"):
        tiled(case, [0, 0, 4, 0]).function("f")
