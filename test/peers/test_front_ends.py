"""Random layers go through the real front ends, and give the front ends' own results."""

import sys
from pathlib import Path

import numpy as np
import poolir
import pytest
from commands import BIN, run
from seeding import repetitions

sys.path.append(str(Path(__file__).resolve().parents[2]))

from bench.front_ends.program import ROUTES, Request, emit
from bench.layers import Layer

# What a program that is one pool op may hold besides, since none of it touches the data.
FREE = ("builtin.", "func.", "pool.", "arith.constant", "tensor.empty", "tensor.bitcast")
FREE += ("tensor.cast", "tensor.expand_shape", "tensor.collapse_shape")


def random_layer(rng):
    rank, kind = rng.choice((2, 2, 2, 3)), rng.choice(("max", "max", "min", "avg", "avg", "avg"))
    sizes = tuple(rng.randint(7, 12) for _ in range(rank))
    kernel, strides = (tuple(rng.randint(low, 4) for _ in sizes) for low in (2, 1))
    dilations = (rng.choice((1, 1, 1, 2)),) * rank
    begin = end = tuple(rng.randint(0, taps // 2) for taps in kernel)
    style = rng.choice(("symmetric", "symmetric", "ceil", "same", "valid", "global"))
    if style == "same":
        totals = [max(k - (n % s or s), 0) for n, k, s in zip(sizes, kernel, strides, strict=True)]
        begin, end = tuple(n // 2 for n in totals), tuple(n - n // 2 for n in totals)
    if style in ("valid", "global"):
        begin = end = (0,) * rank
    if style == "global":
        kernel, dilations = sizes, (1,) * rank
    return Layer(
        *(style, kind, rng.randint(1, 2), rng.randint(1, 9), sizes),
        *(kernel, strides, dilations, begin, end),
        rounding="ceil" if style == "ceil" else "floor",
        divisor=rng.choice(("valid", "padded")) if kind == "avg" else "",
    )


def random_request(rng, route):
    layer, layout = random_layer(rng), rng.choice(("channels_last", "channels_first"))
    source = np.random.default_rng(rng.getrandbits(32))

    def draw(spatial, dtype):
        shape = [layer.batch, *spatial]
        shape.insert(1 if layout == "channels_first" else len(shape), layer.channels)
        # Floats take few values, so that windows hold ties.
        values = source.integers(-128, 128, shape)
        return (values // 32 / 4 if dtype == np.float32 else values).astype(dtype)

    if (layer.selects or route == "tflite") and rng.random() < 0.4:
        return Request(layer, layout, draw(layer.input, rng.choice((np.int8, np.uint8))))
    # The gradient of a reduction is elementwise, and no pooling.
    has_gradient = not layer.is_global and rng.random() < 0.3
    dy = draw(layer.output, np.float32) if has_gradient else None
    return Request(layer, layout, draw(layer.input, np.float32), dy)


def other_ops(text):
    """The ops that the import leaves beside one pool op, or all if there is none."""
    flags = ("--allow-unregistered-dialect", "--pool-import-network", "--canonicalize")
    generic = run(BIN / "pool-opt", *flags, "--mlir-print-op-generic", stdin=text)
    names = [line.split('"')[1] for line in generic.splitlines() if '"(' in line]
    pools = [name for name in names if name.startswith("pool.")]
    return [name for name in names if not name.startswith(FREE)] if len(pools) == 1 else names


@pytest.mark.parametrize("route", ROUTES)
def test_every_program_becomes_one_op_with_the_same_results(rng, pytestconfig, route):
    left = repetitions(pytestconfig, 12 if route in ("jax", "tflite") else 4, 100)
    while left:
        request = random_request(rng, route)
        if not (program := emit(route, request)):
            continue
        left -= 1
        print(request.layer, program.text)
        assert other_ops(program.text) == []
        found, expected = poolir.compile(program.text)["main"](*request.arguments), program.run()
        np.testing.assert_allclose(found.view(expected.dtype), expected, rtol=0, atol=1e-5)
