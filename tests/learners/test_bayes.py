"""The two improper learners, against exact sums, scipy's laws and their bound."""

from itertools import product

import numpy as np
import pytest
from scipy import integrate, special, stats
from sklearn.datasets import load_digits

from regret_dynamics import compare, counterexample, load_dataset, run_regret
from regret_dynamics.learners import brief, make_learner
from regret_dynamics.models.student import StudentMixture
from regret_dynamics.streams import costliest_stream

LINE = {"model": "gmm-spherical", "bounds": (-0.1, 0.9), "reg_covar": 1e-6}
RNG = np.random.default_rng(0)


def exact_evidence(values, floor):
    """Sums over every way to share the points between the two components."""
    middles = (np.arange(300) + 0.5) / 300
    sds = np.sqrt(floor * np.exp((1 + np.log1p(1 / floor)) * middles))
    densities = stats.norm.pdf(values[:, None, None], middles[:, None], sds)
    sides = [np.array(side) for side in product([False, True], repeat=len(values))]
    alone = [densities[side].prod(axis=0).mean() for side in sides]
    chances = [special.beta(1 + side.sum(), 1 + (~side).sum()) for side in sides]
    return np.sum(np.array(chances) * alone * alone[::-1])


@pytest.mark.parametrize("values", [[0.1, 0.8, 0.15, 0.75, 0.12, 0.5, 0.8], [0, 0.1, 1, 0, 0.1, 0, 0.1]])
def test_the_grid_gives_the_exact_bayes_average(values):
    values, floor = np.array(values), 1e-3
    player = make_learner("bayes-grid", brief(2, 1, "gmm-diag", reg_covar=floor, bounds=(0, 1)))
    paid = 0.0
    for value in values[:, None]:
        paid += player.play().loss(value[None])[0]
        player.learn(value)
    assert paid == pytest.approx(-np.log(exact_evidence(values, floor)), abs=0.5)


STREAMS = {
    "trap": lambda: counterexample(400, model="gmm-spherical"),
    "another trap": lambda: counterexample(400, delta=0.0731, far=0.777, model="gmm-spherical"),
    "its own": lambda: costliest_stream(
        make_learner("bayes-grid", brief(2, 1, **LINE)), np.array([[-0.1], [0.0], [0.9]]), 400, 2
    ),
    "its own, with many ties": lambda: costliest_stream(
        make_learner("bayes-grid", brief(2, 1, **LINE)), np.linspace(-0.1, 0.9, 11)[:, None], 400, 2
    ),
    "a late place": lambda: np.r_[np.resize([0.0, 0.5], 200), np.resize([0.83, 0.5], 200)][:, None],
}


@pytest.mark.parametrize("name", STREAMS)
def test_the_grid_keeps_the_bound_that_ftl_breaks(name):
    points, bound = STREAMS[name](), make_learner("bayes-grid", brief(2, 1, **LINE)).bound(np.arange(1, 401))
    ours, ftl = (run_regret(points, 2, learner=each, **LINE) for each in ("bayes-grid", "ftl"))
    assert (ours.regret <= bound).all()
    assert ftl.regret[-1] > bound[-1]
    assert (ours.settings["improper"], ftl.settings["improper"]) == (True, False)


def test_the_grid_has_no_seed_and_no_units():
    points = np.random.default_rng(1).random((30, 1))
    first = run_regret(points, 2, "gmm-diag", "bayes-grid", bounds=(0, 1)).loss
    other = run_regret(points * 1024, 2, "gmm-diag", "bayes-grid", seed=7, bounds=(0, 1024)).loss
    np.testing.assert_allclose(other[2:], first[2:] + np.log(1024), atol=1e-6)


