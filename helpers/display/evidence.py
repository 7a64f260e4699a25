"""Where a claim's evidence is: the notebook cell with the tag `evidence:` and the start of the claim's id.

It is read from the notebooks, so results that were stored without it get their links too.
"""

import re
from functools import cache
from html import escape
from pathlib import Path
from urllib.parse import quote

import nbformat

from regret_dynamics.paths import NOTEBOOKS

TAG = "evidence:"
_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def headings(markdown: str) -> list[str]:
    """The text of each heading, as it is shown."""
    found = re.findall(r"^#+ (.+)", _FENCED.sub("", markdown), re.MULTILINE)
    return [re.sub(r"[`*]", "", heading).strip() for heading in found]


def evidence_of(path: Path, id: str) -> tuple[str, str] | None:
    """The id of the cell that shows this claim's evidence, and the heading above it. The longest tag wins."""
    tagged = _tagged(path) if path.is_file() else {}
    return tagged.get(max(filter(id.startswith, tagged), key=len, default=""))


def evidence_link(notebook: str, id: str) -> str:
    """An HTML link to the claim's evidence; to the top of its notebook, if no cell there has its tag."""
    path = NOTEBOOKS / f"{notebook}.ipynb"
    target, label = quote(path.name), f"Notebook {notebook.partition('_')[0].lstrip('0')}"
    if found := evidence_of(path, id):
        target, label = f"{target}#cell-id={found[0]}", f"{label}: {found[1]}"
    return f'<a href="{escape(target)}">{escape(label)}</a>'


@cache
def _tagged(path: Path) -> dict[str, tuple[str, str]]:
    found, heading = {}, ""
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "markdown":
            heading = [heading, *headings(cell.source)][-1]
        for tag in cell.metadata.get("tags", []):
            if tag.startswith(TAG):
                found[tag.removeprefix(TAG)] = cell.id, heading
    return found
