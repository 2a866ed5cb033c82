"""Small random programs on an image, described apart from any framework.

Two right implementations differ by rounding, and a step with a jump would blow that up: a cast to
an integer, or the gradient of a maximum. So the input holds whole numbers, and such steps are drawn
only while every value is still a whole number that its type holds exactly.
"""

import math
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np

LARGEST_INPUT = 11
FLOATS = {"float32": 4096, "float64": 4096, "float16": 2048, "bfloat16": 256}
INTEGERS = {"int8": 127, "uint8": 255, "int16": 4096, "int32": 4096}
LIMITS = FLOATS | INTEGERS
"""The magnitude that a program's values may reach in each type."""


class Step(SimpleNamespace):
    """An `op` and its parameters."""


@dataclass(frozen=True)
class Program:
    """A function of a float32 image and a flag, which gives an image and maybe a gradient."""

    shape: tuple[int, int, int, int]
    """The batch, channels, height and width of the first sample."""
    is_channels_last: bool
    dynamic_axes: tuple[int, ...]
    has_gradient: bool
    """Of half the sum of the result's squares."""
    steps: list[Step]
    seed: int

    def samples(self, dynamic_axes):
        """Two pairs of arguments, with either flag, and with other sizes on the given axes."""
        source = np.random.default_rng(self.seed)
        for number in (0, 1):
            shape = [n + 3 * number * (axis in dynamic_axes) for axis, n in enumerate(self.shape)]
            x = source.integers(-LARGEST_INPUT, LARGEST_INPUT, shape, endpoint=True)
            yield x.astype(np.float32), np.float32([number])


def whole_numbers(step, *shape):
    """The values of a step's constant."""
    return np.random.default_rng(step.seed).integers(0, 4, shape)


def filters(step):
    """Each filter has two weights of 1 or -1, which keeps the values small."""
    source = np.random.default_rng(step.seed)
    weights = np.zeros((step.outputs, step.inputs * step.kernel**2))
    for row in weights:
        row[source.integers(0, len(row), 2)] = source.choice((-1, 1), 2)
    return weights.reshape(step.outputs, step.inputs, step.kernel, step.kernel)


