"""Small Keras networks, each with the poolings of the family that it is named after."""

import functools
import os
from collections.abc import Callable
from typing import Any

import jax

from bench.jax_cases.networks import Network

os.environ["KERAS_BACKEND"] = "jax"

import keras
from keras import layers


def _conv(x: Any, channels: int, kernel: int = 3) -> Any:
    return layers.Conv2D(channels, kernel, padding="same", activation="relu")(x)


def _lenet(x: Any) -> Any:
    for channels in (6, 16):
        x = layers.AveragePooling2D(2)(layers.Conv2D(channels, 5, activation="tanh")(x))
    return layers.GlobalAveragePooling2D()(x)


def _vgg(x: Any) -> Any:
    for channels in (32, 64):
        x = layers.BatchNormalization()(layers.Conv2D(channels, 3, padding="same")(x))
        x = layers.MaxPooling2D(2)(layers.ReLU()(x))
    return layers.GlobalAveragePooling2D()(x)


def _alexnet(x: Any) -> Any:
    for channels, kernel in ((32, 5), (64, 3)):
        x = layers.MaxPooling2D(3, 2)(_conv(x, channels, kernel))
    return layers.GlobalAveragePooling2D()(x)


def _unet(x: Any) -> Any:
    skipped = _conv(x, 32)
    x = layers.UpSampling2D(2)(_conv(layers.MaxPooling2D(2)(skipped), 32))
    return layers.GlobalAveragePooling2D()(_conv(layers.Concatenate()([skipped, x]), 16, 1))


def _text_cnn(x: Any) -> Any:
    for _ in range(2):
        x = layers.MaxPooling1D(4)(layers.Conv1D(32, 5, activation="relu")(x))
    return layers.GlobalMaxPooling1D()(x)


def _network(features: Callable[[Any], Any], shape: tuple[int, ...], largest_batch: int) -> Network:
    @functools.cache
    def model() -> keras.Model:
        x = keras.Input((None,) * (len(shape) - 1) + shape[-1:])
        return keras.Model(x, layers.Dense(10)(features(x)))

    def apply(weights: Any, x: jax.Array, is_training: bool) -> jax.Array:
        state = [each.value for each in model().non_trainable_variables]
        return model().stateless_call(weights, state, x, training=is_training)[0]

    return Network(
        lambda x: [each.value for each in model().trainable_variables], apply, shape, largest_batch
    )


NETWORKS = {
    "keras.lenet": _network(_lenet, (28, 28, 1), 512),
    "keras.vgg": _network(_vgg, (32, 32, 3), 128),
    "keras.alexnet": _network(_alexnet, (32, 32, 3), 64),
    "keras.unet": _network(_unet, (32, 32, 3), 32),
    "keras.text_cnn": _network(_text_cnn, (128, 16), 512),
}
