"""The pooling functions. Each takes the number of spatial axes first, which its twins bind."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast

import numpy as np

from poolir import _arguments, _builders
from poolir._arrays import Array, DLPackArray, Input
from poolir._detours import detour
from poolir._dispatch import Dispatcher
from poolir._geometry import Layout, Sliding, pooled_shape
from poolir._options import Options

Sizes = int | Sequence[int]
Padding = int | str | Sequence[int | Sequence[int]]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

run_forward = Dispatcher(_builders.forward, {"x": True, "out": False}, detour=detour).run
_run_gradient = Dispatcher(
    _builders.gradient, {"dy": False, "x": True, "indices": False, "out": True}
).run
_run_unpool = Dispatcher(
    _builders.unpool, {"values": False, "indices": False, "out": True}, required=2
).run


def _gradient(
    arrays: tuple[object, ...], arguments: tuple[Any, ...], output_size: object, input_shape: object
) -> Array:
    if input_shape is None and arrays[1] is None:
        raise ValueError("expected x or input_shape, found neither")
    if input_shape is not None and type(input_shape) is not tuple:
        input_shape = _arguments.shape("input_shape", input_shape)
    return cast("Array", _run_gradient(arrays, arguments, output_size, input_shape))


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
    x: Input,
    kind: str,
    kernel: Sizes,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    axes: Sizes | None = None,
    return_indices: bool = False,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Any:
    """Reduce each sliding window of `x` to its "max", "min", "avg", "sum" or "lp" norm.

    `x` has a batch and channels in `layout`, only channels, or neither; or `axes` names its
    spatial axes. The mask of a masked array counts as missing data.
    `strides` defaults to the kernel. `padding` is one size, a size or a (begin, end) pair per
    axis, "same_upper" or "same_lower". `rounding` is "floor", "ceil" or "ceil_keep", and `layout`
    "channels_first", "channels_last" or "blocked". The options are `pad_mode`, `pad_value`,
    `divisor`, `p`, `nan`, `min_count`, `empty_value`, `int_rounding`, `input_zero_point`,
    `output_zero_point` and `scale`.

    Returns the values, in `out` if that is given. With `return_indices` it returns the values
    and their indices, in the encoding "plane", "tensor" or "window".
    """
    windows = (kernel, strides, padding, dilations, rounding)
    arguments = (rank, windows, layout, axes, index_encoding, kind, options, return_indices)
    return run_forward((x, out, None), arguments)


def adaptive_pool(
    rank: int,
    /,
    x: Input,
    kind: str,
    output_size: Sizes,
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    axes: Sizes | None = None,
    return_indices: bool = False,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Any:
    """Pool `x` to the spatial size `output_size`. A size of 1 is global pooling.

    The other arguments and the results are those of `pool2d`.
    """
    arguments = (rank, None, layout, axes, index_encoding, kind, options, return_indices)
    return run_forward((x, out, None), arguments, output_size)


def pool_grad(
    rank: int,
    /,
    dy: Input,
    x: Input | None,
    kind: str,
    kernel: Sizes,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    axes: Sizes | None = None,
    indices: Input | None = None,
    input_shape: Sequence[int] | None = None,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Array:
    """Return the gradient of `x`, given the gradient `dy` of the values pooled from it.

    The other arguments are those of the forward call. With `input_shape`, `x` may be None for
    "avg" unless it ignores NaN, and for "max" and "min" when the forward call's `indices` are
    given.
    """
    windows = (kernel, strides, padding, dilations, rounding)
    arguments = (rank, windows, layout, axes, index_encoding, kind, options)
    return _gradient((dy, x, indices, out), arguments, None, input_shape)


def adaptive_pool_grad(
    rank: int,
    /,
    dy: Input,
    x: Input | None,
    kind: str,
    output_size: Sizes,
    layout: str = "channels_first",
    out: DLPackArray | None = None,
    *,
    axes: Sizes | None = None,
    indices: Input | None = None,
    input_shape: Sequence[int] | None = None,
    index_encoding: str = "plane",
    **options: Unpack[Options],
) -> Array:
    """Return the gradient of `x` under adaptive pooling, as `pool2d_grad` does for windows."""
    arguments = (rank, None, layout, axes, index_encoding, kind, options)
    return _gradient((dy, x, indices, out), arguments, output_size, input_shape)


def unpool(
    rank: int,
    /,
    values: Input,
    indices: Input,
    output_size: Sizes,
    *,
    axes: Sizes | None = None,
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
    if kernel is None and repr(windows) != repr((None, None, 0, 1, "floor")):
        raise ValueError(
            "expected a kernel with strides, padding, dilations or rounding, found none"
        )
    arguments = (rank, None if kernel is None else windows, layout, axes, index_encoding)
    return cast("Array", _run_unpool((values, indices, out), arguments, output_size))


def output_shape(
    input_shape: Sequence[int],
    kernel: Sizes,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    layout: str = "channels_first",
    *,
    axes: Sizes | None = None,
) -> tuple[int, ...]:
    """Return the shape that `pool1d`, `pool2d` or `pool3d` gives for an input of `input_shape`.

    The number of spatial axes is that of `axes`, or of a `kernel` that is a sequence. Otherwise
    three sizes are a batch of series.
    """
    shape = _arguments.shape("input_shape", input_shape)
    other_axes = 3 if layout == "blocked" else 0 if len(shape) < 3 else 2
    rank = len(shape) - other_axes
    if axes is not None or _arguments.is_sequence(kernel):
        rank = np.size(kernel if axes is None else axes)
    rank = min(max(rank, 1), 3)
    spatial = Layout.parse(layout, rank).axes_of("input_shape", len(shape), axes)
    windows = Sliding.parse(rank, kernel, strides, padding, dilations, rounding)
    return cast("tuple[int, ...]", pooled_shape("input_shape", shape, spatial, windows))


pool1d = with_rank(pool, 1)
pool2d = with_rank(pool, 2)
pool3d = with_rank(pool, 3)
adaptive_pool1d = with_rank(adaptive_pool, 1)
adaptive_pool2d = with_rank(adaptive_pool, 2)
adaptive_pool3d = with_rank(adaptive_pool, 3)
pool1d_grad = with_rank(pool_grad, 1)
pool2d_grad = with_rank(pool_grad, 2)
pool3d_grad = with_rank(pool_grad, 3)
adaptive_pool1d_grad = with_rank(adaptive_pool_grad, 1)
adaptive_pool2d_grad = with_rank(adaptive_pool_grad, 2)
adaptive_pool3d_grad = with_rank(adaptive_pool_grad, 3)
unpool1d = with_rank(unpool, 1)
unpool2d = with_rank(unpool, 2)
unpool3d = with_rank(unpool, 3)
