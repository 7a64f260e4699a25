"""How the book leads to the decks, which it holds in slides/."""

import re
from html import escape
from pathlib import Path

LECTURE_LINK = re.compile(r"\[([^\]]+)\]\(\.\./lectures/(\w+)\.md\)")


def link_to_decks(markdown: str) -> str:
    """A doc links to a lecture's source, and its page in the book to the deck."""
    return LECTURE_LINK.sub(r'<a href="../slides/\2.html">\1</a>', markdown)


def decks_on(root: Path, notebook: str) -> str:
    """A paragraph that links to each deck whose lecture links to this notebook, if any does."""
    links = []
    for lecture in sorted(root.glob("lectures/*.md")):
        title, _, text = lecture.read_text("utf-8").partition("\n")
        if f"(../{notebook}.ipynb)" in text:
            links.append(f'<a href="../slides/{lecture.stem}.html">{escape(title.lstrip("# "))}</a>')
    return f"\n\n**Slides:** lecture {' and lecture '.join(links)}" if links else ""
