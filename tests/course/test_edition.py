"""The students' edition has the lessons, and none of the answers."""

import json
import re
import subprocess
import sys
from html import unescape
from pathlib import Path

import nbformat
import pytest

from scripts.cells import without_answer
from scripts.course.__main__ import write_course

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
ANSWER = "<summary>Answer</summary>"
RUN = 10  # words in a row that count as a copy


def runs(text):
    words = re.findall(r"[a-z]+|\d+", text.lower())
    return set(zip(*(words[i:] for i in range(RUN)), strict=False))


def text_of(path):
    text = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        text = json.dumps(nbformat.reads(text, 4), ensure_ascii=False)
    return unescape(re.sub(r"</?[a-z][^<>]*>", " ", text.replace(r"\n", " ")))


def test_the_notebooks_lose_their_answers_and_nothing_else(course):
    for path in NOTEBOOKS:
        ours, theirs = (nbformat.read(each, 4) for each in (path, course / "students/notebooks" / path.name))
        assert any(ANSWER in cell.source for cell in ours.cells)
        for cell in ours.cells:
            if ANSWER in cell.source:
                cell.source = cell.source[
                    : cell.source.rindex("<details", 0, cell.source.index(ANSWER))
                ].rstrip()
        assert theirs == ours


def test_no_file_that_is_handed_out_repeats_an_answer_a_solution_or_a_hidden_test(course):
    secret, public = set(), set()
    for path in [*NOTEBOOKS, *ROOT.glob("homework/*.ipynb")]:
        for cell in nbformat.read(path, 4).cells:
            shown, *hidden = re.split(f"{ANSWER}|### BEGIN", cell.source)
            public |= runs(shown)
            secret = secret.union(*map(runs, hidden))
    # An answer may well begin as the manual's examples do.
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("regret_dynamics/**/*.py")]:
        public |= runs(path.read_text("utf-8"))
    secret = {run for run in secret - public if "import" not in run}
    assert len(secret & runs(text_of(NOTEBOOKS[1]))) > 100, "the search must find answers where they are"

    kinds = {".ipynb", ".html", ".md", ".py", ".txt", ".csv", ".json"}
    files = [path for path in (course / "students").rglob("*") if path.suffix in kinds]
    files = [path for path in files if "mathjax" not in path.parts] + [
        course / "students/book/searchindex.js"
    ]
    assert {path.name: found for path in files if (found := secret & runs(text_of(path)))} == {}
    assert not [path for path in files if path.suffix != ".md" and ANSWER in path.read_text("utf-8")]


def promises(text):
    """The paragraphs that speak both of exercises or homework, and of their answers."""
    paragraphs = re.split(r"\n\n|\n(?=[-|] )", text)
    both = r"\b(exercises?|homework)\b", r"\b(answers?|solutions?)\b"
    return [each for each in paragraphs if all(re.search(word, each, re.IGNORECASE) for word in both)]


def test_nothing_promises_the_students_an_answer(course):
    students = course / "students"
    texts = [
        (students / name).read_text("utf-8") for name in ("README.md", "docs/teaching.md", "docs/plan.md")
    ]
    for path in students.glob("notebooks/*.ipynb"):
        texts += [cell.source for cell in nbformat.read(path, 4).cells]
    assert [each for text in texts for each in promises(text)] == []
    assert promises("Each ends with exercises. Try one before you open its answer.")


def test_an_answer_goes_whole_even_with_a_fold_inside_it():
    inner = "<details><summary>Why</summary>a</details>"
    assert without_answer(f"Q\n\n<details>\n{ANSWER}\n\n{inner} b\n</details>") == "Q"
    assert without_answer(inner) == inner


def test_the_edition_runs_on_its_own_package_and_data(course):
    code = "import regret_dynamics as r; from regret_dynamics.paths import NOTEBOOKS as n; "
    code += "print(n, r.load_dataset('mnist', 5).points.shape)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=course / "students", capture_output=True, text=True
    )
    assert done.stdout.strip() == f"{course / 'students/notebooks'} (5, 784)", done.stderr


def test_somebody_elses_students_folder_is_left_alone(tmp_path):
    (tmp_path / "students").mkdir()
    (tmp_path / "students/list.csv").touch()
    with pytest.raises(ValueError, match="not from an earlier course"):
        write_course(tmp_path)
    assert (tmp_path / "students/list.csv").exists()
