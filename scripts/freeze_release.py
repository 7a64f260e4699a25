"""Freeze what a release offers and stores into tests/releases/COMMIT.zip, which later code is tested against.

python scripts/freeze_release.py                      # this checkout, with everything committed
PYTHONPATH=CLONE python scripts/freeze_release.py     # the release that is checked out in CLONE
"""

import ast
import dataclasses
import inspect
import json
import pickle
import pkgutil
import re
import subprocess
import sys
import tempfile
import typing
import zipfile
from contextlib import chdir, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from helpers.bregman import DIVERGENCES, Sample, as_divergence, hard_steps
from helpers.growth import growth_of
from helpers.orders import regret_curves
from papermill import inspect_notebook

import helpers

RELEASE = Path(helpers.__file__).resolve().parent.parent
TESTS = Path(__file__).resolve().parent.parent / "tests"
PACKAGES = ("helpers", "regret_dynamics")

sys.path += [str(TESTS), str(TESTS / "releases")]
from archives import commands, examples, imported, parameters, run_program  # noqa: E402
from ask_pickle import ask  # noqa: E402
from small_parameters import SMALL  # noqa: E402

# Stored pickles name these classes, so the archive carries the module.
USERS_MODULE = """\
from helpers.bregman import Divergence


class InverseGaussian:
    low = 0

    def phi(self, points):
        return (1 / points).sum(axis=1)

    def gradient(self, points):
        return -1 / points**2


class Subclass(InverseGaussian, Divergence):
    pass
"""

USERS_CELL = """\
from helpers.display import Report

assert seed <= largest_seed, "the seed is too large"
report = Report("mine", output_dir)
report.claim("even", source="ours", claim="δ is even", paper=0, measured=seed, rule="δ", holds=seed % 2 == 0)
"""


def copy_lessons():
    for folder in ("docs", "notebooks"):
        Path(folder).mkdir()
    for page in [RELEASE / "README.md", *RELEASE.glob("docs/*.md")]:
        page.relative_to(RELEASE).write_bytes(page.read_bytes())
    for path in RELEASE.glob("notebooks/*.ipynb"):
        notebook = nbformat.read(path, 4)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
        nbformat.write(notebook, path.relative_to(RELEASE))


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).partition(".")[0] in PACKAGES


