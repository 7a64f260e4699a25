"""Results folders and pickles of every release still open, whole."""

import csv
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from archives import ARCHIVES, label, run_program, unpack

RESULTS = Path("results")
PICKLES = [
    (archive, path.stem)
    for archive in ARCHIVES
    for path in zipfile.Path(archive, "pickles/").iterdir()
    if path.suffix == ".pickle"
]


def claims():
    with (RESULTS / "claims.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def record(folder=RESULTS):
    return json.loads((folder / "run.json").read_bytes())


def holds(new, old):
    """Whether all of `old` is in `new`, which may have gained keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return new == old


@pytest.mark.parametrize("archive", ARCHIVES, ids=label)
def test_another_run_keeps_every_file_claim_and_record(archive):
    unpack(archive)
    files = {path: path.read_bytes() for path in RESULTS.rglob("*") if path.is_file()}
    del files[RESULTS / "claims.csv"], files[RESULTS / "run.json"]
    old_claims, old_record = claims(), record()
    (RESULTS / "claims.csv").unlink()  # so that the claims can only come from reading the records

    run_program(shutil.copy("mine.ipynb", "another.ipynb"))

    assert [path for path, content in files.items() if path.read_bytes() != content] == []
    assert [old for old in old_claims if not any(holds(new, old) for new in claims())] == []
    assert len(claims()) == len(old_claims) + 1
    for key in ("notebooks", "unfinished", "grid"):
        assert holds(record()[key], old_record[key]), key


@pytest.mark.parametrize("archive", ARCHIVES, ids=label)
def test_a_failed_job_can_be_finished(archive):
    unpack(archive)
    assert list(record(RESULTS / "seed=3")["unfinished"]) == ["mine"]
    run_program("mine.ipynb", "--grid", "seed", "3", largest_seed=3)
    assert not record(RESULTS / "seed=3")["unfinished"]
    assert [claim["measured"] for claim in claims() if claim["seed"]] == ["3"]


@pytest.mark.parametrize(("archive", "name"), PICKLES, ids=label)
def test_a_pickle_gives_its_stored_answers_in_a_fresh_interpreter(archive, name):
    unpack(archive)
    command = [sys.executable, Path(__file__).with_name("ask_pickle.py"), name]
    done = subprocess.run(command, cwd="pickles", capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    stored = json.loads(Path("pickles", f"{name}.json").read_bytes())
    for answers in json.loads(done.stdout):
        for answer, (question, expected, tolerance) in zip(answers, stored, strict=True):
            if np.asarray(expected).dtype.kind == "f":
                assert np.shape(answer) == np.shape(expected), question
                np.testing.assert_allclose(answer, expected, tolerance, atol=1e-9, err_msg=question)
            else:
                assert holds(answer, expected), f"{question} is {answer}, not {expected}"
