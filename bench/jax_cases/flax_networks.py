"""Small Flax networks, each with the poolings of the family that it is named after."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp

from bench.jax_cases.networks import Network


def _conv(x: jax.Array, channels: int, kernel: int, stride: int = 1) -> jax.Array:
    return nn.relu(nn.Conv(channels, (kernel, kernel), stride)(x))


def _shrink(x: jax.Array) -> jax.Array:
    return nn.max_pool(x, (3, 3), (2, 2), "SAME")


def _small_cnn(x: jax.Array) -> jax.Array:
    for channels in (32, 64):
        x = nn.max_pool(_conv(x, channels, 3), (2, 2), (2, 2))
    return nn.Dense(10)(nn.relu(nn.Dense(256)(x.reshape(len(x), -1))))


def _resnet(x: jax.Array) -> jax.Array:
    x = _shrink(_conv(x, 32, 7, 2))
    for channels in (32, 64, 128):
        stride = channels // x.shape[-1]
        shortcut = x if stride == 1 else nn.Conv(channels, (1, 1), stride)(x)
        x = nn.relu(shortcut + nn.Conv(channels, (3, 3))(_conv(x, channels, 3, stride)))
    return nn.Dense(10)(x.mean((1, 2)))


def _inception(x: jax.Array) -> jax.Array:
    x = _conv(x, 64, 7, 2)
    for width in (16, 32):
        x = _shrink(x)
        branches = (
            _conv(x, 2 * width, 1),
            _conv(_conv(x, 3 * width, 1), 4 * width, 3),
            _conv(nn.max_pool(x, (3, 3), (1, 1), "SAME"), width, 1),
        )
        x = jnp.concatenate(branches, -1)
    return nn.Dense(10)(nn.avg_pool(x, x.shape[1:3]).reshape(len(x), -1))


def _densenet(x: jax.Array) -> jax.Array:
    x = _conv(x, 24, 3)
    for _ in range(2):
        x = jnp.concatenate([x, _conv(x, 24, 3)], -1)
        x = nn.avg_pool(nn.Conv(32, (1, 1))(x), (2, 2), (2, 2))
    return nn.Dense(10)(x.mean((1, 2)))


def _poolformer(x: jax.Array) -> jax.Array:
    x = nn.Conv(64, (7, 7), 4)(x)
    for _ in range(2):
        tokens = nn.LayerNorm()(x)
        x += nn.avg_pool(tokens, (3, 3), (1, 1), "SAME", count_include_pad=False) - tokens
        x += nn.Dense(64)(nn.gelu(nn.Dense(256)(x)))
    return nn.Dense(10)(x.mean((1, 2)))


def _network(
    layers: Callable[[jax.Array], jax.Array], shape: tuple[int, ...], largest_batch: int
) -> Network:
    class Model(nn.Module):
        @nn.compact
        def __call__(self, x: jax.Array) -> jax.Array:
            return layers(x)

    return Network(
        lambda x: jax.eval_shape(Model().init, jax.random.key(0), x),
        lambda weights, x, is_training: Model().apply(weights, x),
        shape,
        largest_batch,
    )


NETWORKS = {
    "flax.small_cnn": _network(_small_cnn, (28, 28, 1), 512),
    "flax.resnet": _network(_resnet, (64, 64, 3), 32),
    "flax.inception": _network(_inception, (64, 64, 3), 32),
    "flax.densenet": _network(_densenet, (32, 32, 3), 64),
    "flax.poolformer": _network(_poolformer, (64, 64, 3), 32),
}
