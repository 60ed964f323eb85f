"""Turns labelled pages into weighted samples of their runs."""

import json
import zlib
from dataclasses import dataclass
from urllib.parse import urlsplit

import labels
import numpy as np
from corpus import Page
from driver import Driver
from model import BLANK, BUCKETS
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]

# A run with this share of its page's weight is always sampled; lighter ones stand for several.
SURE_WEIGHT = 1 / 110


@dataclass(frozen=True)
class Example:
    page: Page
    site: str
    runs: int
    sampled: NDArray[np.intp]
    targets: Floats
    weights: Floats
    names: sparse.csr_matrix
    words: sparse.csr_matrix


def site_of(page: Page) -> str:
    """The name that a site has under any subdomain or country's ending."""
    parts = (urlsplit(page.url).hostname or page.id).split(".")
    if len(parts) > 2 and parts[-2] in ("co", "com", "org", "gov", "ac", "net", "edu"):
        parts.pop()
    return parts[max(0, len(parts) - 2)]


def read(driver: Driver, pages: list[Page]) -> list[Example]:
    answers = driver.ask("tokens", ((BLANK, page) for page in pages))
    return [_example(page, answer) for page, answer in zip(pages, answers)]


def _example(page: Page, answer: bytes) -> Example:
    tokens = json.loads(answer)
    runs = [labels.words(text) for text in tokens["texts"]]
    targets = np.array(labels.align(runs, page.main_content))
    sizes = np.array([max(len(run), 0.5) for run in runs])
    # The score is a mean over pages, where a word counts for less in a longer page.
    found, wanted = float(sizes @ targets), len(labels.words(page.main_content))
    weights = sizes / max(wanted, 100, sizes.sum() / 8)
    # A label that the page does not show teaches nothing.
    weights = np.minimum(weights, 0.25) * (found > 0.3 * wanted)
    # Some labels stop halfway through a long text, and the model must not learn to do so.
    paths = [0]
    for parent, buckets in zip(tokens["parents"][1:], tokens["names"][1:]):
        paths.append(hash((paths[parent], *buckets[:1])))
    weights[labels.abridged(runs, targets.tolist(), [paths[e] for e in tokens["elements"]])] = 0
    chances = np.minimum(1, weights / SURE_WEIGHT)
    draws = np.random.default_rng(zlib.crc32(page.id.encode())).random(len(runs))
    sampled = np.flatnonzero(draws < chances)

    chains = [_chain(tokens["elements"][run], tokens["parents"]) for run in sampled]
    names = _matrix(chains, len(tokens["names"])).sign() @ _matrix(tokens["names"], BUCKETS)
    words = _matrix([tokens["words"][run] for run in sampled], BUCKETS)
    weights = weights[sampled] / chances[sampled]
    return Example(page, site_of(page), len(runs), sampled, targets[sampled], weights, names, words)


def _chain(element: int, parents: list[int]) -> list[int]:
    chain = []
    while element:
        chain.append(element)
        element = parents[element]
    return chain


def _matrix(rows: list[list[int]], width: int) -> sparse.csr_matrix:
    """Scaled as the component scales its sums: by the root of each row's length."""
    lengths = np.array([len(row) for row in rows], dtype=np.intp)
    values = np.repeat(np.maximum(lengths, 1) ** -0.5, lengths)
    columns = np.array([column for row in rows for column in row], dtype=np.int32)
    return sparse.csr_matrix((values, columns, np.r_[0, lengths.cumsum()]), (len(rows), width))
