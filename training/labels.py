"""Works out how much of each run of text is in a page's labelled content."""

import re
from collections import Counter, defaultdict

SEED_WORDS = 3
MOST_OCCURRENCES = 30


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def align(runs: list[list[str]], label: str) -> list[float]:
    """Each run's share of words that the label holds. No word of the label is used twice."""
    page, wanted = [word for run in runs for word in run], words(label)
    found, used = [False] * len(page), [False] * len(wanted)
    for length, at, source in sorted(_matches(page, wanted), key=lambda match: -match[0]):
        free = [k for k in range(length) if not found[at + k] and not used[source + k]]
        if len(free) >= SEED_WORDS:
            for k in free:
                found[at + k] = used[source + k] = True

    spans, at = [], 0
    for run in runs:
        spans.append(range(at, at + len(run)))
        at += len(run)
    counts = [sum(found[k] for k in span) for span in spans]

    # Labels reorder and reword short runs, so those near content may take the words left over.
    left = Counter(word for word, is_used in zip(wanted, used) if not is_used)
    nearby = [sum(counts[max(0, i - 4) : i + 5]) for i in range(len(runs))]
    for i in sorted(range(len(runs)), key=lambda i: -nearby[i]):
        if nearby[i] and counts[i] < len(runs[i]):
            taken = Counter(page[k] for k in spans[i] if not found[k]) & left
            if counts[i] + taken.total() >= 0.6 * len(runs[i]):
                left.subtract(taken)
                counts[i] += taken.total()
    return [count / max(1, len(run)) for count, run in zip(counts, runs)]


def abridged(runs: list[list[str]], shares: list[float], paths: list[int]) -> list[bool]:
    """Which runs follow the label's end although it holds much that is marked up like them."""
    found: dict[int, float] = defaultdict(float)
    for run, share, path in zip(runs, shares, paths):
        found[path] += share * len(run)
    enough = 0.15 * sum(found.values())
    last = max((i for i, share in enumerate(shares) if share * len(runs[i]) >= 8), default=0)
    left = [i for i in range(last + 1, len(runs)) if found[paths[i]] > enough]
    # A paragraph or two after the end are a real omission, such as an appeal to subscribe.
    end = left[-1] if sum(len(runs[i]) for i in left) > 150 else last
    return [last < i <= end for i in range(len(runs))]


def _matches(page: list[str], wanted: list[str]) -> list[tuple[int, int, int]]:
    """The length and both starts of each stretch that the two share and that cannot grow."""
    starts = defaultdict(list)
    for source, seed in enumerate(zip(*(wanted[k:] for k in range(SEED_WORDS)))):
        starts[seed].append(source)
    matches = []
    for at, seed in enumerate(zip(*(page[k:] for k in range(SEED_WORDS)))):
        for source in starts.get(seed, [])[:MOST_OCCURRENCES]:
            if at and source and page[at - 1] == wanted[source - 1]:
                continue
            length, most = SEED_WORDS, min(len(page) - at, len(wanted) - source)
            while length < most and page[at + length] == wanted[source + length]:
                length += 1
            matches.append((length, at, source))
    return matches
