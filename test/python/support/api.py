"""Calls the function of the Python API that suits a `Pooling`."""

import poolir


def call(pooling, suffix, *arrays, **extra):
    keywords = pooling.keywords()
    adaptive = "output_size" in keywords
    function = getattr(poolir, f"{'adaptive_' if adaptive else ''}pool{pooling.rank}d{suffix}")
    kind, size = keywords.pop("kind"), keywords.pop("output_size" if adaptive else "kernel")
    return function(*arrays, kind, size, **keywords, **extra)


def pool(pooling, x, **extra):
    return call(pooling, "", x, **extra)


def gradient(pooling, dy, x, **extra):
    return call(pooling, "_grad", dy, x, **extra)
