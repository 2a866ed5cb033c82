"""Exact and fast pooling, compiled for the shapes at hand."""

import importlib
from types import ModuleType

# In a conda environment, this loads its C++ library, and not the system's older one.
import numpy  # noqa: F401

from poolir import _core
from poolir._compile import compile, get_num_threads, set_num_threads
from poolir._core import Function
from poolir._functions import (
    adaptive_pool1d,
    adaptive_pool1d_grad,
    adaptive_pool2d,
    adaptive_pool2d_grad,
    adaptive_pool3d,
    adaptive_pool3d_grad,
    output_shape,
    pool1d,
    pool1d_grad,
    pool2d,
    pool2d_grad,
    pool3d,
    pool3d_grad,
    unpool1d,
    unpool2d,
    unpool3d,
)

__version__ = _core.VERSION

__all__ = [
    "Function",
    "adaptive_pool1d",
    "adaptive_pool1d_grad",
    "adaptive_pool2d",
    "adaptive_pool2d_grad",
    "adaptive_pool3d",
    "adaptive_pool3d_grad",
    "compile",
    "get_num_threads",
    "output_shape",
    "pool1d",
    "pool1d_grad",
    "pool2d",
    "pool2d_grad",
    "pool3d",
    "pool3d_grad",
    "set_num_threads",
    "unpool1d",
    "unpool2d",
    "unpool3d",
]


def __getattr__(name: str) -> ModuleType:
    """Import a subpackage on first use, since the frameworks are optional."""
    if name not in ("iree", "jax", "ndimage", "onnx", "torch"):
        raise AttributeError(f"module 'poolir' has no attribute {name!r}")
    return importlib.import_module(f"poolir.{name}")
