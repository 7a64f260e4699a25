"""Each check meets wrong answers. Then three students hand in each set, and nbgrader marks them."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbgrader.api import Gradebook
from wrong_answers import MISSES, SLIPS

from scripts.course.homework import nbgrader, write_homework

ROOT = Path(__file__).parents[2]
SOURCES = sorted((ROOT / "homework").glob("*.ipynb"))
each_set = pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)


def graded(notebook, kind):
    return {
        cell.metadata.nbgrader.grade_id: cell
        for cell in notebook.cells
        if cell.metadata.get("nbgrader", {}).get(kind)
    }


def altered(solution, right, wrong):
    assert solution.count(right) == 1, right
    return solution.replace(right, wrong)


def handed_in(course, source, student):
    """The handout, as this student filled it in."""
    notebook = nbformat.read(course / "students/homework" / source.name, 4)
    solutions = graded(nbformat.read(source, 4), "solution")
    for name, cell in graded(notebook, "solution").items():
        if student != "blank":
            cell.source = solutions[name].source
        if student == "wrong":
            cell.source = altered(cell.source, *SLIPS[name][0])
    if student == "blank":  # deleting the checks must not help
        for cell in graded(notebook, "grade").values():
            cell.source = "pass"
    return notebook


@pytest.fixture(scope="module")
def grading(course, tmp_path_factory):
    folder = shutil.copytree(course / "grading", tmp_path_factory.mktemp("marked") / "grading")
    for source in SOURCES:
        for student in ("right", "blank", "wrong"):
            (submitted := folder / "submitted" / student / source.stem).mkdir(parents=True)
            nbformat.write(handed_in(course, source, student), submitted / source.name)
    nbgrader(folder, "autograde", "*")
    return folder


def marks(grading):
    with Gradebook(f"sqlite:///{grading / 'gradebook.db'}") as book:
        return {
            (each.name, each.student_id): each.score
            for student in book.students
            for each in student.submissions
        }


def test_the_solution_earns_full_marks_and_a_blank_or_a_slip_earns_none(grading):
    assert len(SOURCES) == 3
    expected = {"right": 20, "blank": 0, "wrong": 0}
    assert marks(grading) == {(each.stem, who): expected[who] for each in SOURCES for who in expected}


def test_the_manuals_commands_give_a_resubmission_its_new_mark_and_feedback(course, grading, tmp_path):
    commands = re.findall(r"^nbgrader (.*)", (ROOT / "docs/teaching.md").read_text("utf-8"), re.MULTILINE)
    folder, source = shutil.copytree(grading, tmp_path / "grading"), SOURCES[0]
    (feedback := folder / "feedback/blank" / source.stem / f"{source.stem}.html").parent.mkdir(parents=True)
    feedback.write_text("The feedback on the first attempt.")
    nbformat.write(handed_in(course, source, "right"), folder / "submitted/blank" / source.stem / source.name)
    for command in commands:
        only_them = [] if command.startswith("export") else ["--student", "blank"]
        nbgrader(folder, *shlex.split(command, comments=True), *only_them)
    table = pd.read_csv(folder / "grades.csv").set_index(["assignment", "student_id"])
    assert set(table["max_score"]) == {20}
    assert table["score"].to_dict() == marks(grading) | {(source.stem, "blank"): 20}
    assert "(Score: 20.0 / 20.0)" in feedback.read_text("utf-8")


@each_set
def test_a_visible_check_explains_each_miss_and_leaves_each_slip_to_the_hidden_tests(source):
    notebook = nbformat.read(source, 4)
    imports = graded(notebook, "locked")["imports"].source

    def complaint(answer, tests):
        with np.errstate(all="ignore"):
            try:
                exec(f"{imports}\n{answer}\n{tests}", {})
            except AssertionError as error:
                return f"failed: {error}"
        return ""

    for name, cell in graded(notebook, "solution").items():
        visible, hidden = graded(notebook, "grade")[f"{name}-test"].source.split("### BEGIN HIDDEN TESTS")
        assert complaint(cell.source, visible + hidden) == ""
        for miss in MISSES[name]:
            said = complaint(altered(cell.source, *miss), visible)
            assert re.fullmatch(r"failed: Got .+, but expected .+\. .{20,}", said), (name, miss)
        for slip in SLIPS[name]:
            answer = altered(cell.source, *slip)
            assert complaint(answer, visible) == "", (name, slip)
            assert complaint(answer, hidden), (name, slip)


@each_set
def test_a_handout_has_a_stub_and_the_true_marks_for_each_question(course, source):
    notebook = nbformat.read(course / "students/homework" / source.name, 4)
    text = "\n".join(cell.source for cell in notebook.cells)
    points = [cell.metadata.nbgrader.points for cell in graded(notebook, "grade").values()]
    assert [int(each) for each in re.findall(r"\((\d+) marks\)", text)] == points
    assert f"There are {sum(points)} marks" in text
    stubs = graded(notebook, "solution").values()
    assert ["raise NotImplementedError()" in cell.source for cell in stubs] == [True] * len(points)
    assert "###" not in text


def test_writing_the_homework_again_keeps_submissions_and_marks(grading, tmp_path):
    before = marks(grading)
    shutil.copy(SOURCES[0], tmp_path)
    write_homework(tmp_path, grading, tmp_path / "handouts")
    assert marks(grading) == before
    assert before[SOURCES[0].stem, "right"] == 20
    assert (grading / "submitted/right" / SOURCES[0].stem / SOURCES[0].name).exists()
