"""Deciding, once for an op's attributes, whether its calls may run on kernels of ours.

A call that PyTorch might refuse is handed back, so that the errors are PyTorch's own. What depends
on the sizes is decided in native/torch/Problem.cpp.
"""

import re
from typing import Any

import ml_dtypes
import numpy as np

from poolir import _builders, _core
from poolir._arrays import CODES, FLOATS
from poolir._geometry import Sliding
from poolir._kernels import kernel_for, kernel_set
from poolir._ops import Pooling
from poolir.torch import _stock

SMALL = 4096
"""PyTorch takes some 10 µs for this many taps. Fewer cannot repay the compiling of a kernel."""

# By the numbers of c10::ScalarType.
_DTYPES = dict(enumerate(("uint8", "int8", "int16", "int32", "int64", "float16", "float32")))
_DTYPES |= {7: "float64", 9: "complex64", 10: "complex128", 11: "bool", 15: "bfloat16"}

_NAME = re.compile(r"_?(\w*?(max|avg)_(?:un)?pool)(\d)d(_with_indices)?(_backward)?")
_WINDOWS = ("kernel", "stride", "padding")
_PARAMETERS = {
    "max_pool": (*_WINDOWS, "dilation", "ceil_mode"),
    "avg_pool": (*_WINDOWS, "ceil_mode", "count_include_pad", "divisor_override"),
    "fractional_max_pool": ("kernel", "output_size"),
    "max_unpool": ("output_size", "stride", "padding"),
}


def _require(condition: object, reason: str = "PyTorch checks these arguments") -> None:
    if not condition:
        raise ValueError(reason)


class Plan:
    """What native/torch/Plans.cpp reads.

    `is_asked` says that the call came through a function of poolir.torch. `lists` are its
    arguments that are no tensors, without the output size of adaptive windows.
    """

    def __init__(self, op: str, is_asked: bool, dtype: int, lists: list[list[int]]) -> None:
        self.is_mean = op == "mean.dim"
        parts = _NAME.fullmatch(f"adaptive_avg_pool{len(lists[0])}d" if self.is_mean else op)
        assert parts, op
        self._family, self._kind, self.rank = parts[1], parts[2], int(parts[3])
        self._is_backward = bool(parts[5])
        self._values = dict(zip(_PARAMETERS.get(self._family, ()), lists, strict=False))
        self.dtype = _DTYPES.get(dtype, "another dtype")
        self.has_indices = self._kind == "max" and (self._family != "max_pool" or bool(parts[4]))
        self.keeps_channels_last = self.is_mean or self.rank == 2 or op.startswith("max_pool3")
        # PyTorch leaves the padding out of this one check.
        self.needs_whole_window = (self._family, self.rank) == ("avg_pool", 3)
        # PyTorch has no such kernel, but the functions of poolir.torch do.
        is_ours_alone = self.needs_whole_window and self.dtype in ("float16", "bfloat16")
        self.least_work = 0 if is_ours_alone else SMALL
        self.reason = ""  # Why PyTorch runs all these calls.
        try:
            _require(not _stock.bypasses_later_kernel(op), _stock.REPLACED)
            _require(is_asked or not is_ours_alone)
            self._pooling = self._build()
            self.kernels = kernel_set(self._pooling)
        except ValueError as refusal:
            self.reason = str(refusal)

    @property
    def attributes(self) -> str:
        """As the report shows them, behind the input."""
        parts = [""]
        for name, values in self._values.items():
            if name in ("ceil_mode", "count_include_pad"):
                parts += [name] * values[0]
            elif set(values) - {{"padding": 0, "dilation": 1}.get(name)}:
                parts.append(f"{name} {'x'.join(map(str, values))}")
        return ", ".join(parts)

    def compile(self, *form: Any) -> _core.Function | None:
        try:
            return None if self.reason else kernel_for(self._pooling, *form)
        except (ValueError, MemoryError):
            return None

    def _per_axis(self, name: str) -> list[int]:
        """A list of the windows, of which one number stands for all axes."""
        values = self._values.get(name, [1])
        if name == "stride" and not values:
            return self._per_axis("kernel")
        return values * self.rank if len(values) == 1 else values

    def _windows(self) -> Sliding:
        lists = kernel, strides, pads, gaps = list(map(self._per_axis, (*_WINDOWS, "dilation")))
        _require(all(len(each) == self.rank for each in lists) and min(kernel + strides + gaps) > 0)
        _require(all(0 <= 2 * pad <= taps for pad, taps in zip(pads, kernel, strict=True)))
        rounding = "ceil" if self._values["ceil_mode"][0] else "floor"
        return Sliding.parse(self.rank, kernel, strides, pads, gaps, rounding)

    def _build(self) -> Pooling:
        _require(self._family != "fractional_max_pool", "poolir has no fractional pooling")
        # Both clear the result and scatter into it, and we would check the indices in another pass.
        _require(self._family != "max_unpool", "PyTorch unpools as fast")
        takes_codes = self._family == "max_pool" and self.rank > 1 and not self._is_backward
        _require(
            self.dtype in (FLOATS | CODES if takes_codes else FLOATS), "no kernel for the dtype"
        )
        windows = None if self._family.startswith("adaptive") else self._windows()
        options: dict[str, object] = {}
        if self._family == "avg_pool":
            counted = "padded" if self._values["count_include_pad"][0] else "valid"
            options["divisor"] = [*self._values["divisor_override"], counted][0]
            _require(0 < abs(next(iter(self._values["divisor_override"]), 1)) < 2**31)
        dtype = np.dtype(getattr(ml_dtypes, self.dtype, self.dtype))
        arguments = (windows, "plane", self._kind, options)
        if not self._is_backward:
            return _builders.forward(dtype, None, *arguments, self.has_indices)
        indices = np.dtype(np.int64) if self.has_indices else None
        return _builders.gradient(dtype, None, indices, None, *arguments)
