"""poolir.ndimage beside padded copies in NumPy. test/peers runs SciPy's own tests on it."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from poolir import ndimage
from seeding import repetitions, seeded

MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap"}
MODES["constant"] = "constant"
FILTERS = {"maximum": np.max, "minimum": np.min, "uniform": np.sum}


def by_padding(name, x, axes, sizes, modes, origins, cval):
    y, taps = x.astype(float), 1
    for axis, size, mode, origin in zip(axes, sizes, modes, origins, strict=True):
        pads = [(0, 0)] * x.ndim
        pads[axis] = (size // 2 + origin, size - 1 - size // 2 - origin)
        constant = {"constant_values": cval * taps} if mode == "constant" else {}
        windows = sliding_window_view(np.pad(y, pads, MODES[mode], **constant), size, axis)
        y, taps = FILTERS[name](windows, -1), taps * (size if name == "uniform" else 1)
    return y / taps


def test_agrees_with_padded_copies(pytestconfig):
    for number in range(repetitions(pytestconfig, 60, 1500)):
        rng = seeded(pytestconfig, f"ndimage {number}")
        shape = [rng.randint(1, 9) for _ in range(rng.randint(1, 5))]
        dtype = np.dtype(rng.choice(("f4", "f8", "u1", "i2", "i8", "?", ">i4")))
        values = np.random.default_rng(number).integers(0, 2 if dtype.kind == "b" else 99, shape)
        x = np.asarray(values, dtype, order=rng.choice("CF"))
        axes = rng.sample(range(x.ndim), rng.randint(1, x.ndim))
        sizes = [rng.choice((1, 2, 3, 3, 4, 5, 12)) for _ in axes]
        origins = [rng.choice((0, rng.randrange(size) - size // 2)) for size in sizes]
        modes = rng.choices(rng.sample(list(MODES), rng.choice((1, 1, 2))), k=len(axes))
        name, output = rng.choice(list(FILTERS)), rng.choice((None, None, np.float32, np.int32))
        cval = rng.choice((0, 1, -2.5) if output else (0, 1))
        options = {"mode": modes, "cval": cval, "origin": origins, "axes": axes, "output": output}
        y = getattr(ndimage, f"{name}_filter")(x, sizes, **options)
        expected = by_padding(name, x, axes, sizes, modes, origins, cval)
        if y.dtype.kind != "f":
            expected = np.trunc(expected + np.copysign(0.5 * (name == "uniform"), expected))
        assert y.dtype == (output or dtype.newbyteorder("="))
        assert_allclose(
            y, expected, 1e-6, 1e-6, err_msg=f"{name} {dtype} {shape} {sizes} {options}"
        )


@pytest.mark.parametrize("name", ["maximum_filter1d", "uniform_filter1d"])
def test_the_output_may_be_the_input(name):
    x, function = np.random.default_rng(0).random((7, 40)), getattr(ndimage, name)
    expected = function(x, 5)
    assert function(x, 5, output=x) is x
    assert_array_equal(x, expected)


def test_large_integers_keep_every_bit():
    x = np.array([2**62 + 1, 2**62, 5])
    y = ndimage.maximum_filter(x, 2, mode="constant", cval=-np.inf)
    assert y.tolist() == [2**62 + 1, 2**62 + 1, 2**62]


def test_what_only_scipy_does_is_refused():
    with pytest.raises(NotImplementedError, match=r"scipy\.ndimage\.minimum_filter"):
        ndimage.minimum_filter(np.zeros((3, 3)), footprint=np.eye(2))
    with pytest.raises(TypeError, match="SciPy"):
        ndimage.uniform_filter(np.zeros(3, object))