@pytest.mark.parametrize(("learner", "k", "model"), [("bayes-grid", 2, "gmm-diag"), ("bayes", 3, "gmm-diag")])
def test_what_it_plays_is_a_density(learner, k, model):
    player = make_learner(learner, brief(k, 1, model, reg_covar=1e-3, bounds=(0, 1)))
    for point in np.random.default_rng(2).random((40, 1)):
        player.learn(point)
    angles = np.linspace(-np.pi / 2, np.pi / 2, 2001)[1:-1]
    density = np.exp(-player.play().loss(np.tan(angles)[:, None])) / np.cos(angles) ** 2
    assert integrate.trapezoid(density, angles) == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize("spherical", [True, False])
def test_a_student_component_is_scipy_s(spherical):
    mean, points = RNG.normal(size=(1, 5)), RNG.normal(size=(9, 5))
    variances = np.full((1, 5), 0.3) if spherical else RNG.random((1, 5))
    ours = StudentMixture(np.ones(1), mean, variances, np.array([3.5]), spherical).loss(points)
    if spherical:
        np.testing.assert_allclose(-ours, stats.multivariate_t(mean[0], 0.3, 3.5).logpdf(points))
    else:
        np.testing.assert_allclose(-ours, stats.t(3.5, mean, variances**0.5).logpdf(points).sum(axis=1))


@pytest.mark.parametrize(("model", "units"), [("gmm-spherical", 1e-7), ("gmm-diag", [1e-5, 1, 1e3, 1e8])])
def test_bayes_does_not_depend_on_units(model, units):
    points = load_dataset("iris").points + RNG.normal(0, 1e-3, (150, 4))  # no ties for rounding to break
    plain, scaled = (run_regret(each, 3, model, "bayes").loss for each in (points, (points + 3) * units))
    np.testing.assert_allclose(scaled[3:], plain[3:] + np.log(np.ones(4) * units).sum(), atol=0.05)


@pytest.mark.parametrize("model", ["gmm-spherical", "gmm-diag"])
def test_on_other_images_bayes_has_a_fraction_of_ftl_s_regret(model):
    points = np.random.default_rng(0).permutation(load_digits().data)[:200] / 128
    ftl, bayes = (run_regret(points, 10, model, name, reg_covar=1e-6) for name in ("ftl", "bayes"))
    assert bayes.regret_vs_final[-1] < 0.2 * ftl.regret_vs_final[-1]


@pytest.mark.parametrize("model", ["gmm-spherical", "gmm-diag"])
@pytest.mark.parametrize("place", [0, 100])
def test_one_outlier_does_not_widen_every_cluster_for_ever(model, place):
    rng = np.random.default_rng(0)
    points = rng.normal(10.0 * rng.integers(2, size=(400, 1)), size=(400, 3))
    points[place] = 1e5
    entropy = np.log(2) + 3 * stats.norm.entropy()
    assert run_regret(points, 3, model, "bayes").loss[-150:].mean() < entropy + 0.75


class Cauchy:
    improper = True

    def __init__(self, briefing): ...
    def learn(self, point): ...
    def play(self):
        return self

    def loss(self, points):
        return -stats.cauchy.logpdf(points).sum(axis=1)


def test_a_reader_s_density_is_scored_only_if_it_owns_up_and_its_row_says_so():
    points = RNG.normal(size=(20, 2))
    np.testing.assert_allclose(
        run_regret(points, 2, "gmm-diag", Cauchy).loss[2:], Cauchy(None).loss(points[2:])
    )
    secret = type("Secret", (Cauchy,), {"improper": False})
    table = compare([Cauchy, "bayes", "ftl", secret], [points], 1, k=2, model="gmm-diag", jobs=1).table
    assert [note.partition(":")[0] for note in table["note"]] == ["improper", "improper", "", "cannot run"]


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        ("bayes", {"model": "kmeans"}, "only mixtures"),
        ("bayes-grid", {"k": 3}, "one feature and k = 2"),
        ("bayes-grid", {"bounds": None}, "needs the data's range"),
    ],
)
def test_refusals(learner, options, message):
    with pytest.raises(ValueError, match=message):
        run_regret(RNG.random((9, 1)), learner=learner, **{"k": 2, **LINE, **options})
