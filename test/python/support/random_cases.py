"""Seeded random cases for each family of ops."""

import dataclasses

import ml_dtypes
import numpy as np
import oracle
from cases import WINDOW_ATTRIBUTES, Case, op_head, pooling_head
from geometry import LAYOUTS, Pooling, output_shape, shape_of, spatial_axes
from operands import Presentation
from oracle import is_integer
from random_problems import (
    EXTREMES,
    FLOATS,
    INTEGERS,
    KINDS,
    SIGNED,
    UNSIGNED,
    maybe,
    narrow_pooling,
    numpy_generator,
    random_codes,
    random_data,
    random_input,
    random_pooling,
    spoil_indices,
    wide_pooling,
    with_indices,
)


def make_case(rng, pooling, head, presentation, inputs, outputs, expected, sized_by_window=False):
    """`inputs` maps keywords to named arrays; `outputs` maps names to a shape and a type."""
    groups = {
        keyword: [presentation.holding(rng, name, data) for name, data in arrays.items()]
        for keyword, arrays in inputs.items()
    }
    derivable = sized_by_window or presentation.container == "memref"
    static = () if derivable else spatial_axes(pooling.layout, pooling.rank)
    groups["outs"] = [
        presentation.blank(rng, name, shape, dtype, static)
        for name, (shape, dtype) in outputs.items()
    ]
    return Case(pooling, head, groups, expected, rng.choice(("before", "after")))


def forward_case(rng, pooling, x, presentation, index_type=None, result_type=None):
    shape = output_shape(pooling, x.shape)
    outputs = {"y": (shape, result_type or x.dtype)} | (
        {"i": (shape, index_type)} if index_type else {}
    )

    def expected():
        bounds = [oracle.pool(pooling, x, result_type=result_type)]
        if index_type:
            bounds.append(oracle.Bounds.exactly(oracle.indices(pooling, x).astype(index_type)))
        return bounds

    head, inputs = pooling_head(rng, pooling, x.dtype), {"ins": {"x": x}}
    sliding = not pooling.output_size
    return make_case(rng, pooling, head, presentation, inputs, outputs, expected, sliding)


def static_f32_case(rng):
    """The commonest use: a sliding f32 max or average on static tensors."""
    pooling, shape = random_pooling(rng, rng.choice(("max", "avg")), np.float32, adaptive=False)
    return forward_case(rng, pooling, random_data(rng, shape, np.float32), Presentation())


def byte_average_case(rng):
    """A quantized network's padded average, whose divisor changes at the borders."""
    kernel, stride = rng.choice((2, 3)), rng.choice((1, 2))
    layout, dtype = rng.choice(("channels_last", "blocked")), rng.choice((np.int8, np.uint8))
    pooling = Pooling("avg", layout, (kernel,) * 2, (stride,) * 2, padding=((1, 1),) * 2)
    shape = shape_of(layout, 1, rng.choice((8, 24, 33)), (rng.randint(3, 9), rng.randint(3, 9)), 16)
    return forward_case(rng, pooling, random_data(rng, shape, dtype), Presentation.random(rng))


def pooling_case(rng, problem=random_pooling, dtypes=FLOATS * 2 + INTEGERS, kinds=KINDS):
    kind, dtype = rng.choice(kinds), rng.choice(dtypes)
    pooling, shape = problem(rng, kind, dtype)
    index_type = None
    if kind in ("max", "min") and rng.random() < 0.4:
        pooling, index_type = with_indices(rng, pooling)
    x = random_input(rng, pooling, shape, dtype)
    return forward_case(rng, pooling, x, Presentation.random(rng), index_type)


def half_case(rng):
    return pooling_case(rng, dtypes=(np.float16, ml_dtypes.bfloat16))


def extreme_case(rng, problem):
    return pooling_case(rng, problem, EXTREMES, ("max", "min"))


def wider_sum_case(rng, problem):
    types = rng.choice((SIGNED, UNSIGNED))
    dtype, wider = (types[number] for number in sorted(rng.sample(range(len(types)), 2)))
    pooling, shape = problem(rng, "avg", dtype)
    pooling = dataclasses.replace(
        pooling,
        divisor=1,
        scale=None,
        output_zero_point=None,
        empty_value=maybe(rng, random_codes(rng, wider)),
    )
    x = random_data(rng, shape, dtype)
    return forward_case(rng, pooling, x, Presentation.random(rng), result_type=wider)


