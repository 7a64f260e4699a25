"""Every notebook reads as a lesson: short cells, enough prose, and answers that show something."""

import ast
import builtins
import re
import symtable

import nbformat
import pytest

from regret_dynamics.runner.notebooks import bundled, tags
from scripts.cells import is_folded

each_notebook = pytest.mark.parametrize("path", bundled(), ids=lambda path: path.stem)
MOST_LINES = 17
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
ANALYSIS = {
    *("run_regret", "run_orders", "compare", "audit", "in_parallel", "stream_against", "counterexample"),
    *("fit", "fit_predict", "solve", "hard_steps", "power_steps", "choose_k", "choose_divergence"),
    *("growth_test", "growth_of", "doubling_ratio", "fit_laws", "gain_per_log", "log_law", "linregress"),
}
SHOWS = {"print", "display", "subplots", "figure", "plot"}


def cells(path, kind=None):
    return [cell for cell in nbformat.read(path, 4).cells if kind in (None, cell.cell_type)]


def visible_code(path):
    """What a reader sees, but for the parameters and the imports."""
    shown = [cell for cell in cells(path, "code") if not is_folded(cell) and "parameters" not in tags(cell)]
    imports = next((cell for cell in shown if re.search(r"^(import|from) \w", cell.source, re.M)), None)
    return [cell.source for cell in shown if cell is not imports]


def answers(path):
    exercises = [cell.source for cell in cells(path, "markdown") if "<summary>Answer" in cell.source]
    return [code for exercise in exercises for code in PYTHON_BLOCK.findall(exercise)]


def shared_names(scope):
    """The names that a function, or one inside it, reads from the notebook or writes there."""
    names = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()} - set(dir(builtins))
    return names.union(*map(shared_names, scope.get_children()))


def faults_of(answer):
    match ast.parse(answer).body:
        case [ast.FunctionDef("answer") as function, ast.Expr(ast.Call(ast.Name("answer"), []))]:
            nodes = list(ast.walk(function))
        case _:
            return ["is not `def answer():` and then `answer()`"]
    called = {ast.unparse(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call)}
    (scope,) = symtable.symtable(answer, "answer", "exec").get_children()
    found = {
        "shows nothing": not called & SHOWS,
        "checks nothing": not any(isinstance(node, ast.Assert) for node in nodes),
        "touches the notebook's variables": shared_names(scope),
    }
    return [fault for fault, is_there in found.items() if is_there]


@each_notebook
def test_nine_in_ten_visible_cells_are_short(path):
    code = visible_code(path)
    long = [source.splitlines()[0] for source in code if len(source.splitlines()) > MOST_LINES]
    assert len(long) <= len(code) / 10, long


@each_notebook
def test_there_is_half_as_much_prose_again_as_visible_code(path):
    prose = sum(len(PYTHON_BLOCK.sub("", cell.source)) for cell in cells(path, "markdown"))
    assert prose >= 1.5 * sum(map(len, visible_code(path)))


@each_notebook
def test_each_answer_shows_something_checks_it_and_leaves_the_notebook_alone(path):
    assert answers(path)
    assert not {number: faults for number, code in enumerate(answers(path), 1) if (faults := faults_of(code))}
    notebook = symtable.symtable("\n".join(cell.source for cell in cells(path, "code")), path.name, "exec")
    assert "answer" not in notebook.get_identifiers()


@pytest.mark.parametrize(
    ("body", "faults"),
    [
        ("import math; run = math.pi; print(run); assert run > 3", []),
        ("assert 2 > 1", ["shows nothing"]),
        ("print(1)", ["checks nothing"]),
        ("global run; run = 1; print(run); assert run", ["touches the notebook's variables"]),
        ("print([rng.random() for _ in 'ab']); assert 2 > 1", ["touches the notebook's variables"]),
        ("print(1); assert 2 > 1\nrun = 1", ["is not `def answer():` and then `answer()`"]),
    ],
)
def test_each_fault_of_an_answer_is_found(body, faults):
    assert faults_of(f"def answer():\n    {body}\nanswer()") == faults


def analysis_in(source):
    """The library's functions that play, fit or test, among those that the code calls."""
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return {ast.unparse(call.func).rpartition(".")[2] for call in calls} & ANALYSIS


@each_notebook
def test_a_folded_cell_only_draws_or_records_a_verdict(path):
    found = {cell.source.splitlines()[0]: analysis_in(cell.source) for cell in cells(path) if is_folded(cell)}
    assert {line: names for line, names in found.items() if names} == {}
    assert analysis_in("plt.plot(rd.run_regret(points, 2).regret)") == {"run_regret"}


@each_notebook
def test_it_imports_only_from_the_packages_and_the_shared_modules(path):
    code = ast.parse("\n".join(cell.source for cell in cells(path, "code")))
    ours = {node.module for node in ast.walk(code) if isinstance(node, ast.ImportFrom)}
    ours = {name for name in ours if name.startswith(("regret_dynamics", "helpers"))}
    assert {name for name in ours if name.count(".") > 1} <= {"regret_dynamics.solvers.bregman"}


@each_notebook
def test_a_figure_is_the_last_output_before_its_caption(path):
    for cell in cells(path, "code"):
        is_figure = ["image/png" in output.get("data", {}) for output in cell.outputs]
        assert not any(is_figure[:-1]), cell.source


@each_notebook
def test_no_link_leaves_the_folder_that_jupyterlab_serves(path):
    assert not [cell.source for cell in cells(path, "markdown") if re.search(r"\]\(\.\./", cell.source)]


@each_notebook
def test_it_names_no_page_of_the_manual_since_a_copy_comes_without_one(path):
    assert re.findall(r"docs/[\w-]+\.md", "\n".join(cell.source for cell in cells(path))) == []


@each_notebook
def test_a_slider_that_has_not_run_says_how_to_get_it(path):
    assert all("Run All Cells" in cell.source for cell in cells(path) if "live" in tags(cell))


@each_notebook
def test_no_table_is_printed_as_text_which_a_phone_would_wrap(path):
    assert not [cell.source for cell in cells(path, "code") if ".to_string(index=" in cell.source]
