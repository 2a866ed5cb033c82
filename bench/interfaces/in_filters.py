"""The window filters on 100,000 elements or more, beside SciPy, OpenCV and bottleneck."""

import functools
import random

import bottleneck
import cv2
import numpy as np
import poolir
import scipy.ndimage

from bench.interfaces.cases import Case, draw_array, draw_size

_DTYPES = (np.uint8, np.uint16, np.float32, np.float64)


def _draw_shape(rng: random.Random, rank: int) -> tuple[int, ...]:
    side = draw_size(rng, 120_000, 3_000_000) ** (1 / rank)
    stretch = rng.uniform(0.7, 1.4)
    return (round(side * stretch), *[round(side)] * (rank - 2), round(side / stretch))


def _image(rng: random.Random, is_ours: bool, peer: str) -> Case:
    rank, dtype = rng.choice((2, 2, 3)) if peer == "scipy" else 2, rng.choice(_DTYPES)
    x = draw_array(rng, _draw_shape(rng, rank), dtype)
    size = 2 * draw_size(rng, 1, 25 if rank == 2 else 5) + 1
    kind = rng.choice(("maximum", "uniform"))
    name = f"{kind} {x.dtype} {x.shape} k{size}"
    # SciPy truncates a mean of integers after each axis.
    error = rank if kind == "uniform" and x.dtype.kind == "u" else 0
    if is_ours or peer == "scipy":
        function = getattr(poolir.ndimage if is_ours else scipy.ndimage, f"{kind}_filter")
        return Case(name, lambda: function(x, size), error)
    if kind == "maximum":
        return Case(name, functools.partial(cv2.dilate, x, np.ones((size, size), np.uint8)))
    return Case(name, lambda: cv2.blur(x, (size, size), borderType=cv2.BORDER_REFLECT))


def _rolling(rng: random.Random, is_ours: bool) -> Case:
    elements, columns = draw_size(rng, 120_000, 3_000_000), rng.choice((1, draw_size(rng, 2, 100)))
    x = draw_array(rng, (elements // columns, columns), rng.choice((np.float32, np.float64)))
    x[draw_array(rng, x.shape) < 0.1] = np.nan
    taps, kind = draw_size(rng, 3, 1000), rng.choice(("max", "avg"))
    name = f"rolling {kind} {x.dtype} {x.shape} k{taps}"
    if is_ours:
        pads = (taps - 1, 0)
        return Case(name, lambda: poolir.pool1d(x, kind, taps, 1, pads, axes=0, nan="ignore"), 1e-3)
    stock = bottleneck.move_max if kind == "max" else bottleneck.move_mean
    return Case(name, lambda: stock(x, taps, 1, axis=0))


def prepare(rng: random.Random, is_ours: bool, peer: str) -> Case:
    return _rolling(rng, is_ours) if peer == "bottleneck" else _image(rng, is_ours, peer)