def requantized_case(rng):
    """Scales of few digits make ties, and those of many fill the 64 bits of a product."""
    dtype = rng.choice((np.int8, np.uint8, np.int16, np.uint16))
    pooling, shape = rng.choice((random_pooling, narrow_pooling, wide_pooling))(rng, "avg", dtype)
    digits = rng.choice((1, 2, 3, 16, 31))
    scale = rng.randrange(2 ** (digits - 1), 2**digits), digits + rng.choice((-1, 0, 1, 3, 9, 25))
    rounding = rng.choice(("half_away", "half_even", "toward_zero", "double_round"))
    pooling = dataclasses.replace(pooling, scale=scale, int_rounding=rounding)
    return forward_case(rng, pooling, random_data(rng, shape, dtype), Presentation.random(rng))


def exact_average_case(rng):
    """An average of whole multiples of one power of two, from subnormal to nearly overflowing."""
    dtype = rng.choice(FLOATS)
    pooling, shape = rng.choice((random_pooling, wide_pooling, narrow_pooling))(rng, "avg", dtype)
    if rng.random() < 0.3:
        divisor = rng.choice((6, 10, 82, 4100, 2**16 + 2, 2**24 + 1, 3 << 26))
        pooling = dataclasses.replace(pooling, divisor=divisor)
    info = ml_dtypes.finfo(dtype)
    exponent = rng.choice((0, 0, info.minexp - info.nmant, info.minexp - 3, info.maxexp - 26))
    counts = numpy_generator(rng).integers(rng.choice((0, 1, -9)), rng.choice((2, 256)), shape)
    x = np.ldexp(counts.astype(np.float64), exponent).astype(dtype)
    return forward_case(rng, pooling, x, Presentation.random(rng))


def large_sum_case(rng):
    """An average whose sum or divisor has more digits than an f32."""
    dtype = rng.choice((np.float32, np.float16, np.int16, np.int32, np.uint32))
    sizes = rng.choice(((31, 31), (67, 67), (3, 2000)))
    divisor = rng.choice((None, None, 2**24 + 1, -(2**27) - 5, 4099))
    pooling = Pooling("avg", "channels_last", output_size=(1, 1), divisor=divisor)
    source, shape = numpy_generator(rng), (1, *sizes, 3)
    if is_integer(dtype):
        x = np.iinfo(dtype).max - source.integers(0, 2, shape)
    else:
        x = source.integers(0, 2, shape) if rng.random() < 0.7 else source.random(shape)
    return forward_case(rng, pooling, x.astype(dtype), Presentation(dynamic=rng.choice((0, 1))))


def uneven_adaptive_case(rng):
    """A long row of adaptive windows that differ in width, so that its tiles differ too."""
    kind, layout = rng.choice(KINDS), rng.choice(LAYOUTS)
    columns = rng.randint(9, 70)
    width = columns * rng.randint(0, 3) + rng.randint(1, columns - 1)
    shape = shape_of(layout, 1, rng.choice((1, 3, 8, 16)), (3, width), rng.choice((4, 8)))
    pooling = Pooling(kind, layout, output_size=(2, columns))
    return forward_case(rng, pooling, random_data(rng, shape, np.float32), Presentation.random(rng))


def unpooling_case(rng, dtypes=FLOATS + INTEGERS, problem=random_pooling):
    dtype = rng.choice(dtypes)
    pooling, shape = problem(rng, "max", dtype)
    pooling, index_type = with_indices(rng, pooling)
    codes = oracle.indices(pooling, random_data(rng, shape, dtype)).astype(index_type)
    if rng.random() < 0.7:
        codes = spoil_indices(rng, pooling, codes, shape)
    values = random_data(rng, codes.shape, dtype)
    used = ("index_encoding", *(WINDOW_ATTRIBUTES if pooling.index_encoding == "window" else ()))
    keywords = {name: value for name, value in pooling.keywords().items() if name in used}
    return make_case(
        rng,
        pooling,
        op_head(rng, [f"pool.unpool{pooling.rank}d", pooling.layout], keywords),
        Presentation.random(rng),
        {"ins": {"values": values, "i": codes}},
        {"x": (shape, dtype)},
        lambda: [oracle.unpool(pooling, values, codes, shape)],
    )


def any_forward_case(rng):
    return unpooling_case(rng) if rng.random() < 0.08 else pooling_case(rng)
