"""The fast solver against brute force, the exact solver and scikit-learn."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regret_dynamics import load_dataset, run_regret
from regret_dynamics.solvers import Problem, history, make_solver


def brute_force(points, weights, k):
    members = np.array(list(product(range(k), repeat=len(points))))[:, :, None] == np.arange(k)
    masses = np.einsum("pnk,n->pk", members, weights)
    sums = np.einsum("pnk,nd->pkd", members, weights[:, None] * points)
    explained = ((sums**2).sum(axis=2) / np.maximum(masses, 1e-300)).sum(axis=1)
    return weights @ (points**2).sum(axis=1) - explained.max()


@given(st.integers(0, 10**6), st.sampled_from([2, 20]), st.integers(2, 3))
def test_weighted_points_match_brute_force(seed, dimension, k):
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=(7, dimension)), rng.uniform(0.1, 5, 7)
    solver = make_solver("fast", Problem(k, dimension), seed)
    for point, weight in zip(points, weights, strict=True):
        solver.add(point, weight)
        fit = solver.solve()
    assert fit.total == pytest.approx(brute_force(points, weights, k))
    assert fit.total == pytest.approx(weights @ fit.model.loss(points))


@pytest.mark.parametrize("padding", [0, 20])
@pytest.mark.parametrize("decimals", [1, 9])
def test_follows_the_exact_optimum_on_a_line(padding, decimals):
    points = np.random.default_rng(0).gamma(2, size=(1200, 1)).round(decimals)
    exact = run_regret(points, 4, solver="exact").best[4:]
    fast = run_regret(np.pad(points, ((0, 0), (0, padding))), 4).best[4:]
    assert (fast >= exact * (1 - 1e-9)).all()
    assert np.mean(fast <= exact * 1.002) > 0.98  # a new optimum can take a few rounds to find
    assert np.median(fast / exact) < 1.0001


@pytest.mark.parametrize(
    ("model", "slack"), [("kmeans", 0.002), ("gmm-spherical", 0.003), ("gmm-diag", 0.003)]
)
@pytest.mark.parametrize(("name", "horizon"), [("mnist", 60), ("wellsep4", 300), ("wine", 178)])
def test_is_no_worse_than_the_reports_comparator(name, horizon, model, slack):
    stream = load_dataset(name, horizon)
    reference = make_solver("sklearn", Problem(stream.k, stream.points.shape[1], model))
    target = reference.fit(stream.points, reference.comparator_restarts).total
    assert run_regret(stream.points, stream.k, model).best[-1] <= target + slack * abs(target)


@pytest.mark.parametrize("model", ["kmeans", "gmm-spherical"])
def test_carries_on_when_the_table_is_dropped(model, monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(600, 20)) + 6 * np.eye(20)[rng.integers(3, size=600)]
    with_table = run_regret(points, 3, model, reg_covar=0.5)
    monkeypatch.setattr(history, "TABLE_UP_TO_POINTS", 256)
    np.testing.assert_allclose(run_regret(points, 3, model, reg_covar=0.5).best, with_table.best, rtol=1e-4)


@pytest.mark.parametrize("dimension", [2, 20])
@pytest.mark.parametrize("position", [0, 700])
@pytest.mark.parametrize("size", [1e3, 1e9, 1e20])
def test_an_outlier_gets_its_own_centre_at_once(dimension, position, size):
    points = np.random.default_rng(0).normal(size=(720, dimension))
    points[:, 0] += 30 * (np.arange(720) % 2)
    points[position] = size
    run = run_regret(points, 3)
    for t in (701, 720):
        groups = [[i for i in range(side, t, 2) if i != position] for side in (0, 1)]
        assert run.best[t - 1] == pytest.approx(
            sum(len(rows) * points[rows].var(axis=0).sum() for rows in groups)
        )


@pytest.mark.parametrize("scale", [2.0**-130, 2.0**130])
def test_units_do_not_matter_to_kmeans(scale):
    points = load_dataset("mnist", 40).points
    np.testing.assert_allclose(run_regret(points * scale, 3).best, run_regret(points, 3).best * scale**2)
