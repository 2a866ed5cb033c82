"""MNN's Pooling op on NC4HW4 data, over its pad types, ceil modes and count types."""

import json

import _tools as mnn_converter  # The converter itself, without the wrapper that reports usage.
import numpy as np
import pytest
from comparison import (
    assert_agrees,
    changed,
    even_pads,
    has_empty_window,
    random_input,
    random_layer,
    uneven_pads,
)
from geometry import Pooling, pads_and_count
from MNN import expr
from rows import assert_exact, pool_row, row

COUNT_TYPES = {"INCLUDE_PADDING": "padded", "EXCLUDE_PADDING": "valid"}


@pytest.fixture
def mnn_pool(tmp_path):
    """Runs a one-op model. MNN's expression API has no ceil mode or count type; its files do."""

    def run(kind, parameters, x):
        source = {"dims": x.shape, "dtype": "DT_FLOAT", "dformat": "NC4HW4"}
        layer = parameters | {"type": {"max": "MAXPOOL", "avg": "AVEPOOL"}[kind]}
        ops = [
            {"name": "x", "type": "Input", "main_type": "Input", "main": source},
            {"name": "y", "type": "Pooling", "main_type": "Pool", "main": layer},
        ]
        ops[0] |= {"outputIndexes": [0]}
        ops[1] |= {"inputIndexes": [0], "outputIndexes": [1]}
        text, model = tmp_path / "model.json", tmp_path / "model.mnn"
        text.write_text(json.dumps({"oplists": ops, "tensorName": ["x", "y"]}))
        mnn_converter.mnnconvert(
            ["mnnconvert", "-f", "JSON", "--modelFile", str(text), "--MNNModel", str(model)]
        )
        variables = expr.load_as_dict(str(model))
        packed = expr.convert(expr.const(x, list(x.shape), expr.NCHW), expr.NC4HW4)
        variables["x"].replace(packed)
        y = expr.convert(variables["y"], expr.NCHW)
        return np.array(y.read())

    return run


def window_parameters(pooling):
    parameters = {}
    for axis, name in enumerate("YX"):
        parameters[f"kernel{name}"] = pooling.kernel[axis]
        parameters[f"stride{name}"] = pooling.strides[axis]
        if isinstance(pooling.padding, tuple):
            parameters[f"pad{name}"] = pooling.padding[axis][0]
    return parameters


def meets_a_pinned_fault(pooling, sizes):
    if pooling.kind == "max":
        return has_empty_window(pooling, sizes)
    pads = [pads_and_count(pooling, axis, size) for axis, size in enumerate(sizes)]
    return pooling.divisor == "padded" and any(begin != end for begin, end, _ in pads)


@pytest.mark.repeat(8, 150)
@pytest.mark.parametrize(
    ("mode", "attributes"),
    [
        ({"padType": "CAFFE", "ceilModel": True}, {"rounding": "ceil_keep"}),
        ({"padType": "CAFFE", "ceilModel": False}, {"rounding": "floor"}),
        ({"padType": "VALID"}, {"padding": None}),
        ({"padType": "SAME"}, {"padding": "same_upper"}),
    ],
    ids=["caffe-ceil", "caffe-floor", "valid", "same"],
)
def test_sliding(rng, mnn_pool, mode, attributes):
    count_type = rng.choice(("DEFAULT", *COUNT_TYPES))
    divisor = COUNT_TYPES.get(count_type, "padded" if mode["padType"] == "CAFFE" else "valid")
    while True:
        pooling, sizes = random_layer(rng, 2, even_pads(rng))
        pooling = changed(pooling, **attributes, divisor=divisor if pooling.kind == "avg" else None)
        if not meets_a_pinned_fault(pooling, sizes):
            break
    x = random_input(rng, pooling, sizes)
    parameters = window_parameters(pooling) | mode | {"countType": count_type}
    assert_agrees(pooling, x, mnn_pool(pooling.kind, parameters, x))


@pytest.mark.repeat(8, 150)
def test_explicit_pads(rng, mnn_pool):
    pooling, sizes = random_layer(rng, 2, uneven_pads(rng))
    (top, bottom), (left, right) = pooling.padding
    mode = {"padType": "CAFFE", "ceilModel": False, "pads": [top, left, bottom, right]}
    x = random_input(rng, pooling, sizes)
    parameters = window_parameters(changed(pooling, padding=None)) | mode
    assert_agrees(pooling, x, mnn_pool(pooling.kind, parameters, x))


@pytest.mark.parametrize("pad", [0, 1])
def test_a_kernel_is_clamped_to_the_padded_input(mnn_pool, pad):
    x, parameters = [2, 4, 8, 10], row_parameters(9, 1, padType="CAFFE", padX=pad)
    clamped = pool_row(x, "avg", len(x) + 2 * pad, 1, (pad, pad), divisor="padded")
    np.testing.assert_allclose(mnn_pool("avg", parameters, row(x)).ravel(), np.ravel(clamped), 1e-6)


@pytest.mark.repeat(4, 50)
def test_global(rng, mnn_pool):
    pooling = Pooling(rng.choice(("max", "avg")), output_size=(1, 1))
    x = random_input(rng, pooling, (rng.randint(1, 14), rng.randint(1, 14)))
    assert_agrees(pooling, x, mnn_pool(pooling.kind, {"isGlobal": True}, x))


def row_parameters(kernel, stride, **more):
    return window_parameters(Pooling("max", kernel=(1, kernel), strides=(1, stride))) | more


def test_peer_fault_an_empty_max_repeats_the_edge(mnn_pool):
    parameters = row_parameters(1, 3, padType="CAFFE", ceilModel=True)
    assert_exact(mnn_pool("max", parameters, row([1, 2, 3])), [1, 3])
    assert_exact(pool_row([1, 2, 3], "max", 1, 3, rounding="ceil_keep"), [1, -np.inf])


def test_peer_fault_same_does_not_count_its_odd_pad(mnn_pool):
    parameters = row_parameters(2, 1, padType="SAME", countType="INCLUDE_PADDING")
    assert_exact(mnn_pool("avg", parameters, row([2, 4])), [3, 4])
    assert_exact(pool_row([2, 4], "avg", 2, 1, "same_upper", divisor="padded"), [3, 2])


def test_peer_fault_an_end_pad_counts_as_the_begin_pad(mnn_pool):
    mode = {"padType": "CAFFE", "pads": [0, 0, 0, 1], "countType": "INCLUDE_PADDING"}
    assert_exact(mnn_pool("avg", row_parameters(2, 1, **mode), row([2, 4])), [3, 4])
    assert_exact(pool_row([2, 4], "avg", 2, 1, (0, 1), divisor="padded"), [3, 2])


def test_peer_fault_max_starts_from_a_finite_value(mnn_pool):
    x = [-np.inf, -np.inf]
    assert np.isfinite(mnn_pool("max", row_parameters(2, 1, padType="VALID"), row(x))).all()
    assert_exact(pool_row(x, "max", 2), [-np.inf])
