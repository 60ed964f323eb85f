"""Writes the model's file, which components/page/src/content/model.rs describes and reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 15
BLANK = bytes(2 * BUCKETS)
STEPS_TO_A_LOGIT = 256
WEIGHT_STEPS_TO_A_LOGIT = 32

Node = dict[str, Any]


def table(weights: NDArray[np.float64]) -> bytes:
    return np.rint(weights * WEIGHT_STEPS_TO_A_LOGIT).clip(-127, 127).astype(np.int8).tobytes()


def without_words(model: bytes) -> bytes:
    """The model as it acts on a language of which it knows no word."""
    return model[:BUCKETS] + bytes(BUCKETS) + model[2 * BUCKETS :]


def tree(root: Node, round_: int) -> bytes:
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
    return bytes(value & 0xFF for value in [first, len(splits) // 4, round_, 0, *splits])
