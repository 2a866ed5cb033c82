"""What one device runs of a sharded pooling: it fetches its borders, and calls a kernel.

XLA's own partitioning is not used for a sharded spatial axis, since it gives wrong gradients for
overlapping maxima. Shards have one size: XLA pads the last ones, and ignores their results there.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from poolir.jax._calls import emit_kernel_call
from poolir.jax._internals import hlo, ir, ir_constant
from poolir.jax._pooling import Axis, Pooling, identity

_Numbers = np.ndarray[Any, np.dtype[np.int64]]
_BETWEEN_DEVICES = 1  # StableHLO's number for that type of channel.


def shard_size(size: int, parts: int) -> int:
    return -(-size // parts)


def _resized(value: ir.Value, axis: int, size: int) -> list[int]:
    return [size if number == axis else n for number, n in enumerate(value.type.shape)]


def _splat(scalar: ir.Value, shape: Sequence[int]) -> ir.Value:
    return hlo.broadcast_in_dim(
        ir.RankedTensorType.get(shape, scalar.type.element_type), scalar, []
    )


class _Cut(NamedTuple):
    """An axis that is shared out among devices."""

    axis: int
    devices: _Numbers  # A row for each part of the axis.

    def own(self, numbers: _Numbers) -> ir.Value:
        """Of a number for each part, that of the device which runs the program."""
        if (numbers == numbers[0]).all():
            return ir_constant(np.int32(numbers[0]))
        table = np.zeros(self.devices.size, np.int32)
        table[self.devices] = numbers[:, None]
        entry = hlo.dynamic_slice(ir_constant(table), [hlo.partition_id()], [1])
        return hlo.reshape(ir.RankedTensorType.get([], entry.type.element_type), entry)

    def slice(self, value: ir.Value, starts: _Numbers, length: int) -> ir.Value:
        corner = [ir_constant(np.int32(0))] * value.type.rank
        corner[self.axis] = self.own(starts)
        return hlo.dynamic_slice(value, corner, _resized(value, self.axis, length))

    def receive(self, value: ir.Value, distance: int) -> ir.Value:
        """The value of the part that lies so much further on. Past the ends it is arbitrary."""
        parts = len(self.devices)
        if not 0 < abs(distance) < parts:
            return value
        receivers = np.arange(max(0, -distance), min(parts, parts - distance))
        pairs = np.stack([self.devices[receivers + distance], self.devices[receivers]], -1)
        return hlo.collective_permute(
            value,
            ir.DenseIntElementsAttr.get(pairs.reshape(-1, 2)),
            channel_handle=hlo.ChannelHandle.get(1, _BETWEEN_DEVICES),  # XLA renumbers it.
        )

    def fetch(
        self, shard: ir.Value, total: int, starts: _Numbers, length: int, fill: ir.Value
    ) -> ir.Value:
        """For each part, a range of the whole axis of size `total`, with `fill` past its ends."""
        size = shard.type.shape[self.axis]
        offsets = starts - size * np.arange(len(starts))
        low, high = int(offsets.min()), int(offsets.max()) + length
        pieces = []
        for distance in range(low // size, shard_size(high, size)):
            begin, end = max(0, low - distance * size), min(size, high - distance * size)
            piece = self.slice(shard, np.array([begin]), end - begin)
            pieces.append(self.receive(piece, distance))
        value = self.slice(hlo.concatenate(pieces, self.axis), offsets - low, length)
        if starts.min() >= 0 and starts.max() + length <= total:
            return value
        shape = value.type.shape
        first, last = (_splat(self.own(each - starts), shape) for each in (0, total - 1))
        position = hlo.iota(first.type, self.axis)
        at_most = hlo.ComparisonDirectionAttr.get("LE")
        inside = hlo.and_(
            hlo.compare(first, position, at_most), hlo.compare(position, last, at_most)
        )
        return hlo.select(inside, value, _splat(fill, shape))


def _windows(axis: Axis, parts: int, is_gradient: bool) -> tuple[_Numbers, int]:
    """The first window that each part of the result depends on, and how many it may need."""
    size = shard_size(axis.size if is_gradient else axis.pooled, parts)
    starts = size * np.arange(parts)
    if not is_gradient:
        return starts, size
    starts += axis.pad_begin
    first = (starts - max(0, axis.span - axis.stride)) // axis.stride
    return first, int(((starts + size - 1) // axis.stride - first).max()) + 1


def emit_shard(whole: Pooling, grid: _Numbers, shards: Sequence[ir.Value]) -> ir.Value:
    """The grid holds the devices along the array's axes, and then along any others."""
    operands, axes, margins = list(shards), [], []
    fills = {"x": identity(whole.kind, np.dtype(whole.dtype)), "y": 0}
    for number, (axis, parts) in enumerate(zip(whole.axes, grid.shape, strict=False)):
        size = shard_size(axis.size, parts)
        if parts == 1 or not axis.is_spatial:
            axes.append(axis._replace(size=size))
            continue
        cut = _Cut(number, np.moveaxis(grid, number, 0).reshape(parts, -1))
        first, count = _windows(axis, parts, whole.is_gradient)
        starts = first * axis.stride - axis.pad_begin
        length = (count - 1) * axis.stride + max(axis.span, axis.stride)
        ranges = {"x": (axis.size, starts, length), "y": (axis.pooled, first, count)}
        operands = [
            cut.fetch(each, *ranges[role], ir_constant(np.array(fills[role], whole.dtype)))
            for each, role in zip(operands, whole.roles[:-1], strict=True)
        ]
        axes.append(axis._replace(size=length, pad_begin=0, pad_end=0))
        if whole.is_gradient:
            margins.append((cut, size * np.arange(parts) - starts, size))
    result = emit_kernel_call(replace(whole, axes=tuple(axes)), operands)
    for cut, skipped, size in margins:
        result = cut.slice(result, skipped, size)
    return result
