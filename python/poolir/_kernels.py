"""The bounded cache of compiled kernels."""

from collections.abc import Hashable
from typing import TypeVar

from poolir import _core
from poolir._compile import compile, compiler_lock
from poolir._ops import Op

MAX_KERNELS = 256
MAX_SHAPES = 3
"""How many exact shapes an op with one channel count gets kernels for. Others share one."""
MAX_CHANNEL_COUNTS = 8
"""The same for channel counts. It is higher because those vary among the layers of one model."""

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")

_kernels: dict[str, _core.Function] = {}
_variants: dict[str, set[str]] = {}


def remember(cache: dict[_Key, _Value], key: _Key, value: _Value, limit: int) -> _Value:
    """Store a value, in place of the oldest one if the cache is full."""
    with compiler_lock:
        if key not in cache and len(cache) >= limit:
            del cache[next(iter(cache))]
        return cache.setdefault(key, value)


def _choose_text(op: Op) -> str:
    """Go from any sizes, to these channels, to these sizes, while each step has room."""
    open_axes = (0, *op.layout.axes)
    text = op.with_open_sizes((*open_axes, op.layout.channel_axis)).kernel_text()
    steps = ((op.with_open_sizes(open_axes), MAX_CHANNEL_COUNTS), (op, MAX_SHAPES))
    for narrower, limit in steps:
        specialised = narrower.kernel_text()
        variants = remember(_variants, text, set(), 4 * MAX_KERNELS)
        if specialised not in variants and len(variants) >= limit:
            break
        variants.add(specialised)
        text = specialised
    return text


def kernel_for(op: Op) -> _core.Function:
    """Return a function that takes the op's operands, compiling it if need be."""
    with compiler_lock:
        text = _choose_text(op)
        return _kernels.get(text) or remember(_kernels, text, compile(text)["kernel"], MAX_KERNELS)
