"""Programs written against the first release: entries added to its tables, its options, and large seeds."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers.bregman import DIVERGENCES, Divergence, divergences_for
from helpers.datasets import DATASETS
from helpers.learners import LEARNERS
from helpers.learners.attacks import ATTACKS, stream_against
from helpers.solvers import MODELS, Fit, Solver

from helpers import BregmanKMeans, IncrementalClustering, load_dataset, run_orders, run_regret

pytestmark = pytest.mark.usefixtures("_restored_tables")
POINTS = np.array([[1.0], [5], [2], [8], [1], [5], [8], [2]])
LARGE_SEED = 2**40


class FirstPoint(Solver):
    """A poor solver, so that no built-in one can pass for it."""

    def __init__(self, problem, seed=0, shift=0):
        super().__init__(problem, seed)
        self.points, self.shift = [], shift

    def add(self, point):
        self.points.append(point)

    def model(self, centre):
        return self.problem.centres(centre[None])

    def solve(self):
        model = self.model(self.points[0] + self.shift)
        return Fit(model, model.loss(np.array(self.points)).sum())


class FirstPointAbsolute(FirstPoint):
    def model(self, centre):
        assert self.problem.model == "absolute"
        return SimpleNamespace(loss=lambda points: np.abs(points - centre).sum(axis=1))


class Middle:
    """A learner in the style of the built-in ones."""

    def __init__(self, briefing, share=0.5):
        briefing.require("middle", models=("kmeans",), divergence=True)
        low, high = briefing.box("middle")
        self.model = briefing.problem.centres((low + share * (high - low))[None])

    def play(self):
        return self.model

    def learn(self, point):
        pass


class Doubled(Divergence):
    name = "doubled"

    def phi(self, points):
        return 2 * (points**2).sum(axis=1)

    def gradient(self, points):
        return 4 * points


def test_a_new_model():
    MODELS["absolute"] = {"first": FirstPointAbsolute}
    run = run_regret(POINTS, 1, model="absolute", solver="first")
    assert run.best == pytest.approx(np.abs(POINTS - 1).cumsum())


def test_a_new_solver_for_an_old_model():
    MODELS["kmeans"]["mine"] = FirstPoint
    run = run_regret(POINTS, 1, solver="mine", solver_options={"shift": 2})
    assert run.best == pytest.approx(((POINTS - 3) ** 2).cumsum())


def test_a_new_data_set():
    DATASETS["mine"] = (lambda horizon, rng: (POINTS, np.arange(8)), 2)
    stream = load_dataset("mine", scale=False)
    assert (stream.k, stream.points.tolist()) == (2, POINTS[stream.labels].tolist())
    assert [len(run.t) for run in run_orders("mine", 2, jobs=1)] == [8, 8]


def test_a_new_learner():
    LEARNERS["middle"] = Middle
    x = POINTS[1:, 0]
    run = run_regret(POINTS, 1, learner="middle", bounds=(0, 8), learner_options={"share": 0.25})
    assert run.loss[1:] == pytest.approx((x - 2) ** 2)
    run = run_regret(POINTS, 1, learner="middle", bounds=(0, 8), divergence="poisson")
    assert run.loss[1:] == pytest.approx(x * np.log(x / 4) - x + 4)
    with pytest.raises(ValueError, match="bounds"):
        run_regret(POINTS, 1, learner="middle")
    with pytest.raises(ValueError, match="gmm-diag"):
        run_regret(POINTS, 1, "gmm-diag", "middle", bounds=(0, 8))


def test_a_new_learner_that_takes_no_divergence():
    def plain(briefing):
        briefing.require("plain", ("kmeans",))
        return Middle(briefing)

    LEARNERS["plain"] = plain
    run_regret(POINTS, 1, learner="plain", bounds=(0, 8), divergence="gaussian")
    with pytest.raises(ValueError, match="poisson"):
        run_regret(POINTS, 1, learner="plain", bounds=(0, 8), divergence="poisson")


def test_a_new_divergence():
    DIVERGENCES["doubled"] = lambda n_trials: Doubled()
    total = 2 * ((POINTS - POINTS.mean()) ** 2).sum()
    assert "doubled" in divergences_for(POINTS)
    assert BregmanKMeans(1, divergence="doubled").fit(POINTS).inertia_ == pytest.approx(total)
    assert run_regret(POINTS, 1, divergence="doubled").best[-1] == pytest.approx(total)


def test_a_new_attack():
    ATTACKS["middle"] = lambda loss, rise: np.array([0, 1, 0])
    assert stream_against("ftl", 6, attack="middle").points.ravel().tolist() == [1, 0, 0.5, 0.5, 0.5, 0.5]


@pytest.mark.parametrize(
    "options",
    [
        {"solver_options": {"effort": 2}},
        {"solver": "exact"},
        {"solver": "sklearn", "comparator_rounds": []},
        {"solver": "hard", "solver_options": {"init": "uniform"}},
        {"solver": "power", "solver_options": {"init": "k-means++", "s0": -1}},
        {"model": "gmm-spherical", "solver_options": {"effort": 2}},
        {"model": "gmm-diag", "learner": "incremental"},
        {"divergence": "binomial", "n_trials": 8, "solver_options": {"effort": 2}},
        {"learner": "ftrl", "learner_options": {"strength": 1}},
        {"learner": "ftpl", "learner_options": {"noise": 0.5}},
        {"learner": "hedge", "learner_options": {"grid": 5}},
        {"learner": "incremental", "learner_options": {"summary_size": 4}},
    ],
    ids=lambda options: "-".join(value for value in options.values() if isinstance(value, str)) or "fast",
)
def test_each_solver_and_learner_takes_its_options_and_a_large_seed(options):
    assert np.isfinite(run_regret(POINTS, 2, seed=LARGE_SEED, bounds=(0, 8), **options).regret).all()


def test_streams_and_the_clusterer_take_a_large_seed():
    assert load_dataset("wellsep3", 10, LARGE_SEED).points.shape == (10, 2)
    assert len(run_orders("iris", 2, 10, LARGE_SEED, jobs=1)) == 2
    assert stream_against("ftpl", 6, seed=LARGE_SEED).points.shape == (6, 1)
    assert IncrementalClustering(2, random_state=LARGE_SEED).fit(POINTS).n_samples_seen_ == 8
