"""A forum thread: a section and a record for each post, without signatures or quoted replies.

It wants addresses with `/thread/` in them. The option `quotes=keep` leaves the quotes in.
"""

import json
from typing import NamedTuple

from wit.exports.sitesheaf.parse_v0_1 import Extractor, extractor
from wit.imports.sitesheaf.parse_v0_1.document import Answer, Element, Page


class Post(NamedTuple):
    author: str
    posted: str | None
    accepted: bool
    text: str

    def section(self) -> str:
        day = f", {self.posted[:10]}" if self.posted else ""
        mark = " (accepted answer)" if self.accepted else ""
        return f"## {self.author}{day}{mark}\n\n{self.text}"


def read_post(post: Element, keep_quotes: bool) -> Post:
    unwanted = ".signature" if keep_quotes else ".signature, blockquote"
    blocks = (block.markdown() for block in post.select(f".body > :not({unwanted})"))
    return Post(
        author=next((name.text() for name in post.select(".author")), "Guest"),
        posted=next((time.attribute("datetime") for time in post.select("time")), None),
        accepted="accepted" in (post.attribute("class") or "").split(),
        text="\n\n".join(filter(None, blocks)),
    )


@extractor.guest
class Plugin(Extractor):
    def describe(self) -> extractor.Description:
        return extractor.Description(name="forum", fields=list(Post._fields))

    def wants(self, url: str, options: list[tuple[str, str]]) -> bool:
        return not url or "/thread/" in url

    def extract(self, page: Page, options: list[tuple[str, str]]) -> Answer | None:
        keep_quotes = dict(options).get("quotes") == "keep"
        posts = [read_post(post, keep_quotes) for post in page.select("article.post")]
        if not posts:
            return None
        title = dict(page.metadata())["title"]
        return Answer(
            markdown="\n\n".join([f"# {title}", *map(Post.section, posts)]) + "\n",
            records=json.dumps([post._asdict() for post in posts]),
            metadata=[("author", posts[0].author), ("posts", str(len(posts)))],
            links=None,
        )
