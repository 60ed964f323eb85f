#!/usr/bin/env python3
"""Train the content model, or estimate its F1 on unseen sites: train.py [CORPUS_DIR] [--validate].

Needs bench/ on PYTHONPATH; docs/extraction.md has the commands.
"""

import argparse
import subprocess
import tempfile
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


def validate(driver: Driver, pages: list[examples.Example]) -> list[float]:
    """Each page's F1, under a model of which no stage has seen its site."""
    folds = fit.split(pages, FOLDS)
    models = [
        fit.fit(driver, [page for page, fold in zip(pages, folds) if fold != held])
        for held in range(FOLDS)
    ]
    outputs = driver.ask("markdown", ((models[k], e.page) for k, e in zip(folds, pages)))
    return [
        corpus.word_f1(score.visible_text(markdown.decode()), example.page.main_content)
        for markdown, example in zip(outputs, pages)
    ]


def report(pages: list[corpus.Page], scores: list[float]) -> None:
    kinds = sorted({page.kind for page in pages})
    rows = {kind: [page.kind == kind for page in pages] for kind in kinds}
    rows["all"] = [True] * len(pages)
    rows["all with a label that is not empty"] = [bool(page.main_content) for page in pages]
    print("| Kind | Pages | F1 |\n|---|---|---|")
    for name, chosen in rows.items():
        print(f"| {name} | {sum(chosen)} | {mean(compress(scores, chosen)):.3f} |")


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
            report(pages, validate(driver, labelled))
        else:
            MODEL.write_bytes(fit.fit(driver, labelled))


if __name__ == "__main__":
    main()
