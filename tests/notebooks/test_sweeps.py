"""A stored study stands in for a run only where the code would give the same today."""

from functools import partial

import numpy as np
import pytest

from helpers import sweeps

SEEDS = {"a": range(20), ("b", 2): range(3)}


def experiment(case, seed, scale=1.0, length=2):
    return [np.nan, *scale * np.random.default_rng([len(case), seed]).random(length)]


def expected(function, seeds):
    return {case: np.array([function(case, seed) for seed in own]) for case, own in seeds.items()}


@pytest.fixture
def played(tmp_path, monkeypatch):
    """The runs that are played after the study has been stored."""
    calls = []

    def one_by_one(tasks):
        calls.extend(task.args[-2:] for task in tasks)
        return [task() for task in tasks]

    monkeypatch.setattr(sweeps, "in_parallel", one_by_one)
    monkeypatch.setattr(sweeps, "FOLDER", tmp_path / "studies")
    sweeps.stored_sweep(experiment, SEEDS, "toy", use_stored=False, output_dir=tmp_path)
    calls.clear()
    return calls


def all_of(seeds):
    return [(case, seed) for case, own in seeds.items() for seed in own]


def wrong_in_one_run(case, seed):
    return experiment(case, seed, 1 + 1e-4 * ((case, seed) == ("a", 8)))


EVERY_EIGHTH = [("a", 0), ("a", 8), ("a", 16), (("b", 2), 0)]


@pytest.mark.parametrize(
    ("function", "seeds", "use_stored", "wanted"),
    [
        (experiment, SEEDS, True, EVERY_EIGHTH),
        (partial(experiment, scale=1 + 1e-12), SEEDS, True, EVERY_EIGHTH),
        (experiment, {"a": range(5)}, True, [("a", 0)]),
        (experiment, {("b", 2): range(5)}, True, [(("b", 2), seed) for seed in (0, 3, 4)]),
        (wrong_in_one_run, SEEDS, True, [*all_of({"a": range(20)}), (("b", 2), 0)]),
        (experiment, {"a": range(1, 5), "c": range(2)}, True, None),
        (partial(experiment, scale=1.001), SEEDS, True, None),
        (partial(experiment, length=3), SEEDS, True, None),
        (experiment, SEEDS, "false", None),
    ],
    ids=["same", "rounding", "fewer", "more", "one case", "other seeds", "other code", "longer", "off"],
)
def test_the_result_is_that_of_playing_every_run(played, capsys, function, seeds, use_stored, wanted):
    found = sweeps.stored_sweep(function, seeds, "toy", use_stored, "results")
    assert list(found) == list(seeds)
    for case, runs in expected(function, seeds).items():
        np.testing.assert_allclose(found[case], runs, rtol=1e-9)
    assert sorted(played, key=str) == sorted(wanted or all_of(seeds), key=str)
    assert ("from the stored study" in capsys.readouterr().out) == (wanted is not None)
