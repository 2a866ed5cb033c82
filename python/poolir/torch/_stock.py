"""What we assume of PyTorch's ops, and which of them another library has taken over."""

import re

import torch

_WINDOWS = "int[] kernel_size, int[] stride, int[] padding"
_MAX = f"{_WINDOWS}, int[] dilation, bool ceil_mode"
_AVG = f"{_WINDOWS}, bool ceil_mode, bool count_include_pad, int? divisor_override"
_FRACTIONAL = "int[] kernel_size, int[] output_size"
_FORWARD, _BACKWARD = "Tensor self", "Tensor grad_output, Tensor self"
_PAIR = "(Tensor, Tensor)"

_IN_TWO_RANKS = {
    "max_pool{}d": f"({_FORWARD}, {_MAX}) -> Tensor",
    "max_pool{}d_with_indices": f"({_FORWARD}, {_MAX}) -> {_PAIR}",
    "max_pool{}d_with_indices_backward": f"({_BACKWARD}, {_MAX}, Tensor indices) -> Tensor",
    "avg_pool{}d": f"({_FORWARD}, {_AVG}) -> Tensor",
    "avg_pool{}d_backward": f"({_BACKWARD}, {_AVG}) -> Tensor",
    "adaptive_max_pool{}d": f"({_FORWARD}, int[] output_size) -> {_PAIR}",
    "adaptive_max_pool{}d_backward": f"({_BACKWARD}, Tensor indices) -> Tensor",
    "_adaptive_avg_pool{}d": f"({_FORWARD}, SymInt[] output_size) -> Tensor",
    "_adaptive_avg_pool{}d_backward": f"({_BACKWARD}) -> Tensor",
    "fractional_max_pool{}d": f"({_FORWARD}, {_FRACTIONAL}, Tensor random_samples) -> {_PAIR}",
    "fractional_max_pool{}d_backward": f"({_BACKWARD}, {_FRACTIONAL}, Tensor indices) -> Tensor",
}
_UNPOOL = f"{_FORWARD}, Tensor indices, SymInt[] output_size"

SCHEMAS = {
    **{name.format(rank): schema for name, schema in _IN_TWO_RANKS.items() for rank in (2, 3)},
    "max_pool1d": _IN_TWO_RANKS["max_pool{}d"],
    "max_unpool2d": f"({_UNPOOL}) -> Tensor",
    "max_unpool3d": f"({_UNPOOL}, int[] stride, int[] padding) -> Tensor",
    "mean.dim": f"({_FORWARD}, int[]? dim, bool keepdim, *, ScalarType? dtype) -> Tensor",
}
"""The ops of native/torch/Overrides.cpp, without the defaults, which no kernel sees."""

REPLACED = "another library's kernel"
"""The reason in the report. Such a kernel may compute anything, so it keeps all its calls."""

_UNSEEN = re.compile(r"=[^,)]+|(?<=\[)\d(?=\])")

_MADE_OF = {
    "max_pool1d": "max_pool2d_with_indices",
    "max_pool2d": "max_pool2d_with_indices",
    "max_pool3d": "max_pool3d_with_indices",
}


def check_schemas() -> None:
    """Raise RuntimeError unless each op takes and returns what our kernel for it does."""
    for op, expected in SCHEMAS.items():
        name, _, overload = op.partition(".")
        schema = str(torch._C._get_schema(f"aten::{name}", overload))
        if (found := _UNSEEN.sub("", schema)) != f"aten::{op}{expected}":
            raise RuntimeError(f"expected the schema aten::{op}{expected}, found {found}")


def _count_hidden(op: str) -> int:
    """The dispatcher lists a kernel as inactive while a later one hides it."""
    key = "CompositeImplicitAutograd[alias]" if op in _MADE_OF else "CPU"
    table: str = torch._C._dispatch_dump(f"aten::{op}")
    return table.count(f"\n{key} (inactive):")


def replaced_ops() -> list[str]:
    """Before ours are installed: the ops whose calls reach a kernel that is not PyTorch's."""
    return [op for op in SCHEMAS if _count_hidden(op) or _count_hidden(_MADE_OF.get(op, op))]


def bypasses_later_kernel(op: str) -> bool:
    """Whether our kernel for the op would skip one that was registered after ours."""
    return op in _MADE_OF and _count_hidden(_MADE_OF[op]) > 1
