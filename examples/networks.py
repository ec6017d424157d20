"""Networks for `model._target_`."""

import keras
from keras import layers


def convolutional(input_shape: tuple[int, ...], outputs: int, filters: int = 16) -> keras.Model:
    return keras.Sequential([
        keras.Input(input_shape),
        layers.Reshape((*input_shape, 1)),
        layers.Conv2D(filters, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(2 * filters, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
        layers.Dropout(0.25),
        layers.Dense(64, activation="relu"),
        layers.Dense(outputs),
    ])  # fmt: skip
