"""The book's plan for the unit, as one sheet to print, or to read on a phone."""

from pathlib import Path
from posixpath import join, normpath
from urllib.parse import urlsplit

from bs4 import BeautifulSoup

STYLE = """
@page { margin: 14mm; }
body { max-width: 60em; margin: 1em auto; padding: 0 1em; font: 11pt/1.3 system-ui, sans-serif; }
@media print { body { margin: 0; padding: 0; font-size: 9pt; } }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 0.3em 0.5em; border-bottom: 1px solid #bbb; text-align: left; vertical-align: top; }
td p, th p, li p { margin: 0; }
@media screen and (max-width: 700px) {
  body { font-size: 12pt; }
  thead, td:has(> p:empty) { display: none; }
  table, tbody, tr, td { display: block; }
  tr { padding: 0.6em 0; border-top: 1px solid #bbb; }
  td { padding: 0.2em 0; border: none; }
  td:first-child { font-weight: bold; }
  td + td::before { content: attr(data-label); color: #555; font-size: 0.85em; }
}
"""


def write_plan(book: Path, sheet: Path) -> None:
    page = BeautifulSoup((book / "docs" / "plan.html").read_text("utf-8"), "html.parser")
    (article,) = page.select("article")
    for link in article.select(".headerlink"):
        link.decompose()
    (title,) = article.select("h1")
    home = (book / "docs").relative_to(sheet.parent).as_posix()
    for link in article.select("a[href]"):
        if not urlsplit(address := str(link["href"])).scheme:
            link["href"] = normpath(join(home, address))
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>{title.decode_contents()}</title><style>{STYLE}</style>"
    sheet.write_text(f'<!doctype html><html lang="en">{head}{article}</html>', encoding="utf-8")
