"""The NumPy functions, beside OpenCV, bottleneck and NumPy's own formulas."""

import itertools
import random

import bottleneck
import cv2
import numpy as np
import poolir

from bench.interfaces.cases import Case, draw_array, draw_size


def _dilation(rng: random.Random, is_ours: bool) -> Case:
    """Each call has an image of another size."""
    side, taps = draw_size(rng, 16, 1000), rng.choice((3, 5, 7, 15))
    dtype = rng.choice((np.uint8, np.float32))
    shapes = [(side + rng.randrange(40), side + rng.randrange(40)) for _ in range(8)]
    images, box = [draw_array(rng, shape, dtype) for shape in shapes], np.ones((taps, taps), "u1")
    # The fourth size gets the kernel that all later ones share.
    for image in images if is_ours else ():
        poolir.pool2d(image, "max", taps, 1, taps // 2)
    each = itertools.cycle(images)
    return Case(
        f"dilate {dtype.__name__} about {side}x{side} k{taps}",
        (lambda: poolir.pool2d(next(each), "max", taps, 1, taps // 2))
        if is_ours
        else lambda: cv2.dilate(next(each), box),
    )


def _blur(rng: random.Random, is_ours: bool) -> Case:
    taps, dtype = rng.choice((3, 5, 9, 15, 31)), rng.choice((np.uint8, np.float32))
    x = draw_array(rng, (draw_size(rng, 32, 1080), draw_size(rng, 32, 1920)), dtype)
    return Case(
        f"blur {dtype.__name__} {x.shape} k{taps}",
        (lambda: poolir.pool2d(x, "avg", taps, 1, taps // 2, divisor="kernel"))
        if is_ours
        else lambda: cv2.blur(x, (taps, taps), borderType=cv2.BORDER_CONSTANT),
        # OpenCV rounds some means of bytes the other way.
        error=int(dtype is np.uint8),
    )


def _rolling(rng: random.Random, is_ours: bool) -> Case:
    x = draw_array(rng, (draw_size(rng, 50, 1_000_000),), np.float64)
    taps, kind = draw_size(rng, 2, len(x) // 2), rng.choice(("max", "avg"))
    stock = bottleneck.move_max if kind == "max" else bottleneck.move_mean
    return Case(
        f"rolling {kind} {len(x)} k{taps}",
        (lambda: poolir.pool1d(x, kind, taps, 1, (taps - 1, 0)))
        if is_ours
        else lambda: stock(x, taps, 1),
    )


def _table(rng: random.Random, is_ours: bool) -> Case:
    """The values of a DataFrame are in Fortran's order."""
    x = np.asfortranarray(draw_array(rng, (draw_size(rng, 99, 99_999), rng.randint(2, 30)), float))
    taps = rng.randint(2, 60)
    return Case(
        f"table {x.shape} k{taps}",
        (lambda: poolir.pool2d(x, "max", (taps, 1), 1, ((taps - 1, 0), 0)))
        if is_ours
        else lambda: bottleneck.move_max(x, taps, 1, axis=0),
    )


def _projection(rng: random.Random, is_ours: bool) -> Case:
    shape, axis = tuple(draw_size(rng, 8, 200) for _ in range(3)), rng.randrange(3)
    x = np.asarray(draw_array(rng, shape), order=(order := rng.choice("CF")))
    kernel = tuple(size if each == axis else 1 for each, size in enumerate(shape))
    return Case(
        f"projection {shape} {order} axis {axis}",
        (lambda: poolir.pool3d(x, "max", kernel))
        if is_ours
        else lambda: x.max(axis, keepdims=True),
    )


def _generalised_mean(rng: random.Random, is_ours: bool) -> Case:
    side, p = draw_size(rng, 4, 64), round(rng.uniform(1.1, 6), 1)
    x = draw_array(rng, (rng.randint(1, 4), draw_size(rng, 3, 256), side, side))
    return Case(
        f"lp {x.shape} p={p}",
        (lambda: poolir.adaptive_pool2d(x, "lp", 1, p=p, divisor="valid"))
        if is_ours
        else lambda: (x**p).mean((2, 3), keepdims=True) ** (1 / p),
    )


def prepare(rng: random.Random, is_ours: bool) -> Case:
    features = (_dilation, _blur, _rolling, _table, _projection, _generalised_mean)
    return rng.choice(features)(rng, is_ours)
