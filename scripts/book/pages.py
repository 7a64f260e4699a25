"""Changes to a page's HTML: captions, tables that can be stacked, and links."""

import re
from collections.abc import Mapping
from copy import copy

from bs4 import BeautifulSoup, Tag

from scripts.book.formulas import text_of

HEADINGS = "h1, h2, h3, h4, h5, h6"


def caption_figures(page: BeautifulSoup) -> None:
    """The italic paragraph after a cell goes under its last figure, and is the alt text of each."""
    for cell in page.select("div.cell:has(img)"):
        following = cell.find_next_sibling()
        is_caption = following and following.name == "p" and following.contents[0].name == "em"
        for image in cell.select(".cell_output img"):
            figure = image.wrap(page.new_tag("figure"))
            if is_caption:
                image["alt"] = text_of(following)
        if is_caption:
            following.name = "figcaption"
            figure.append(following)


def label_cells(page: BeautifulSoup) -> None:
    """Give each cell its column's name, for when book.js stacks a table that is too wide."""
    for table in page.select("table"):
        rows = table.select("tr")
        head = table.select("thead tr") or [row for row in rows[:1] if not row.td]
        for row in head:
            row["class"] = [*row.get("class", []), "column-names"]
        grid = _grid(rows)
        for row, cells in zip(rows[len(head) :], grid[len(head) :], strict=True):
            for column, cell in reversed(list(enumerate(cells))):
                if cell.parent is not row:  # it spans from a row above, which a card cannot show
                    cell = copy(cell)
                    cell.attrs = {"class": "repeated"}
                    row.insert(0, cell)
                names = [text_of(above[column]) for above in grid[: len(head)] if column < len(above)]
                # pandas puts the index's names in the last row, under those of the column levels.
                names = names[-1:] if cell.name == "th" else names
                cell["data-label"] = ", ".join(dict.fromkeys(filter(None, names)))


def _grid(rows: list[Tag]) -> list[list[Tag]]:
    """The cell that covers each column of each row."""
    covered: list[dict[int, Tag]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["th", "td"], recursive=False):
            while column in covered[number]:
                column += 1
            for below in covered[number : number + int(cell.get("rowspan", 1))]:
                below |= dict.fromkeys(range(column, column + int(cell.get("colspan", 1))), cell)
    return [[cells[column] for column in sorted(cells)] for cells in covered]


def add_jupyter_anchors(page: BeautifulSoup) -> None:
    """JupyterLab's anchor for a heading is its text, with hyphens for spaces. A cell's is `cell-id=ID`."""
    for output in page.select("div.cell .cell_output"):  # on a phone, the code would push it out of view
        for name in output.find_parent("div", class_="cell")["class"]:
            if name.startswith("tag_cell-id="):
                output["id"] = name.removeprefix("tag_")
    taken = {each["id"] for each in page.find_all(id=True)}
    for heading in page.select(HEADINGS):
        anchor = re.sub(r"\\[()]", "$", heading.get_text().removesuffix("¶")).replace(" ", "-")
        if anchor not in taken:
            heading["id"] = anchor
            taken.add(anchor)


def link_to_pages(page: BeautifulSoup) -> None:
    """Links in a cell's HTML output name the source files."""
    for link in page.select("a[href]:not(.download)"):
        link["href"] = re.sub(r"^([\w./-]+)\.(?:ipynb|md)(?=#|$)", r"\1.html", link["href"])


def link_to_reference(page: BeautifulSoup, anchors: Mapping[str, str], reference: str) -> None:
    for code in page.select("code.literal"):
        if (name := code.get_text()) in anchors and not code.find_parent(["a", "h1", "h2", "h3"]):
            code.wrap(page.new_tag("a", href=f"{reference}#{anchors[name]}"))
