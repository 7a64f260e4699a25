"""The API reference lists every public name, and their docstrings agree with their signatures."""

import inspect
import re
from dataclasses import is_dataclass
from pathlib import Path
from pkgutil import resolve_name

import pytest

import regret_dynamics
from regret_dynamics.learners import ALL_LEARNERS
from scripts.book.examples import example

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/api.md").read_text("utf-8")
PUBLIC = [getattr(regret_dynamics, name) for name in regret_dynamics.__all__]
LISTED = [resolve_name(name) for name in re.findall(r"auto(?:class|function):: ([\w.]+)", PAGE)]


def entries(documented, title):
    """The unindented lines of a section of a numpydoc docstring."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented) or "", flags=re.MULTILINE)
    return re.findall(r"^\S.*", dict(zip(parts[::2], parts[1::2], strict=True)).get(title, ""), re.MULTILINE)


def described(documented):
    """The names under Parameters. A class also has those of a class whose parameters it says that it has."""
    lines = entries(documented, "Parameters")
    names = {name.lstrip("*") for line in lines for name in line.partition(" : ")[0].split(", ")}
    other = re.search(r"has the parameters and attributes of\s+`(\w+)`", documented.__doc__ or "")
    return names | described(getattr(regret_dynamics, other[1])) if other else names


def faults(documented, given=frozenset()):
    """`given` are arguments that the reference explains in another place."""
    signature = inspect.signature(documented)
    is_result = is_dataclass(documented) and not hasattr(documented, "fit")  # users never build one
    arguments = set() if is_result else set(signature.parameters) - {"self"}
    found = [] if documented.__doc__ else ["no docstring"]
    found += [f"{name} is not documented" for name in sorted(arguments - described(documented) - given)]
    found += [f"{name} is no argument" for name in sorted(described(documented) - arguments)]
    for title in ("Parameters", "Attributes", "Returns"):
        sentences = [line for line in entries(documented, title) if re.search(r"\w\.( |$)|\W\.$", line)]
        found += [f"a sentence for a type: {line}" for line in sentences]
    returns = inspect.isfunction(documented) and signature.return_annotation is not None
    if returns != bool(entries(documented, "Returns")):
        found.append("no Returns" if returns else "nothing is returned")
    return [f"{documented.__name__}: {fault}" for fault in found]


@pytest.mark.parametrize("documented", PUBLIC + LISTED, ids=lambda each: each.__name__)
def test_every_argument_and_result_is_documented_and_nothing_else_is(documented):
    if documented in ALL_LEARNERS.values():  # the reference has only their options
        found = faults(documented, {"briefing"})
    else:
        found = faults(documented)
        as_in_fit = described(documented.fit) if hasattr(documented, "fit") else set()
        for name, method in inspect.getmembers(documented, inspect.isfunction):
            if not name.startswith("_") and method.__module__.startswith("regret_dynamics"):
                found += faults(method, as_in_fit)
    assert not found, "\n".join(found)


def test_the_check_catches_a_faulty_docstring():
    def made_up(a, b=2, *, c="x", d=None, **rest) -> int:
        """Made up.

        Parameters
        ----------
        a, b : int
            d : in a description.
        c : what it means.
        gone : int
        **rest
        """

    assert faults(made_up) == [
        "made_up: d is not documented",
        "made_up: gone is no argument",
        "made_up: a sentence for a type: c : what it means.",
        "made_up: no Returns",
    ]


def test_the_reference_lists_what_the_public_functions_return_and_each_learner_with_options():
    results = [inspect.signature(each).return_annotation for each in PUBLIC]
    assert set(filter(is_dataclass, results)) <= set(LISTED)
    listed = re.findall(r'^### `learner="(.*)"`\s+.*\s+\.\. autoclass:: (.*)', PAGE, re.MULTILINE)
    assert {name: resolve_name(path) for name, path in listed} == {
        name: learner
        for name, learner in ALL_LEARNERS.items()
        if len(inspect.signature(learner).parameters) > 1
    }


@pytest.mark.parametrize("name", regret_dynamics.__all__)
def test_the_manual_has_an_example_of_each_public_name(name):
    assert example(name, ROOT)