def pooled_sizes(step, sizes):
    for size, kernel, stride, pad in zip(sizes, step.kernel, step.strides, step.pads, strict=True):
        room = size + 2 * pad - (kernel - 1) * step.dilation - 1
        count = (-(-room // stride) if step.is_ceil else room // stride) + 1
        yield count - ((count - 1) * stride >= size + pad)


@dataclass(frozen=True)
class _Value:
    """What is known about the image between two steps."""

    channels: int
    sizes: tuple[int, int]
    dtype: str = "float32"
    bound: float = LARGEST_INPUT
    is_exact: bool = True

    def grown(self, bound, is_exact=True):
        return replace(self, bound=bound, is_exact=self.is_exact and is_exact)


class _Drawer:
    """Each method draws a step and the value after it, or gives None where it does not apply."""

    def __init__(self, rng, has_gradient, has_dynamic_image):
        self.rng, self.has_gradient, self.has_dynamic_image = rng, has_gradient, has_dynamic_image

    def may_select(self, x):
        return x.is_exact or not self.has_gradient

    def pool(self, x, keeps_shape):
        rng = self.rng
        kind = rng.choice(("max", "max", "max", "min", "avg", "avg", "avg", "sum", "lp"))
        selects = kind in ("max", "min")
        if not (self.may_select(x) if selects else x.dtype in FLOATS):
            return None
        kernel = tuple(
            rng.choice((1, 3, 3, 5) if keeps_shape else (1, 2, 2, 3, 3, 4)) for _ in "hw"
        )
        step = Step(op="pool", kind=kind, kernel=kernel, strides=(1, 1), dilation=1, is_ceil=False)
        step.pads = tuple(taps // 2 for taps in kernel)
        step.counts_padding = kind != "avg" or rng.random() < 0.5
        if not keeps_shape:
            step.strides = tuple(rng.choice((1, 2, 2, 3)) for _ in kernel)
            step.pads = rng.choice((step.pads, (0, 0)))
            step.dilation = rng.choice((1, 1, 1, 2)) if selects else 1
            step.is_ceil = (selects or not step.counts_padding) and rng.random() < 0.3
        if min(x.sizes) < max(kernel) * step.dilation:
            return None
        taps = math.prod(kernel)
        bound = {"sum": x.bound * taps, "lp": (x.bound**2 + 1) * taps}.get(kind, x.bound)
        y = x.grown(bound, kind not in ("avg", "lp"))
        return step, replace(y, sizes=tuple(pooled_sizes(step, x.sizes)))

    def adaptive(self, x, keeps_shape):
        if keeps_shape or x.dtype in INTEGERS or self.has_dynamic_image or min(x.sizes) < 2:
            return None
        sizes = self.rng.choice(((1, 1), (1, 2), (2, 2)))
        return Step(op="adaptive", sizes=sizes), replace(x, sizes=sizes, is_exact=False)

    def unpool(self, x, keeps_shape):
        """Keeps the maximum of each 2x2 window in its place, by its index."""
        if self.has_gradient or not x.is_exact or x.dtype != "float32" or min(x.sizes) < 2:
            return None
        return Step(op="unpool"), x

    def gate(self, x, keeps_shape):
        """Adds a global pooling of the image to it."""
        kind = self.rng.choice(("max", "avg"))
        if not (self.may_select(x) if kind == "max" else x.dtype in FLOATS):
            return None
        return Step(op="gate", kind=kind), x.grown(2 * x.bound, kind == "max")

    def convolution(self, x, keeps_shape):
        if x.dtype not in ("float32", "float64"):
            return None
        outputs = x.channels if keeps_shape else self.rng.randint(2, 20)
        step = Step(op="convolution", inputs=x.channels, outputs=outputs)
        step.kernel, step.seed = self.rng.choice((1, 3)), self.rng.getrandbits(16)
        return step, replace(x, channels=outputs, bound=2 * x.bound)

    def norm(self, x, keeps_shape):
        if x.dtype not in ("float32", "float64") or math.prod(x.sizes) == 1:
            return None
        kind = self.rng.choice(("group", "group", "layer", "batch", "softmax"))
        groups = self.rng.choice([n for n in (1, 2, 3, x.channels) if x.channels % n == 0])
        return Step(op="norm", kind=kind, groups=groups), x.grown(8, is_exact=False)

    def power(self, x, keeps_shape):
        """A fractional power is that of one more than the square."""
        exponent = self.rng.choice((2, 2, 2, 3, 0.5, 0.75, -1.5))
        if isinstance(exponent, int):
            return Step(op="power", exponent=exponent), x.grown(x.bound**exponent)
        if x.dtype in INTEGERS:
            return None
        return Step(op="power", exponent=exponent), x.grown(x.bound**2 + 1, is_exact=False)

    def activation(self, x, keeps_shape):
        choices = ["relu", "relu", "relu6"] * self.may_select(x)
        choices += ["mask", "remainder"] * (x.is_exact and not self.has_gradient)
        smooth = ["tanh", "sigmoid", "gelu", "silu", "sin", "atan"] * (x.dtype in FLOATS)
        name = self.rng.choice(choices + smooth)
        return Step(op=name), x.grown(x.bound, name not in smooth)

    def cast(self, x, keeps_shape):
        may_jump = x.is_exact and not self.has_gradient
        dtype = self.rng.choice([*FLOATS, *(INTEGERS if may_jump else ())])
        return None if keeps_shape else (Step(op="cast", dtype=dtype), replace(x, dtype=dtype))

    def constant(self, x, keeps_shape):
        """Adds a constant for each channel, which may be the maximum of a constant image."""
        side = self.rng.choice((1, 2))
        step = Step(op="constant", channels=x.channels, side=side, seed=self.rng.getrandbits(16))
        return step, x.grown(x.bound + 3)

    def branches(self, x, keeps_shape):
        """Two lists of steps, of which the flag chooses one, or whose results are joined."""
        op = self.rng.choice(("choose", "choose", "add", "add" if keeps_shape else "concatenate"))
        (first, a), (second, b) = (self.steps(x, count, keeps_shape=True) for count in (2, 1))
        bound = a.bound + b.bound if op == "add" else max(a.bound, b.bound)
        y = x.grown(bound, a.is_exact and b.is_exact)
        channels = x.channels * (2 if op == "concatenate" else 1)
        return Step(op=op, first=first, second=second), replace(y, channels=channels)

    def loop(self, x, keeps_shape):
        """Runs its body twice, so it must also be one that could be drawn for the second turn."""
        state = self.rng.getstate()
        body, y = self.steps(x, 2, keeps_shape=True)
        self.rng.setstate(state)
        again, y = self.steps(y, 2, keeps_shape=True)
        return (Step(op="loop", body=body), y) if again == body else None

    def steps(self, x, count, keeps_shape):
        """One of the steps is a pooling."""
        others = [self.pool, self.gate, self.convolution, self.norm, self.constant, self.adaptive]
        others += [self.power, self.power, self.activation, self.activation, self.cast, self.cast]
        others += [self.unpool]
        others += [] if keeps_shape else [self.branches, self.branches, self.loop, self.loop]
        steps, place = [], self.rng.randrange(count)
        for position in range(count):
            for _ in range(20):
                drawn = (self.pool if position == place else self.rng.choice(others))(
                    x, keeps_shape
                )
                if drawn and drawn[1].bound <= LIMITS[drawn[1].dtype]:
                    steps.append(drawn[0])
                    x = drawn[1]
                    break
        return steps, x


def draw_program(rng):
    # A size of 1 cannot be dynamic in an export.
    dynamic_axes = rng.choice(((), (), (), (0,), (0, 2, 3)))
    batch = rng.randint(2 if dynamic_axes else 1, 3)
    shape = (batch, rng.randint(3, 20), rng.randint(10, 24), rng.randint(10, 24))
    has_gradient = rng.random() < 0.3
    drawer = _Drawer(rng, has_gradient, has_dynamic_image=2 in dynamic_axes)
    x, steps = _Value(shape[1], shape[2:]), []
    if rng.random() < 0.35:
        cast, x = drawer.cast(x, keeps_shape=False)
        steps.append(cast)
    steps += drawer.steps(x, rng.randint(2, 4), keeps_shape=False)[0]
    return Program(
        shape, rng.random() < 0.5, dynamic_axes, has_gradient, steps, rng.getrandbits(32)
    )
