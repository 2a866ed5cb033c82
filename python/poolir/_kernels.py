"""The bounded caches of compiled kernels."""

import re
from collections.abc import Hashable
from typing import Any, TypeVar

from poolir import _core
from poolir._compile import compile, compiler_lock
from poolir._ops import Pooling

MAX_KERNELS = 1024
MAX_SHAPES = 3
"""How many exact shapes an op with one channel count gets kernels for. Others share one."""
MAX_CHANNEL_COUNTS = 8
"""The same for channel counts. It is higher because those vary among the layers of one model."""

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")

_kernels: dict[str, _core.Function] = {}
_sets: dict[Pooling, _core.KernelSet] = {}


def remember(cache: dict[_Key, _Value], key: _Key, value: _Value, limit: int) -> _Value:
    """Store a value, in place of the oldest one if the cache is full."""
    with compiler_lock:
        if key not in cache and len(cache) >= limit:
            del cache[next(iter(cache))]
        return cache.setdefault(key, value)


def kernel_set(pooling: Pooling) -> _core.KernelSet:
    """What works out the op's shapes and picks among its kernels: native/KernelSet.h."""
    windows = pooling.windows.per_axis if pooling.windows else []
    new = _core.kernel_set(windows, bool(pooling.numbering), MAX_CHANNEL_COUNTS, MAX_SHAPES)
    return remember(_sets, pooling, new, MAX_KERNELS)


def kernel_for(pooling: Pooling, *form: Any) -> _core.Function:
    """Return a function that takes the operands of `pooling.op(*form)`.

    The compiler checks the op. Its messages lose their place in our own text.
    """
    text = pooling.op(*form).kernel_text()
    try:
        with compiler_lock:
            known = _kernels.get(text)
            return known or remember(_kernels, text, compile(text)["kernel"], MAX_KERNELS)
    except ValueError as error:
        message = re.search(r"error: .*?(expected .*)", str(error))
        raise ValueError(message[1] if message else str(error)) from None
