"""Compile ResNet-50's first pooling layer, check it against NumPy, and time it."""

import sys
import time
import timeit
from pathlib import Path

import numpy as np
import poolir
from numpy.lib.stride_tricks import sliding_window_view

SOURCE = Path(__file__).with_name("resnet50_stem.mlir")


def main() -> None:
    start = time.perf_counter()
    stem = poolir.compile(SOURCE.read_text())["stem"]
    print(f"Compiled {SOURCE.name} in {(time.perf_counter() - start) * 1e3:.0f} ms")

    x = np.random.default_rng(0).standard_normal((1, 112, 112, 64), dtype=np.float32)
    padded = np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)), constant_values=-np.inf)
    expected = sliding_window_view(padded, (3, 3), axis=(1, 2))[:, ::2, ::2].max(axis=(-2, -1))
    poolir.set_num_threads(1)
    y = stem(x)
    if not np.array_equal(y, expected):
        sys.exit("error: the result differs from NumPy's")
    print(f"Checked: all {y.size:,} outputs equal NumPy's")

    calls = 200
    seconds = min(timeit.repeat(lambda: stem(x, out=y), number=calls, repeat=10)) / calls
    traffic = (x.nbytes + y.nbytes) / seconds
    print(f"Time: {seconds * 1e6:.1f} us on one thread, {traffic / 1e9:.1f} GB/s read and written")


if __name__ == "__main__":
    main()
