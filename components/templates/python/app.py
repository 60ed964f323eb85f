"""A Sitesheaf plugin that adds a line to each page."""

import sys

from wit.exports.sitesheaf.parse_v0_1 import Extractor, extractor
from wit.imports.sitesheaf.parse_v0_1.document import Answer, Page

# The interpreter never exits, so what `print` left in stdout's buffer would be lost.
sys.stdout = sys.stderr


@extractor.guest
class Plugin(Extractor):
    def describe(self) -> extractor.Description:
        return extractor.Description(name="my-plugin", fields=[])

    def wants(self, url: str, options: list[tuple[str, str]]) -> bool:
        return True

    def extract(self, page: Page, options: list[tuple[str, str]]) -> Answer | None:
        """Returning None passes the page on, and an exception fails it."""
        if not (markdown := page.markdown()):
            return None
        markdown += "\nMade by my plugin.\n"
        return Answer(markdown=markdown, records=None, metadata=[], links=None)
