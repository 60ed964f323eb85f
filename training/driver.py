"""Runs the page component's `trainer` example, so that only the Rust that ships reads HTML."""

import codecs
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from corpus import Page


@dataclass(frozen=True)
class Driver:
    program: Path
    scratch: Path

    def ask(self, wanted: str, jobs: Iterable[tuple[bytes, Page]]) -> list[bytes]:
        """The answer for each page, under the model that comes with it."""
        models: dict[bytes, Path] = {}
        lines = []
        for model, page in jobs:
            if model not in models:
                models[model] = self.scratch / f"{len(models)}.model"
                models[model].write_bytes(model)
            lines.append(f"{models[model]}\t{self._file(page)}\t{page.url}\n")
        request = "".join(lines).encode()
        command = [str(self.program), wanted]
        output = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout
        answers, at = [], 0
        while at < len(output):
            end = at + 4 + int.from_bytes(output[at : at + 4], "little")
            answers.append(output[at + 4 : end])
            at = end
        return answers

    def _file(self, page: Page) -> Path:
        path = self.scratch / f"{page.id}.html"
        if not path.exists():
            # The corpus was re-saved as UTF-8; the mark overrides stale <meta charset> tags.
            path.write_bytes(codecs.BOM_UTF8 + page.html)
        return path
