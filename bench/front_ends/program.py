"""What a front end is asked for, and what it gives."""

import dataclasses
import importlib
from collections.abc import Callable

from bench.layers import Layer, Sizes
from bench.reference import Array


@dataclasses.dataclass(frozen=True)
class Request:
    layer: Layer
    layout: str
    x: Array
    dy: Array | None = None
    """Asks for the gradient, as a function of x and dy."""

    @property
    def arguments(self) -> list[Array]:
        return [self.x] if self.dy is None else [self.x, self.dy]

    @property
    def spatial_axes(self) -> Sizes:
        first = 1 if self.layout == "channels_last" else 2
        return tuple(range(first, first + self.layer.rank))


@dataclasses.dataclass(frozen=True)
class Program:
    text: str
    """A module whose function @main takes the request's arguments."""
    run: Callable[[], Array]
    """Computes the result in the front end itself."""


ROUTES = {
    "jax": ("from_jax", "stablehlo"),
    "iree-input": ("from_jax", "input"),
    "iree-global": ("from_jax", "global-optimization"),
    "torch-linalg": ("from_torch", "linalg-on-tensors"),
    "torch-tosa": ("from_torch", "tosa"),
    "torch-stablehlo": ("from_torch", "stablehlo"),
    "tflite": ("from_tflite", "tosa"),
}
"""The module that drives each route's front end, and the form that it is asked for."""


def emit(route: str, request: Request) -> Program | None:
    """Gives None if the front end cannot express the request."""
    module, form = ROUTES[route]
    return importlib.import_module(f"bench.front_ends.{module}").emit(request, form)
