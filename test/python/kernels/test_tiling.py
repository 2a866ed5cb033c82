"""Tiling and fusion by upstream's drivers, with uneven tiles, against the oracle."""

import numpy as np
import oracle
import poolir
import pytest
from cases import pooling_head
from commands import BIN, run
from geometry import LAYOUTS, Pooling, output_shape, shape_of, spatial_axes
from operands import Extent, Presentation
from random_cases import forward_case, make_case
from random_problems import KINDS, maybe, random_data, with_indices
from rewritten import any_case, transform
from sweeps import Sweep
from tiles import HANDLE, handles, tiled, tiled_everywhere


def batch_and_channel_tiles(rng):
    case = any_case(rng)
    # An op with a static size of 0 is not tiled.
    while any(Extent(0) in operand.sizes for operand in case.operands):
        case = any_case(rng)
    spatial = spatial_axes(case.pooling.layout, case.pooling.rank)
    dims = range(len(case.outputs[0].sizes))
    return tiled(case, [0 if dim in spatial else rng.choice((2, 3, 5)) for dim in dims])


def sliding_problem(rng):
    rank, layout = rng.choice((2, 2, 3)), rng.choice(LAYOUTS)
    kernel, strides, dilations = (
        tuple(rng.randint(1, most) for _ in range(rank)) for most in (3, 4, 2)
    )
    kind = rng.choice(KINDS)
    pooling = Pooling(
        kind,
        layout,
        kernel,
        strides,
        dilations,
        padding=maybe(rng, [tuple((rng.randint(0, 5), rng.randint(0, 5)) for _ in kernel)], 0.8),
        rounding=maybe(rng, ("ceil", "ceil_keep")),
        divisor=maybe(rng, ("valid", "padded")) if kind in ("avg", "lp") else None,
    )
    shape = shape_of(layout, 2, 3, [rng.randint(5, 14) for _ in range(rank)], 4)
    index_type = None
    if pooling.kind in ("max", "min") and rng.random() < 0.7:
        pooling, index_type = with_indices(rng, pooling)
    return pooling, random_data(rng, shape, np.float32, finite=True), index_type


def spatial_tiles(rng):
    pooling, x, index_type = sliding_problem(rng)
    return tiled_everywhere(
        rng, forward_case(rng, pooling, x, Presentation.random(rng), index_type)
    )


def spatial_gradient_tiles(rng):
    pooling, x, index_type = sliding_problem(rng)
    dy = random_data(rng, output_shape(pooling, x.shape), x.dtype, finite=True)
    codes = oracle.indices(pooling, x).astype(index_type) if index_type else None
    saved = {"indices": {"i": codes}} if index_type else {"input": {"x": x}}
    case = make_case(
        rng,
        pooling,
        pooling_head(rng, pooling, x.dtype, "_grad"),
        Presentation.random(rng),
        {"ins": {"dy": dy}} | saved,
        {"dx": (x.shape, x.dtype)},
        lambda: [oracle.gradient(pooling, dy, x, codes)],
    )
    return tiled_everywhere(rng, case)


def static_tiles(rng):
    """Static sizes let each tile have a static shape."""
    pooling, x, index_type = sliding_problem(rng)
    while 0 in output_shape(pooling, x.shape):
        pooling, x, index_type = sliding_problem(rng)
    presentation = Presentation(rng.choice(("tensor", "tensor", "memref")))
    case = forward_case(rng, pooling, x, presentation, index_type)
    spatial = spatial_axes(pooling.layout, pooling.rank)
    return tiled(case, [rng.randint(1, 6) * (dim in spatial) for dim in range(x.ndim)])


SWEEPS = [
    Sweep("tile-static", static_tiles, 10, 300),
    Sweep("tile-outer", batch_and_channel_tiles, 16, 500),
    Sweep("tile-spatial", spatial_tiles, 10, 300),
    Sweep("tile-spatial-grad", spatial_gradient_tiles, 8, 300),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


@pytest.mark.parametrize(
    ("pad", "sizes"), [(0, [0, 2, 3, 4]), (1, [1, 2, 3, 4])], ids=["unpadded", "padded"]
)
def test_fuses_with_a_producer_and_a_consumer(pad, sizes):
    pooling = Pooling("max", "channels_last", (3, 3), (2, 2), padding=((pad, pad),) * 2)
    x = np.random.default_rng(0).normal(size=(2, 11, 15, 6)).astype(np.float32)
    image, pooled = (
        f"tensor<{'x'.join(map(str, shape))}xf32>"
        for shape in (x.shape, output_shape(pooling, x.shape))
    )
    text = f"""func.func @f(%x: {image}) -> {pooled} {{
      %image = tensor.empty() : {image}
      %pooled = tensor.empty() : {pooled}
      %a = linalg.abs ins(%x : {image}) outs(%image : {image}) -> {image}
      %b = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2]
        pad_begin = [{pad}, {pad}] pad_end = [{pad}, {pad}]
        ins(%a : {image}) outs(%pooled : {pooled}) -> {pooled}
      %c = linalg.negf ins(%b : {pooled}) outs(%pooled : {pooled}) -> {pooled}
      return %c : {pooled}
    }}"""
    count = 1 + np.count_nonzero(sizes)
    steps = f"""%ops:3 = transform.split_handle %tileable : ({HANDLE}) -> ({handles(3)})
      %parts:{count} = transform.structured.fuse %ops#2 tile_sizes {sizes}
        : ({HANDLE}) -> ({handles(count)})"""
    fused = run(BIN / "pool-opt", "--canonicalize", stdin=transform(text, steps))
    assert fused.rindex("scf.for") < fused.index("linalg.abs") < fused.index("pool.pool2d")
    assert fused.count("linalg.abs") == fused.count("pool.pool2d")
    oracle.pool(pooling, abs(x)).check(-poolir.compile(fused)["f"](x), "the result")


@pytest.mark.parametrize("width", ["3", "?"])
def test_a_tile_may_be_wider_than_the_result(width):
    """Only folding shows that no tile has the size of the interior's branch."""
    pooling = Pooling("max", "channels_first", (3, 3), (2, 2), padding=((1, 1),) * 2)
    x = np.random.default_rng(0).normal(size=(1, 2, 11, 6)).astype(np.float32)
    image, pooled = "tensor<1x2x?x?xf32>", f"tensor<1x2x6x{width}xf32>"
    text = f"""func.func @f(%x: {image}) -> {pooled} {{
      %width = arith.constant 3 : index
      %init = tensor.empty({"%width" if width == "?" else ""}) : {pooled}
      %y = pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2]
        pad_begin = [1, 1] pad_end = [1, 1] ins(%x : {image}) outs(%init : {pooled}) -> {pooled}
      return %y : {pooled}
    }}"""
    steps = f"""%parts:3 = transform.structured.tile_using_for %tileable
      tile_sizes [0, 0, 2, 4] : ({HANDLE}) -> ({handles(3)})"""
    oracle.pool(pooling, x).check(poolir.compile(transform(text, steps))["f"](x), "the result")
