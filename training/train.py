#!/usr/bin/env python3
"""Train the content model, or estimate its F1 on unseen sites: train.py [CORPUS_DIR] [--validate].

Needs bench/ on PYTHONPATH; docs/extraction.md has the commands.
"""

import argparse
import re
import string
import subprocess
import tempfile
from dataclasses import replace
from itertools import compress
from pathlib import Path
from statistics import mean

import corpus
import examples
import fit
import score
from driver import Driver

ROOT = Path(__file__).resolve().parent.parent
MODEL = ROOT / "components/page/src/content/model.bin"
BUILD = "cargo build -p sitesheaf-page --profile component --example trainer"
FOLDS = 5
MARKUP = re.compile(
    r"""(<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->|&#?\w+;"""
    r"""|<[a-z/!](?:=\s*"[^"]*"|[^>])*+>)""",
    re.DOTALL | re.IGNORECASE,
)
LETTERS = "абцдефгхижклмнопщрстувшчыз"
CYRILLIC = str.maketrans(string.ascii_letters, LETTERS + LETTERS.upper())


def validate(driver: Driver, pages: list[examples.Example]) -> tuple[list[float], list[float]]:
    """Each page's F1, in its own script and in Cyrillic, under a model that never saw its site."""
    folds = fit.split(pages, FOLDS)
    models = [
        fit.fit(driver, [page for page, fold in zip(pages, folds) if fold != held])
        for held in range(FOLDS)
    ]

    def scores(held_out: list[corpus.Page]) -> list[float]:
        outputs = driver.ask("markdown", zip((models[fold] for fold in folds), held_out))
        texts = (score.visible_text(markdown.decode()) for markdown in outputs)
        return [corpus.word_f1(text, page.main_content) for text, page in zip(texts, held_out)]

    return scores([e.page for e in pages]), scores([in_cyrillic(e.page) for e in pages])


def in_cyrillic(page: corpus.Page) -> corpus.Page:
    """The page with every letter of its text respelt, so that the model knows none of its words."""
    pieces = MARKUP.split(page.html.decode(errors="replace"))
    pieces[::2] = [text.translate(CYRILLIC) for text in pieces[::2]]
    label = page.main_content.translate(CYRILLIC)
    return replace(
        page, id=f"{page.id}-cyrillic", html="".join(pieces).encode(), main_content=label
    )


def report(pages: list[corpus.Page], scores: list[float], respelt: list[float]) -> None:
    kinds = sorted({page.kind for page in pages})
    rows = {kind: [page.kind == kind for page in pages] for kind in kinds}
    rows["all"] = [True] * len(pages)
    rows["all with a label that is not empty"] = [bool(page.main_content) for page in pages]
    print("| Kind | Pages | F1 | F1 in Cyrillic |\n|---|---|---|---|")
    for name, chosen in rows.items():
        own, other = (mean(compress(column, chosen)) for column in (scores, respelt))
        print(f"| {name} | {sum(chosen)} | {own:.3f} | {other:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=corpus.DEFAULT)
    parser.add_argument("--validate", action="store_true", help="cross-validate; write nothing")
    parser.add_argument("--trainer", type=Path, help="the `trainer` example, if already built")
    args = parser.parse_args()

    if not args.trainer:
        subprocess.run(BUILD.split(), cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        driver = Driver(args.trainer or ROOT / "target/component/examples/trainer", Path(scratch))
        pages = list(corpus.pages(args.corpus))
        labelled = examples.read(driver, pages)
        if args.validate:
            report(pages, *validate(driver, labelled))
        else:
            MODEL.write_bytes(fit.fit(driver, labelled))


if __name__ == "__main__":
    main()
