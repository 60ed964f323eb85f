"""Fits a small network with one hidden layer, which gives each run its first score."""

import numpy as np
from examples import Floats
from numpy.typing import NDArray
from scipy import special

NEURONS = 24
# Each neuron ends with this many inputs, which sets the cost of running it.
INPUTS = 32
STEPS, BATCH = 2000, 256
RATE, DECAY, DROPOUT = 0.005, 0.0005, 0.25

Singles = NDArray[np.float32]


def fit(
    features: NDArray[np.int8], targets: Floats, weights: Floats
) -> tuple[Singles, Singles, Singles]:
    """Each neuron's slopes on the features, its bias, and its weight in the log-odds."""
    random = np.random.default_rng(1)
    centre, scale = features.mean(0, np.float32), features.std(0, np.float32) + 1
    inputs, width = (features - centre) / scale, features.shape[1]
    slopes = random.standard_normal((width, NEURONS), np.float32) / width**0.5
    biases = np.zeros(NEURONS, np.float32)
    outputs = np.resize(np.array([0.1, -0.1], np.float32), NEURONS)
    parameters = [slopes, biases, outputs]
    moments = [np.zeros((2, *values.shape), np.float32) for values in parameters]
    masks = (random.random((16 * BATCH, width)) > DROPOUT) / np.float32(1 - DROPOUT)
    batches = random.choice(len(inputs), (STEPS, BATCH), p=weights / weights.sum())
    for step, batch in enumerate(batches):
        start = random.integers(len(masks) - BATCH)
        seen = inputs[batch] * masks[start : start + BATCH]
        hidden = np.maximum(seen @ slopes + biases, 0)
        errors = (special.expit(hidden @ outputs) - targets[batch].astype(np.float32)) / BATCH
        back = np.outer(errors, outputs) * (hidden > 0)
        gradients = [seen.T @ back + DECAY * slopes, back.sum(0), errors @ hidden + DECAY * outputs]
        rate = RATE * (1 - step / STEPS) * min(1, step / 50)
        # Adam's update.
        for values, (mean, square), gradient in zip(parameters, moments, gradients):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            values -= rate * mean / (np.sqrt(square) + 1e-7)
        _prune(slopes, round(float(np.interp(step / STEPS, [0.2, 0.6], [width, INPUTS]))))
    slopes /= scale[:, None]
    return slopes.T, biases - centre @ slopes, outputs


def _prune(slopes: Singles, most: int) -> None:
    sizes = np.abs(slopes)
    slopes[sizes < np.partition(sizes, -most, axis=0)[-most]] = 0
