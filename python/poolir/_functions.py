"""The pooling functions. Each takes the number of spatial axes first, which its twins bind."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast

from poolir import _arguments, _builders
from poolir._arrays import Array, DLPackArray
from poolir._dispatch import Dispatcher
from poolir._geometry import Layout, Sliding, pooled_shape
from poolir._options import Options

Sizes = int | Sequence[int]
Padding = int | str | Sequence[int | Sequence[int]]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

run_forward = Dispatcher(_builders.forward, ("x", "out", "indices")).run
run_gradient = Dispatcher(_builders.gradient, ("dy", "x", "indices", "out")).run
_run_unpool = Dispatcher(_builders.unpool, ("values", "indices", "out"), required=2).run


def with_rank(
    function: Callable[Concatenate[int, _Parameters], _Result], rank: int
) -> Callable[_Parameters, _Result]:
    """Bind the number of spatial axes: `pool` becomes `pool2d`, and `pool_grad` `pool2d_grad`."""
    bound = functools.partial(function, rank)
    name = function.__name__.replace("pool", f"pool{rank}d")
    # help() shows no signature for a partial, but a Python wrapper would slow a call by a fifth.
    parameters = inspect.signature(bound).parameters.values()
    signature = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    manual = f"{name}{signature}\n\n{inspect.getdoc(function)}"
    vars(bound).update(__name__=name, __qualname__=name, __doc__=manual)
    return bound


def pool(
    rank: int,
    /,
    x: DLPackArray,
    kind: str,
    kernel: Sizes,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    return_indices: bool = False,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Any:
    """Reduce each sliding window of `x` to its "max", "min", "avg" or "lp" norm.

    `strides` defaults to the kernel. `padding` is one size, a size or a (begin, end) pair per
    axis, "same_upper" or "same_lower". `rounding` is "floor", "ceil" or "ceil_keep", and `layout`
    "channels_first", "channels_last" or "blocked". The options are `divisor`, `p`, `nan`,
    `empty_value`, `int_rounding`, `input_zero_point`, `output_zero_point` and `scale`.

    Returns the values, in `out` if that is given. With `return_indices` it returns the values
    and their indices, in the encoding "plane", "tensor" or "window".
    """
    windows = (kernel, strides, padding, dilations, rounding)
    request = (rank, kind, windows, layout, index_encoding, options)
    return run_forward((x, out, None), (request, return_indices))


def adaptive_pool(
    rank: int,
    /,
    x: DLPackArray,
    kind: str,
    output_size: Sizes,
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    return_indices: bool = False,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Any:
    """Pool `x` to the spatial size `output_size`. A size of 1 is global pooling.

    The other arguments and the results are those of `pool2d`.
    """
    request = (rank, kind, (output_size,), layout, index_encoding, options)
    return run_forward((x, out, None), (request, return_indices))


def pool_grad(
    rank: int,
    /,
    dy: DLPackArray,
    x: DLPackArray | None,
    kind: str,
    kernel: Sizes,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    indices: DLPackArray | None = None,
    input_shape: Sequence[int] | None = None,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Array:
    """Return the gradient of `x`, given the gradient `dy` of the values pooled from it.

    The other arguments are those of the forward call. With `input_shape`, `x` may be None for
    "avg", and for "max" and "min" when the forward call's `indices` are given.
    """
    windows = (kernel, strides, padding, dilations, rounding)
    request = (rank, kind, windows, layout, index_encoding, options)
    dx: Array = run_gradient((dy, x, indices, out), (request, input_shape))
    return dx


def adaptive_pool_grad(
    rank: int,
    /,
    dy: DLPackArray,
    x: DLPackArray | None,
    kind: str,
    output_size: Sizes,
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    indices: DLPackArray | None = None,
    input_shape: Sequence[int] | None = None,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Array:
    """Return the gradient of `x` under adaptive pooling, as `pool2d_grad` does for windows."""
    request = (rank, kind, (output_size,), layout, index_encoding, options)
    dx: Array = run_gradient((dy, x, indices, out), (request, input_shape))
    return dx


def unpool(
    rank: int,
    /,
    values: DLPackArray,
    indices: DLPackArray,
    output_size: Sizes,
    *,
    layout: str = "channels_first",
    index_encoding: str = "plane",
    kernel: Sizes | None = None,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    out: DLPackArray | None = None,
) -> Array:
    """Write each value at its index into zeros of the spatial size `output_size`.

    Indices in the encoding "window" need the windows of the forward call.
    """
    windows = (kernel, strides, padding, dilations, rounding)
    x: Array = _run_unpool(
        (values, indices, out), (rank, output_size, windows, layout, index_encoding)
    )
    return x


def output_shape(
    input_shape: Sequence[int],
    kernel: Sizes,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    layout: str = "channels_first",
) -> tuple[int, ...]:
    """Return the shape that `pool2d` or `pool3d` gives for an input of `input_shape`."""
    shape = _arguments.shape("input_shape", input_shape)
    rank = min(max(len(shape) - (3 if layout == "blocked" else 2), 2), 3)
    windows = Sliding.parse(rank, kernel, strides, padding, dilations, rounding)
    pooled = pooled_shape("input_shape", shape, Layout.parse(layout, rank), windows)
    return cast("tuple[int, ...]", pooled)


pool2d = with_rank(pool, 2)
pool3d = with_rank(pool, 3)
adaptive_pool2d = with_rank(adaptive_pool, 2)
adaptive_pool3d = with_rank(adaptive_pool, 3)
pool2d_grad = with_rank(pool_grad, 2)
pool3d_grad = with_rank(pool_grad, 3)
adaptive_pool2d_grad = with_rank(adaptive_pool_grad, 2)
adaptive_pool3d_grad = with_rank(adaptive_pool_grad, 3)
unpool2d = with_rank(unpool, 2)
unpool3d = with_rank(unpool, 3)
