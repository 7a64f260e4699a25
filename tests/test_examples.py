"""The code that readers are shown: the answers to the exercises, and the examples in the README and docs."""

import re
from pathlib import Path

import matplotlib
import nbformat
import pytest

from regret_dynamics import learners, solvers
from regret_dynamics.streams import datasets

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(markdown):
    return re.findall(r"^```python\n(.*?)^```", markdown, flags=re.MULTILINE | re.DOTALL)


def prose_cells(notebook):
    return [cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "markdown"]


def exercises(notebook):
    return [cell for cell in prose_cells(notebook) if "<summary>Answer</summary>" in cell]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_opens_and_closes_as_a_lesson(notebook):
    opening, *_, closing = cells = prose_cells(notebook)
    assert "**Question" in opening
    assert "**You will learn" in opening
    for heading in ("Summary", "Limits", "Exercises"):
        assert re.search(f"^## {heading}$", "\n".join(cells), flags=re.MULTILINE)
    assert 3 <= len(exercises(notebook)) <= 5
    assert f"({NOTEBOOKS[(NOTEBOOKS.index(notebook) + 1) % len(NOTEBOOKS)].name})" in closing


@pytest.mark.parametrize(
    "exercise",
    [
        pytest.param(exercise, id=f"{notebook.stem}-{number}")
        for notebook in NOTEBOOKS
        for number, exercise in enumerate(exercises(notebook), 1)
    ],
)
def test_an_answer_runs_alone_and_checks_itself(exercise):
    (code,) = python_blocks(exercise)
    assert "assert" in code
    exec(code, {"__name__": "answer"})


@pytest.mark.parametrize(
    "page", [page for page in PAGES if python_blocks(page.read_text("utf-8"))], ids=lambda path: path.name
)
def test_a_pages_examples_run_in_order(page):
    # The examples that extend a table must not change it for the other tests.
    tables = [datasets.DATASETS, learners.LEARNERS, solvers.MODELS]
    originals = [dict(table) for table in tables]
    namespace = {"__name__": "example"}
    try:
        for code in python_blocks(page.read_text("utf-8")):
            exec(code, namespace)
    finally:
        for table, original in zip(tables, originals, strict=True):
            table.clear()
            table.update(original)


@pytest.mark.parametrize("source", PAGES + NOTEBOOKS, ids=lambda path: path.name)
def test_links_lead_somewhere(source):
    text = source.read_text("utf-8") if source.suffix == ".md" else "\n".join(prose_cells(source))
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]+\.\w+)(?:#([\w-]+))?\)", text):
        path = source.parent / target
        assert path.is_file(), target
        if anchor and path.suffix == ".md":
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), flags=re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
