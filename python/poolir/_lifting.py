"""Series and plain images, which the ops take as batches of 2-D or 3-D images.

A series is an image of one row, and a plain array is one channel of one sample. Adding those axes
of size 1 moves no data and changes no index.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from poolir import _arguments
from poolir._arrays import Array, as_array
from poolir._geometry import Layout


def is_lifted(rank: int, array: object) -> bool:
    """Whether a call on this array needs a `Lift`."""
    return rank == 1 or getattr(array, "ndim", None) == rank


def _row_sizes(name: str, value: object) -> object:
    return None if value is None else (1, *_arguments.spread(name, value, 1))


def _row_padding(padding: Any) -> object:
    if isinstance(padding, str):
        return padding
    is_pair = _arguments.is_sequence(padding) and len(padding) == 2
    return (0, padding) if is_pair else (0, *_arguments.spread("padding", padding, 1))


class Lift:
    """Adds the missing axes to the arguments of a call, and takes them off its results."""

    def __init__(self, rank: int, name: str, shape: Sequence[int], layout_name: object) -> None:
        layout = Layout.parse(layout_name, rank)
        is_plain = len(shape) == rank and layout.name != "blocked"
        if not is_plain:
            layout.check(name, tuple(shape))
        self._is_row, self._dimensions = rank == 1, len(shape)
        self.rank = max(rank, 2)
        self.layout = "channels_first" if is_plain else layout.name
        row_axis = 2 if is_plain else layout.axes.start
        self._added = (0, 1) * is_plain + (row_axis,) * self._is_row

    def sizes(self, name: str, value: object) -> object:
        """Lift an argument that has a size for each spatial axis."""
        return _row_sizes(name, value) if self._is_row else value

    def windows(self, arguments: tuple[object, ...]) -> tuple[object, ...]:
        """Lift an output size alone, or the five arguments of sliding windows."""
        if len(arguments) == 1:
            return (self.sizes("output_size", arguments[0]),)
        kernel, strides, padding, dilations, rounding = arguments
        if kernel is None or not self._is_row:
            return arguments
        sizes = _row_sizes("kernel", kernel), _row_sizes("strides", strides)
        return (*sizes, _row_padding(padding), _row_sizes("dilations", dilations), rounding)

    def shape(self, name: str, shape: object) -> tuple[int, ...]:
        return self._with_axes(name, list(_arguments.shape(name, shape)))

    def _with_axes(self, name: str, sizes: list[int]) -> tuple[int, ...]:
        if len(sizes) != self._dimensions:
            raise ValueError(
                f"expected {name} to have {self._dimensions} dimensions, found shape {tuple(sizes)}"
            )
        for axis in self._added:
            sizes.insert(axis, 1)
        return tuple(sizes)

    def lowered(self, shape: Sequence[Any]) -> tuple[int, ...]:
        return tuple(size for axis, size in enumerate(shape) if axis not in self._added)

    def _array(self, name: str, value: object) -> Array:
        array = as_array(name, value)
        return np.asarray(array).reshape(self._with_axes(name, list(array.shape)))

    def run(
        self, run: Callable[..., Any], arrays: Mapping[str, object], arguments: tuple[object, ...]
    ) -> Any:
        """Call a dispatcher's `run` with the lifted arrays and the arguments, already lifted."""
        lifted = (
            None if each is None else self._array(name, each) for name, each in arrays.items()
        )
        given = tuple(lifted)
        try:
            results = run(given, arguments)
        except ValueError as error:
            error.add_note(f"Shapes are shown with the added axes {self._added} of size 1.")
            raise
        values, *indices = results if isinstance(results, tuple) else (results,)
        out = arrays["out"]
        values = values.squeeze(self._added) if out is None else as_array("out", out)
        return (values, indices[0].squeeze(self._added)) if indices else values
