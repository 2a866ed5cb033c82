"""Runs one pooling node on NumPy arrays."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from poolir import _functions
from poolir._arrays import Array, check_shape
from poolir._geometry import Adaptive, Sliding
from poolir._kernels import remember
from poolir.onnx._nodes import PoolingNode, without

_MAX_SHAPES = 256
_Pool = Callable[[Array], list[Array]]


def _renumber(node: PoolingNode, indices: Array, crops: Sequence[int], shape: Any) -> Array:
    """From flat indices into the cropped input, to those into all of it in the node's order."""
    cropped = [size - crop for size, crop in zip(shape, crops, strict=True)]
    places = np.unravel_index(np.maximum(indices, 0), cropped)
    order = [0, 1, *node.layout.axes[:: -1 if node.is_column_major else 1]]
    flat = np.ravel_multi_index([places[a] + crops[a] for a in order], [shape[a] for a in order])
    return np.where(indices < 0, indices, flat)


def _window_arguments(windows: Sliding | Adaptive) -> tuple[object, ...] | None:
    if isinstance(windows, Adaptive):
        return None
    if windows.rule.startswith("same"):
        return windows.kernel, windows.strides, windows.rule, windows.dilations, "floor"
    pads = tuple(zip(windows.pad_begin, windows.pad_end, strict=True))
    return windows.kernel, windows.strides, pads, windows.dilations, windows.rule


def _pooler(node: PoolingNode) -> _Pool:
    """What pools inputs of the node's shape."""
    rules, layout, shape = node.crop_rules(), node.layout, node.shape
    crops = [rules[axis].at(size or 0) if axis in rules else 0 for axis, size in enumerate(shape)]
    windows = _window_arguments(node.windows)
    meaning = (node.kind, node.options, node.has_indices)
    arguments = (layout.rank, windows, layout.name, None, "tensor", *meaning)
    sizes = node.windows.sizes if isinstance(node.windows, Adaptive) else None
    is_viewed = node.row_axes or any(crops)
    view = tuple(None if a in node.row_axes else slice(crop, None) for a, crop in enumerate(crops))

    def pool(x: Array) -> list[Array]:
        found = _functions.run_forward((x[view] if is_viewed else x, None, None), arguments, sizes)
        results = list(found) if node.has_indices else [found]
        if node.has_indices and (node.is_column_major or any(crops)):
            results[1] = _renumber(node, results[1], crops, shape)
        return [y.squeeze(node.dropped_axes) for y in results] if node.dropped_axes else results

    return pool


def _unpool(node: PoolingNode, x: Array, indices: Array) -> Array:
    """Flat indices do not depend on the axes, so each plane is unpooled as one series."""
    check_shape("indices", indices.shape, x.shape)
    sizes, series = node.unpooled_sizes(), (*x.shape[:2], math.prod(x.shape[2:]))
    y = _functions.unpool1d(
        x.reshape(series), indices.reshape(series), math.prod(sizes), index_encoding="tensor"
    )
    return y.reshape(without((*x.shape[:2], *sizes), node.row_axes))


class PoolingStep:
    """Reads its node once for each shape of the input and each value of the other inputs."""

    def __init__(self, proto: onnx.NodeProto) -> None:
        self._proto, self._unpools = proto, proto.op_type == "MaxUnpool"
        self._input, *others = proto.input or [""]
        self._others = list(filter(None, others))
        self._poolers: dict[Hashable, _Pool] = {}

    def _read(self, x: Array, values: Mapping[str, Array]) -> PoolingNode:
        return PoolingNode(self._proto, x.shape, x.dtype, values.__getitem__)

    def __call__(self, values: Mapping[str, Array]) -> list[Array]:
        if not self._input:
            raise ValueError("expected an input, found none")
        x = values[self._input]
        if self._unpools:
            return [_unpool(self._read(x, values), x, values[self._proto.input[1]])]
        key: Hashable = (x.shape, x.dtype)
        for name in self._others:
            key = (key, values[name].shape, values[name].dtype, values[name].tobytes())
        pool = self._poolers.get(key)
        if pool is None:
            pool = remember(self._poolers, key, _pooler(self._read(x, values)), _MAX_SHAPES)
        return pool(x)
