"""Notebooks that a user copied from any release still run to their end."""

import json
from pathlib import Path

import pytest
from archives import frozen, label, run_program, unpack


@pytest.mark.parametrize(("archive", "notebook", "small"), frozen("small"), ids=label)
def test_a_copied_notebook_runs(archive, notebook, small):
    unpack(archive)
    run_program(f"notebooks/{notebook}.ipynb", "--out", "today", **small)
    assert list(json.loads(Path("today/run.json").read_bytes())["notebooks"]) == [notebook]
