"""Writes the model's file, which components/page/src/content/model.rs describes and reads."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 15
# As in table.rs.
OWN_COLUMNS = 130
BLANK = bytes(2 * BUCKETS)
STEPS_TO_A_LOGIT = 256
STEPS_TO_AN_ACTIVATION = 1024
OUTPUT_STEPS = 64
WEIGHT_STEPS_TO_A_LOGIT = 32

Node = dict[str, Any]


def table(weights: NDArray[np.float64]) -> bytes:
    return np.rint(weights * WEIGHT_STEPS_TO_A_LOGIT).clip(-127, 127).astype(np.int8).tobytes()


def without_words(model: bytes) -> bytes:
    """The model as it acts on a language of which it knows no word."""
    return model[:BUCKETS] + bytes(BUCKETS) + model[2 * BUCKETS :]


def tree(root: Node) -> bytes:
    """One of LightGBM's trees, as records of four bytes."""
    free = set(range(-128, 128))

    def encode(node: Node) -> tuple[int, list[int]]:
        """The leftmost leaf below a node, and the splits that lead from it to the others."""
        if "leaf_value" in node:
            # A leaf is known by its value, so no two may have the same.
            exact = node["leaf_value"] * STEPS_TO_A_LOGIT
            leaf = min(free, key=lambda value: (abs(value - exact), value))
            free.remove(leaf)
            return leaf, []
        (low, left), (high, right) = encode(node["left_child"]), encode(node["right_child"])
        threshold = int(np.floor(node["threshold"]))
        return low, [node["split_feature"], threshold, low, high, *left, *right]

    first, splits = encode(root)
    return bytes(value & 0xFF for value in [first, len(splits) // 4, 1, 0, *splits])


def neuron(slopes: NDArray[np.float32], bias: float, output: float) -> bytes:
    """One hidden unit of the network, as records of four bytes."""
    steps = np.rint(slopes * STEPS_TO_AN_ACTIVATION).astype(int)
    terms = [(0, round(bias * STEPS_TO_AN_ACTIVATION)), *((c, s) for c, s in enumerate(steps) if s)]
    weight = np.clip(round(output * OUTPUT_STEPS), -127, 127)
    records = [struct.pack("<Bxh", column, value) for column, value in terms]
    return struct.pack("bBxx", weight, len(records)) + b"".join(records)
