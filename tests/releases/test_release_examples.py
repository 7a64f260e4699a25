"""The examples in every release's README and docs, and the answers to its exercises, still run."""

import zipfile
from pathlib import Path

import matplotlib
import pytest
from archives import ARCHIVES, examples

# Each piece of code runs once. test_examples.py runs those that today's pages still have, word for word.
TODAY = set(examples(Path(__file__).parents[2]).values())
EARLIER = {
    code: f"{archive.stem}-{name}"
    for archive in ARCHIVES
    for name, code in examples(zipfile.Path(archive)).items()
    if code not in TODAY
}


@pytest.mark.usefixtures("_restored_tables")
@pytest.mark.parametrize("code", [pytest.param(code, id=name) for code, name in EARLIER.items()])
def test_an_example_runs(code):
    matplotlib.use("agg")
    exec(code, {"__name__": "example"})