def names_used(code):
    """What the code imports from the project, and what it then reads from those: `bregman.merging_power`."""
    nodes, bound = list(ast.walk(ast.parse(code))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            bound |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
        elif isinstance(node, ast.Import):
            bound |= {each.asname or each.name: each.name for each in node.names}
    bound = {local: name for local, name in bound.items() if name.partition(".")[0] in PACKAGES}
    yield from bound.values()
    for node in nodes:
        owner = bound.get(ast.unparse(node.value)) if isinstance(node, ast.Attribute) else None
        if owner and inspect.ismodule(imported(owner)):
            yield f"{owner}.{node.attr}"


def names_offered():
    texts = [page.read_text("utf-8") for page in Path().rglob("*.md")]
    programs = list(examples(Path()).values())
    for path in Path("notebooks").iterdir():
        cells = nbformat.read(path, 4).cells
        texts += [cell.source for cell in cells]
        programs.append("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    for code in programs:
        yield from names_used(code)
    yield from re.findall(rf"\b(?:{'|'.join(PACKAGES)})(?:\.(?!py\b)\w+)+", "\n".join(texts))
    for top in filter(find_spec, PACKAGES):
        inner = pkgutil.walk_packages(import_module(top).__path__, f"{top}.")
        for package in [top, *(each.name for each in inner if each.ispkg)]:
            yield from (f"{package}.{name}" for name in getattr(import_module(package), "__all__", []))


def classes_in(hint):
    if inspect.isclass(hint) and is_ours(hint):
        yield f"{hint.__module__}.{hint.__qualname__}"
    for argument in typing.get_args(hint):
        yield from classes_in(argument)


def describe(thing):
    """What a program may rely on, and the names of the project's classes that it gets back."""
    if isinstance(thing, dict):
        return {"keys": {key: describe(each)[0].get("keys") for key, each in thing.items()}}, []
    thing = thing.fget if isinstance(thing, property) else thing
    if not (callable(thing) and is_ours(thing)):
        return {}, []
    hints = {}
    with suppress(NameError, TypeError):  # a type that is imported only for the type checker
        hints = typing.get_type_hints(thing)
    entry = {} if getattr(thing, "_is_protocol", False) else {"parameters": parameters(thing)}
    if not inspect.isclass(thing):
        return entry, list(classes_in(hints.get("return")))
    methods = inspect.getmembers(thing, lambda member: callable(member) or isinstance(member, property))
    fields = getattr(thing, "__dataclass_fields__", None) or getattr(thing, "_fields", [])
    names = {*dict(methods), *fields} - {*dir(tuple)}
    entry["members"], returned = {}, []
    for name in sorted(name for name in names if not name.startswith("_")):
        member = getattr(thing, name, None)
        described, classes = describe(member)
        entry["members"][name] = {} if isinstance(member, property) else described
        returned += [*classes, *classes_in(hints.get(name))]
    return entry, returned


def interface():
    names, waiting = {}, list(names_offered())
    while waiting:
        if (name := waiting.pop()) not in names:
            names[name], returned = describe(imported(name))
            waiting += returned
    notebooks = sorted(Path("notebooks").iterdir())
    return {
        "names": dict(sorted(names.items())),
        "commands": commands(),
        "notebooks": {path.stem: list(inspect_notebook(path)) for path in notebooks},
        "small": {path.stem: SMALL[path.stem] for path in notebooks},
    }


def store_results():
    """A bundled notebook, and a grid of a user's own in which one job fails."""
    defaults = 'seed = 0\nlargest_seed = 2\noutput_dir = "results"'
    cells = [
        nbformat.v4.new_code_cell(defaults, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(USERS_CELL),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), "mine.ipynb")
    run_program("01", **SMALL["01_background"])
    run_program("mine.ipynb", "--grid", "seed", "1,2,3", status=1)
    Path("results/.lock").unlink(missing_ok=True)


def objects(X, frame):
    """Each thing to pickle: its name, itself, questions with exact answers, and ones with close answers."""
    Path("users_module.py").write_text(USERS_MODULE, "utf-8")
    sys.path.append(str(Path.cwd()))
    users = import_module("users_module")

    hard, power = helpers.BregmanKMeans, helpers.BregmanPowerKMeans
    fitted = ["it.predict(X)", "it.transform(X[:9])", "it.score(X)", "it.divergence_.pairwise(X[:9], X[:2])"]
    refitted = ["it.fit(X).inertia_"]
    for kind, estimator in [("hard", hard), ("power", power)]:
        for name in DIVERGENCES:
            model = estimator(3, divergence=name, n_trials=200, random_state=0).fit(X)
            yield f"{kind}-{name}", model, fitted, refitted
    on_frame = ["it.predict(frame)", "it.score(frame)", "it.get_feature_names_out()"]
    yield "power-frame", power(3, random_state=np.random.default_rng(0)).fit(frame), on_frame, []
    yield "hard-own", hard(3, divergence=users.InverseGaussian(), random_state=0).fit(X), fitted, refitted
    yield "power-subclass", power(3, divergence=users.Subclass(), random_state=0).fit(X), fitted, refitted
    yield "power-unfitted", power(3, divergence="poisson", s0=-2, random_state=0), [], refitted

    resumed = ["it.partial_fit(X[it.n_samples_seen_ :]).n_samples_seen_"]
    for model in ("kmeans", "gmm-spherical", "gmm-diag"):
        for stage, seen in [("midstream", 150), ("few", 2)]:
            clusterer = helpers.IncrementalClustering(3, model).partial_fit(X[:seen])
            questions = ["it.predict(X)", "it.score(X)", *resumed]
            yield f"incremental-{model}-{stage}", clusterer, questions, ["it.score(X)"]
    unfitted = helpers.IncrementalClustering(3, "gmm-diag", summary_size=32)
    yield "incremental-unfitted", unfitted, ["it.partial_fit(X).n_samples_seen_"], ["it.score(X)"]

    scored = ["it.final_model.loss(X)", "it.final_model.labels(X)", "it.to_frame()['regret']"]
    for name, options in [
        ("kmeans", {}),
        ("mixture", {"model": "gmm-diag"}),
        ("poisson", {"divergence": "poisson"}),
    ]:
        yield f"run-{name}", helpers.run_regret(X[:40], 3, **options), scored, []
    recorded = helpers.run_regret(X[:10], 3, "gmm-spherical", record=lambda model: model)
    yield "run-records", recorded, [*scored, "[model.loss(X[:3]) for model in it.records]"], []

    yield "stream", helpers.load_dataset("iris", 20), [], []
    Path("table.csv").write_text("id,x,y,kind\n1,1.5,2,a\n2,oops,3,b\n3,3.5,4,b\n4,0.5,7,a\n")
    yield "table", helpers.read_table("table.csv", label="kind", drop_bad_rows=True), [], []
    Path("table.csv").unlink()
    yield "growth", growth_of(regret_curves(helpers.run_orders("wellsep3", 8, 200, jobs=1))), [], []
    yield "bregman-fit", hard_steps(Sample(X, as_divergence("poisson")), X[:3]), [], []


def contents(expression, thing):
    """An expression for each piece of plain data that can be reached through public attributes."""
    if is_ours(type(thing)):
        for name in dir(thing):
            # An unfitted estimator's properties raise, and so do not count.
            if not name.startswith("_") and hasattr(thing, name) and not callable(getattr(thing, name)):
                yield from contents(f"{expression}.{name}", getattr(thing, name))
    elif isinstance(thing, list) and any(map(dataclasses.is_dataclass, thing)):
        yield f"len({expression})"
        for index, each in enumerate(thing):
            yield from contents(f"{expression}[{index}]", each)
    elif isinstance(thing, np.ndarray | np.generic | str | int | float | list | tuple | dict | None):
        yield expression


def store_pickles():
    rng = np.random.default_rng(0)
    # The stream ends in one cluster alone, so a resumed clusterer that has lost its past scores badly.
    clusters = np.r_[np.arange(150) % 3, np.zeros(30, int)]
    X = rng.poisson(np.array([[20, 120], [120, 20], [130, 130]])[clusters]).astype(float)
    Path("pickles").mkdir()
    np.save("pickles/points.npy", X)
    with chdir("pickles"):
        for name, thing, exact, close in objects(X, pd.DataFrame(X, columns=["a", "b"])):
            Path(f"{name}.pickle").write_bytes(pickle.dumps(thing))
            questions = [*contents("it", thing), *exact, *close]
            tolerances = [1e-9] * (len(questions) - len(close)) + [0.02] * len(close)
            rows = list(zip(questions, ask(thing, questions), tolerances, strict=True))
            Path(f"{name}.json").write_text(json.dumps(rows), "utf-8")


def pack(target):
    files = {path: path.read_bytes() for path in sorted(Path().rglob("*")) if path.is_file()}
    files = {path: content for path, content in files.items() if "__pycache__" not in path.parts}
    for place in (RELEASE, TESTS.parent, sys.prefix, Path.cwd().parent / "regret-", Path.cwd()):
        if leaks := [str(path) for path, content in files.items() if str(place).encode() in content]:
            sys.exit(f"{', '.join(leaks)} would carry this machine's path {place}.")
    with zipfile.ZipFile(target, "w") as archive:
        for path, content in files.items():
            archive.writestr(zipfile.ZipInfo(path.as_posix()), content, zipfile.ZIP_DEFLATED, 9)


def git(*arguments):
    return subprocess.check_output(["git", "-C", RELEASE, *arguments], text=True).strip()


def main():
    if git("status", "--porcelain", "--untracked-files=no"):
        sys.exit(f"{RELEASE} has uncommitted changes, so it is not a release. Commit them first.")
    target = TESTS / "releases" / f"{git('rev-parse', '--short=7', 'HEAD')}.zip"
    if target.exists():
        sys.exit(f"{target} exists. To freeze that release again, delete it first.")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        copy_lessons()
        Path("interface.json").write_text(json.dumps(interface(), indent=1), "utf-8")
        store_results()
        store_pickles()
        pack(target)
    print(f"Wrote {target}, {target.stat().st_size / 1000:.0f} kB.")


if __name__ == "__main__":
    main()
