"""pyproject.toml, constraints.txt and environment.yml say the same."""

import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
# conda-forge's `matplotlib` would add Qt.
CONDA_NAMES = {"jupyter-client": "jupyter_client", "matplotlib": "matplotlib-base"}


def ranges(lines):
    return {requirement.name: requirement.specifier for requirement in map(Requirement, lines)}


def test_every_dependency_has_a_tested_version_within_its_range():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    wanted = ranges(sum(EXTRAS.values(), PROJECT["dependencies"]))
    assert [name for name, allowed in wanted.items() if name not in pins or pins[name] not in allowed] == []


def test_the_conda_environment_has_what_make_setup_installs():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    *packages, from_pip = environment["dependencies"]
    wanted = ranges(PROJECT["dependencies"] + EXTRAS["dask"] + EXTRAS["test"])
    expected = {CONDA_NAMES.get(name, name): allowed for name, allowed in wanted.items()}
    assert ranges(packages) == expected | ranges(["pip", "python" + PROJECT["requires-python"]])
    assert from_pip == {"pip": ["--editable ."]}
    assert environment["channels"] == ["conda-forge", "nodefaults"]
