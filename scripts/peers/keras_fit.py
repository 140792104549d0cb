"""MFCNN-GRU and the 1D CNN in Keras. Prints the training windows per second, after compiling."""

import json
import sys
import time

import keras
import numpy as np
from keras import layers, ops


def mfcnn_gru(classes: int, batch: int, unroll: bool) -> keras.Model:
    windows = keras.Input((1024, 1), batch)
    maps = layers.Reshape((32, 32, 1))(windows)
    for width in (16, 32, 64):
        spatial = layers.Conv2D(width, 3, padding="same", use_bias=False, activation="relu")(maps)
        rows = ops.reshape(maps, (-1, 32, maps.shape[-1]))
        temporal = layers.GRU(width, return_sequences=True, unroll=unroll)(rows)
        fused = layers.Average()([spatial, ops.reshape(temporal, (-1, 32, 32, width))])
        maps = layers.Dropout(0.2)(layers.BatchNormalization()(fused))
    return keras.Model(windows, layers.Dense(classes)(layers.GlobalAveragePooling2D()(maps)))


def cnn1d(classes: int, batch: int, unroll: bool) -> keras.Model:
    maps = windows = keras.Input((864, 1), batch)
    for filters in (64, 128, 256):
        normed = layers.BatchNormalization()(layers.Conv1D(filters, 3, padding="same")(maps))
        maps = layers.ReLU()(layers.MaxPool1D()(normed))
    hidden = layers.Dense(128, activation="relu")(layers.Flatten()(maps))
    return keras.Model(windows, layers.Dense(classes)(layers.Dropout(0.5)(hidden)))


def speed(
    model: str,
    policy: str,
    xla: bool,
    unroll: bool,
    batch: int,
    classes: int,
    parameters: int,
    train: int,
    val: int,
) -> float:
    keras.mixed_precision.set_global_policy(policy)
    network = {"mfcnn_gru": mfcnn_gru, "cnn1d": cnn1d}[model](classes, batch, unroll)
    assert sum(np.prod(weight.shape) for weight in network.trainable_weights) == parameters
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    network.compile("adam", loss, jit_compile=xla)
    rng = np.random.default_rng(0)

    def windows(count: int) -> tuple[np.ndarray, np.ndarray]:
        count = max(count // batch, 1) * batch
        signals = rng.standard_normal((count, *network.input_shape[1:]), np.float32)
        return signals, rng.integers(classes, size=count)

    training, validation, marks = windows(train), windows(val), []
    network.fit(*windows(4 * batch), batch, validation_data=windows(batch), verbose=0)

    def mark(*_: object) -> None:
        marks.append(time.perf_counter())

    clock = keras.callbacks.LambdaCallback(on_epoch_begin=mark, on_epoch_end=mark)
    network.fit(*training, batch, validation_data=validation, callbacks=[clock], verbose=0)
    return len(training[1]) / (marks[1] - marks[0])


if __name__ == "__main__":
    print(speed(**json.loads(sys.argv[1])))
