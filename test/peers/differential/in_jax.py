"""A drawn program in JAX. Its arguments and results are channels-first, whatever it is inside."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from differential.drawing import filters, pooled_sizes, whole_numbers

_ELEMENTWISE = {
    "relu": jax.nn.relu,
    "relu6": lambda x: jnp.where(x < 6, jax.nn.relu(x), 6),
    "mask": lambda x: (x > 1).astype(x.dtype),
    "remainder": lambda x: x % 5,
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
    "gelu": lambda x: x * (1 + lax.erf(x * 0.5**0.5)) / 2,
    "silu": jax.nn.silu,
    "sin": jnp.sin,
    "atan": jnp.arctan,
}


class _Tracer:
    def __init__(self, is_channels_last, flag):
        self.flag = flag
        self.layout = "NHWC" if is_channels_last else "NCHW"
        self.channels, *self.spatial = map(self.layout.index, "CHW")

    def per_axis(self, spatial, others):
        given = dict(zip(self.spatial, spatial, strict=True))
        return [given.get(axis, others) for axis in range(4)]

    def select(self, kind, x, *window, **more):
        if jnp.issubdtype(x.dtype, jnp.integer):
            low, high = jnp.iinfo(x.dtype).min, jnp.iinfo(x.dtype).max
        else:
            low, high = -np.inf, np.inf
        start, reducer = (low, lax.max) if kind == "max" else (high, lax.min)
        return lax.reduce_window(x, np.array(start, x.dtype), reducer, *window, **more)

    def pool(self, step, x):
        sizes = [x.shape[axis] for axis in self.spatial]
        axes = zip(
            sizes, pooled_sizes(step, sizes), step.kernel, step.strides, step.pads, strict=True
        )
        pads = [
            (pad, max(pad, (count - 1) * stride + (kernel - 1) * step.dilation + 1 - size - pad))
            for size, count, kernel, stride, pad in axes
        ]
        window = (self.per_axis(step.kernel, 1), self.per_axis(step.strides, 1))
        window += (self.per_axis(pads, (0, 0)),)
        if step.kind in ("max", "min"):
            dilations = self.per_axis([step.dilation] * 2, 1)
            return self.select(step.kind, x, *window, window_dilation=dilations)

        def total(image):
            return lax.reduce_window(image, np.zeros((), x.dtype), lax.add, *window)

        if step.kind == "avg":
            ones = jnp.ones(self.per_axis(sizes, 1), x.dtype)
            return total(x) / (math.prod(step.kernel) if step.counts_padding else total(ones))
        return total(x) if step.kind == "sum" else jnp.sqrt(total(x**2) + 1)

    def adaptive(self, step, x):
        for axis, count in zip(self.spatial, step.sizes, strict=True):
            size = x.shape[axis]
            ends = ((n * size // count, -(-(n + 1) * size // count)) for n in range(count))
            cells = [lax.slice_in_dim(x, *each, axis=axis) for each in ends]
            x = jnp.concatenate([cell.mean(axis, keepdims=True) for cell in cells], axis)
        return x

    def unpool(self, step, x):
        window = self.per_axis((2, 2), 1)
        y, backward = jax.vjp(lambda image: self.select("max", image, window, window, "VALID"), x)
        return backward(y)[0]

    def norm(self, step, x):
        def standardize(values, axes):
            mean, variance = values.mean(axes, keepdims=True), values.var(axes, keepdims=True)
            return (values - mean) * lax.rsqrt(variance + 1)

        match step.kind:
            case "group":
                at = self.channels
                split = (*x.shape[:at], step.groups, x.shape[at] // step.groups, *x.shape[at + 1 :])
                axes = tuple(axis for axis in range(1, 5) if axis != at)
                return standardize(x.reshape(split), axes).reshape(x.shape)
            case "layer":
                return standardize(x, self.channels)
            case "batch":
                return standardize(x, (0, *self.spatial))
            case "softmax":
                return jax.nn.softmax(x, self.channels)

    def apply_step(self, step, x):
        match step.op:
            case "pool" | "adaptive" | "unpool" | "norm":
                return getattr(self, step.op)(step, x)
            case "gate":
                reduce = jnp.max if step.kind == "max" else jnp.mean
                return x + reduce(x, self.spatial, keepdims=True)
            case "convolution":
                weights, numbers = filters(step).astype(x.dtype), (self.layout, "OIHW", self.layout)
                return lax.conv_general_dilated(x, weights, (1, 1), "SAME", None, None, numbers)
            case "power":
                return (x if isinstance(step.exponent, int) else x * x + 1) ** step.exponent
            case "cast":
                return (jnp.abs(x) if step.dtype == "uint8" else x).astype(step.dtype)
            case "constant":
                values = whole_numbers(step, 1, step.channels, step.side, step.side)
                image = np.moveaxis(values, 1, self.channels).astype(x.dtype)
                window = self.per_axis([step.side] * 2, 1)
                is_pooled = step.side > 1
                return x + (
                    self.select("max", image, window, window, "VALID") if is_pooled else image
                )
            case "loop":
                return lax.fori_loop(0, 2, lambda _, y: self.apply_steps(step.body, y), x)
            case "choose":
                return lax.cond(
                    self.flag[0] > 0,
                    lambda: self.apply_steps(step.first, x),
                    lambda: self.apply_steps(step.second, x),
                )
            case "add" | "concatenate":
                a, b = (self.apply_steps(steps, x) for steps in (step.first, step.second))
                return a + b if step.op == "add" else jnp.concatenate([a, b], self.channels)
        return _ELEMENTWISE[step.op](x)

    def apply_steps(self, steps, x):
        for step in steps:
            x = self.apply_step(step, x)
        return x


def jitted(program):
    """It must be called under `jax.enable_x64()`."""

    def main(x, flag):
        tracer = _Tracer(program.is_channels_last, flag)

        def forward(image):
            y = tracer.apply_steps(program.steps, jnp.moveaxis(image, 1, tracer.channels))
            return jnp.moveaxis(y, tracer.channels, 1).astype(jnp.float32)

        if not program.has_gradient:
            return [forward(x)]
        y, backward = jax.vjp(forward, x)
        return [y, *backward(y)]

    return jax.jit(main, keep_unused=True)


def run(program, samples):
    with jax.enable_x64():
        function = jitted(program)
        return [[np.array(each) for each in function(*sample)] for sample in samples]


def export(program, has_dynamic_batch):
    """The program in StableHLO."""
    batch = jax.export.symbolic_shape("n") if has_dynamic_batch else program.shape[:1]
    shapes = ((*batch, *program.shape[1:]), (1,))
    with jax.enable_x64():
        arguments = (jax.ShapeDtypeStruct(each, np.float32) for each in shapes)
        return jax.export.export(jitted(program))(*arguments).mlir_module()
