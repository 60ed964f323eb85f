"""Fits a model: first the tables of hashed weights, then the network, then the trees.

A stage must learn from scores like those that it will get on unseen sites. So the sites are split
into parts, and each page's features come from earlier stages that were fitted without its part.
"""

import zlib
from collections import Counter

import lightgbm
import model
import network
import numpy as np
from driver import Driver
from examples import Example, Floats
from numpy.typing import NDArray
from scipy import optimize, sparse, special

PARTS = 4
FEWEST_SITES = 4
NAME_PENALTY, WORD_PENALTY = 1.0, 0.15
# One page in this many is seen without its words, as a page in another language would be.
WORDLESS = 8
TREES = 90
BOOSTING = {
    "objective": "cross_entropy",
    "boost_from_average": False,
    "num_leaves": 16,
    "extra_trees": True,
    "learning_rate": 0.09,
    "max_delta_step": 4.5,
    "min_sum_hessian_in_leaf": 0.3,
    "lambda_l2": 3.0,
    "feature_fraction": 0.6,
    "feature_fraction_bynode": 0.4,
    "max_bin": 31,
    "seed": 1,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


def split(examples: list[Example], parts: int) -> list[int]:
    """Each page's part. A site lies in one part, and the parts are of about one size."""
    pages = Counter(example.site for example in examples)
    sizes, part_of = [0] * parts, {}
    for site in sorted(pages, key=lambda site: (-pages[site], zlib.crc32(site.encode()), site)):
        part_of[site] = sizes.index(min(sizes))
        sizes[part_of[site]] += pages[site]
    return [part_of[example.site] for example in examples]


def fit(driver: Driver, examples: list[Example]) -> bytes:
    examples = [example for example in examples if len(example.sampled)]
    parts = split(examples, PARTS)
    # The last of these leaves no part out, and becomes the result.
    models = [
        tables([example for example, part in zip(examples, parts) if part != held])
        for held in range(PARTS + 1)
    ]
    targets, weights = _labels(examples)
    row_parts = np.repeat(parts, [len(example.sampled) for example in examples])
    features = rows(driver, examples, [models[part] for part in parts])
    for held in range(PARTS + 1):
        seen = row_parts != held
        models[held] += neurons(features[seen, : model.OWN_COLUMNS], targets[seen], weights[seen])
    features = rows(driver, examples, [models[part] for part in parts])
    return models[PARTS] + trees(features, targets, weights)


def rows(driver: Driver, examples: list[Example], models: list[bytes]) -> NDArray[np.int8]:
    wordless = {whole: model.without_words(whole) for whole in set(models)}
    jobs = (
        (whole if number % WORDLESS else wordless[whole], example.page)
        for number, (whole, example) in enumerate(zip(models, examples))
    )
    answers = zip(examples, driver.ask("rows", jobs))
    return np.vstack([np.frombuffer(a, np.int8).reshape(e.runs, -1)[e.sampled] for e, a in answers])


def neurons(features: NDArray[np.int8], targets: Floats, weights: Floats) -> bytes:
    slopes, biases, outputs = network.fit(features, targets, weights)
    return b"".join(map(model.neuron, slopes, biases, outputs))


def trees(features: NDArray[np.int8], targets: Floats, weights: Floats) -> bytes:
    data = lightgbm.Dataset(features.astype(np.float32), targets, weight=weights)
    fitted = lightgbm.train(BOOSTING, data, TREES).dump_model()
    return b"".join(model.tree(tree["tree_structure"]) for tree in fitted["tree_info"])


def tables(examples: list[Example]) -> bytes:
    names = _regress(examples, [example.names for example in examples], NAME_PENALTY)
    words = _regress(examples, [example.words for example in examples], WORD_PENALTY)
    return model.table(names) + model.table(words)


def _labels(examples: list[Example]) -> tuple[Floats, Floats]:
    targets = np.concatenate([example.targets for example in examples])
    return targets, np.concatenate([example.weights for example in examples])


def _regress(examples: list[Example], inputs: list[sparse.csr_matrix], penalty: float) -> Floats:
    """Logistic regression on the buckets that several sites use."""
    used: dict[str, NDArray[np.bool_]] = {}
    for example, matrix in zip(examples, inputs):
        used.setdefault(example.site, np.zeros(model.BUCKETS, np.bool_))[matrix.indices] = True
    common = np.flatnonzero(np.sum(list(used.values()), axis=0) >= FEWEST_SITES)
    matrix = sparse.vstack(inputs, format="csr")[:, common]
    targets, weights = _labels(examples)

    def loss(point: Floats) -> tuple[float, Floats]:
        slopes, logits = point[1:], matrix @ point[1:] + point[0]
        errors = weights * (special.expit(logits) - targets)
        value = weights @ (np.logaddexp(0, logits) - targets * logits)
        gradient = np.r_[errors.sum(), errors @ matrix + penalty * slopes]
        return value + penalty / 2 * slopes @ slopes, gradient

    start = np.zeros(len(common) + 1)
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 25})
    table = np.zeros(model.BUCKETS)
    table[common] = best.x[1:]
    return table
