"""Windows of many vectors, which the sweeps' small images cannot hold."""

import numpy as np
import poolir
import pytest
from random_problems import numpy_generator


@pytest.mark.repeat(24, 600)
def test_random_wide_windows_agree_with_numpy(rng):
    channels, size = rng.choice((1, 1, 2, 3, 5, 24)), (rng.randint(30, 40), rng.randint(300, 400))
    kernel = rng.choice((1, 3, 25, 25)), rng.randint(40, 200)
    strides = 1, rng.choice((1, 3, 11, kernel[1] // 3, kernel[1] + 1))
    dtype = rng.choice((np.float32, np.float64))
    x = numpy_generator(rng).integers(0, 2000, (1, *size, channels)).astype(dtype)
    views = np.lib.stride_tricks.sliding_window_view(x[0], kernel, (0, 1))[:, :: strides[1]]
    arguments = {"kernel": kernel, "strides": strides, "layout": "channels_last"}
    print(size, channels, dtype, arguments)

    means = poolir.pool2d(x, "avg", **arguments)
    maxima, taps = poolir.pool2d(
        x, "max", **arguments, return_indices=True, index_encoding="window"
    )
    for row in (0, rng.randrange(len(views)), -1):
        windows = views[row].reshape(*views.shape[1:3], -1)
        np.testing.assert_allclose(means[0, row], windows.mean(-1, np.float64), rtol=1e-5)
        np.testing.assert_array_equal(maxima[0, row], windows.max(-1))
        np.testing.assert_array_equal(taps[0, row], windows.argmax(-1))


@pytest.mark.parametrize("size", [(1, 600_000), (600_000, 1)])
@pytest.mark.parametrize("channels", [1, 16])
def test_a_long_sum_of_equal_taps_does_not_drift(size, channels):
    size = tuple(max(each // channels, 1) for each in size)
    x = np.full((1, *size, channels), 0.1, np.float32)
    kernel = [(each + 1) // 2 for each in size]
    y = poolir.pool2d(x, "avg", kernel, 1, layout="channels_last")
    np.testing.assert_allclose(y, np.float32(0.1), rtol=1e-5)
