"""Exact and fast pooling, compiled for the shapes at hand."""

from poolir._compile import compile, get_num_threads, set_num_threads
from poolir._core import Function

__all__ = ["Function", "compile", "get_num_threads", "set_num_threads"]
