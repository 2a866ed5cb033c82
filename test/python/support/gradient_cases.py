"""Random gradient problems."""

import oracle
from cases import pooling_head
from geometry import output_shape
from operands import Presentation
from random_cases import make_case
from random_problems import (
    FLOATS,
    KINDS,
    random_data,
    random_input,
    random_pooling,
    spoil_indices,
    with_indices,
)


def gradient_case(
    rng, dtypes=FLOATS, present=Presentation.random, problem=random_pooling, kinds=KINDS
):
    kind, dtype = rng.choice(kinds), rng.choice(dtypes)
    pooling, shape = problem(rng, kind, dtype)
    # An lp slope at an infinite tap is inf/inf, which the rules leave open.
    x = random_input(rng, pooling, shape, dtype, finite=kind == "lp")
    dy = random_data(rng, output_shape(pooling, shape), dtype, finite=kind == "lp")
    inputs, codes = {"ins": {"dy": dy}}, None
    if kind in ("max", "min") and rng.random() < 0.5:
        pooling, index_type = with_indices(rng, pooling)
        codes = oracle.indices(pooling, x).astype(index_type)
        if rng.random() < 0.4:
            codes = spoil_indices(rng, pooling, codes, shape)
        inputs["indices"] = {"i": codes}
    elif kind != "avg" or pooling.skips_nans:
        inputs["input"] = {"x": x}
    return make_case(
        rng,
        pooling,
        pooling_head(rng, pooling, dtype, "_grad"),
        present(rng),
        inputs,
        {"dx": (shape, dtype)},
        lambda: [oracle.gradient(pooling, dy, x, codes)],
    )
