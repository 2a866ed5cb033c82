"""The pooling functions. Each takes the number of spatial axes first, which its twins bind."""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast

import numpy as np

from poolir import _arguments, _builders
from poolir._arrays import Array, DLPackArray, as_array
from poolir._builders import Request
from poolir._dispatch import Dispatcher
from poolir._geometry import Layout, parse_windows, pooled_shape
from poolir._kernels import kernel_for
from poolir._lifting import Lift, is_lifted
from poolir._ops import Op
from poolir._options import Options

Sizes = int | Sequence[int]
Padding = int | str | Sequence[int | Sequence[int]]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def _verified(build: Callable[..., Op]) -> Callable[..., Op]:
    """Let the compiler check a builder's ops. Its messages lose their place in our own text."""

    def build_and_verify(*arguments: object) -> Op:
        op = build(*arguments)
        try:
            kernel_for(op)
        except ValueError as error:
            message = re.search(r"error: .*?(expected .*)", str(error))
            raise ValueError(message[1] if message else str(error)) from None
        return op

    return build_and_verify


run_forward = Dispatcher(_verified(_builders.forward), ("x", "out", "indices")).run
run_gradient = Dispatcher(_verified(_builders.gradient), ("dy", "x", "indices", "out")).run
_run_unpool = Dispatcher(_verified(_builders.unpool), ("values", "indices", "out"), required=2).run


def _lift_request(name: str, array: object, request: Request) -> tuple[Lift, Request]:
    rank, kind, windows, layout, index_encoding, options = request
    lift = Lift(rank, name, as_array(name, array).shape, layout)
    return lift, (lift.rank, kind, lift.windows(windows), lift.layout, index_encoding, options)


def _forward(x: object, out: object, request: Request, return_indices: bool) -> Any:
    if not is_lifted(request[0], x):
        return run_forward((x, out, None), (request, return_indices))
    lift, request = _lift_request("x", x, request)
    return lift.run(run_forward, {"x": x, "out": out, "indices": None}, (request, return_indices))


def _gradient(arrays: tuple[object, ...], request: Request, input_shape: object) -> Array:
    if not is_lifted(request[0], arrays[0]):
        return cast("Array", run_gradient(arrays, (request, input_shape)))
    lift, request = _lift_request("dy", arrays[0], request)
    shape = None if input_shape is None else lift.shape("input_shape", input_shape)
    named = dict(zip(("dy", "x", "indices", "out"), arrays, strict=True))
    return cast("Array", lift.run(run_gradient, named, (request, shape)))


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

    `x` has a batch and channels in `layout`, or is a plain array of the spatial axes alone.
    `strides` defaults to the kernel. `padding` is one size, a size or a (begin, end) pair per
    axis, "same_upper" or "same_lower". `rounding` is "floor", "ceil" or "ceil_keep", and `layout`
    "channels_first", "channels_last" or "blocked". The options are `divisor`, `p`, `nan`,
    `empty_value`, `int_rounding`, `input_zero_point`, `output_zero_point` and `scale`.

    Returns the values, in `out` if that is given. With `return_indices` it returns the values
    and their indices, in the encoding "plane", "tensor" or "window".
    """
    windows = (kernel, strides, padding, dilations, rounding)
    request = (rank, kind, windows, layout, index_encoding, options)
    return _forward(x, out, request, return_indices)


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
    return _forward(x, out, request, return_indices)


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
    return _gradient((dy, x, indices, out), request, input_shape)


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
    return _gradient((dy, x, indices, out), request, input_shape)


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
    if not is_lifted(rank, values):
        arguments = (rank, output_size, windows, layout, index_encoding)
        return cast("Array", _run_unpool((values, indices, out), arguments))
    lift = Lift(rank, "values", as_array("values", values).shape, layout)
    lifted = (lift.rank, lift.sizes("output_size", output_size), lift.windows(windows), lift.layout)
    named = {"values": values, "indices": indices, "out": out}
    return cast("Array", lift.run(_run_unpool, named, (*lifted, index_encoding)))


def output_shape(
    input_shape: Sequence[int],
    kernel: Sizes,
    strides: Sizes | None = None,
    padding: Padding = 0,
    dilations: Sizes = 1,
    rounding: str = "floor",
    layout: str = "channels_first",
) -> tuple[int, ...]:
    """Return the shape that `pool1d`, `pool2d` or `pool3d` gives for an input of `input_shape`.

    Three sizes are a batch of series, unless `kernel` has three values too.
    """
    shape = _arguments.shape("input_shape", input_shape)
    is_volume = len(shape) == 3 and np.shape(kernel) == (3,)
    other_axes = 3 if layout == "blocked" else 0 if len(shape) < 3 or is_volume else 2
    lift = Lift(min(max(len(shape) - other_axes, 1), 3), "input_shape", shape, layout)
    windows = parse_windows(
        lift.rank, lift.windows((kernel, strides, padding, dilations, rounding))
    )
    image = lift.shape("input_shape", shape)
    return lift.lowered(pooled_shape("input_shape", image, Layout(lift.layout, lift.rank), windows))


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
