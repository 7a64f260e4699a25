"""`compare`, the baselines, and the streams that drift."""

import threading
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.mixture import GaussianMixture

from regret_dynamics import compare, load_comparison, load_dataset, load_run, run_orders, run_regret
from regret_dynamics.learners import BASELINES, brief, make_learner
from regret_dynamics.measure.growth import growth_of
from regret_dynamics.models import KMeansFamily
from regret_dynamics.solvers import Solver
from regret_dynamics.solvers.exact_kmeans import ExactKMeans
from regret_dynamics.streams.datasets import Stream
from regret_dynamics.streams.sources import STREAMS

POINTS = load_dataset("wellsep3", 200).points


class Latest:
    def __init__(self, briefing):
        self.k, self.points = briefing.problem.k, []

    def play(self):
        return self.points

    def learn(self, point):
        self.points = [*self.points, point][-self.k :]


class Broken(Latest):
    def play(self):
        return 1 / 0


def quick(learners, streams="wellsep3", **options):
    return compare(learners, streams, **{"orders": 3, "horizon": 100, "jobs": 1} | options)


@pytest.mark.parametrize("model", ["kmeans", "gmm-diag"])
def test_it_is_run_regret_on_each_order_with_a_paired_t_interval(model):
    row = compare(["incremental", "ftl"], "wellsep3", 3, 288, model=model, seed=4, jobs=1).table.iloc[0]
    ours, ftl = (
        run_orders("wellsep3", 3, 288, 4, 1, model=model, learner=name) for name in ("incremental", "ftl")
    )
    finals = [[run.regret[-1] for run in runs] for runs in (ours, ftl)]
    low, high = stats.ttest_rel(*finals).confidence_interval()
    assert row.regret == pytest.approx(np.mean(finals[0]))
    assert (row.difference - row.difference_margin, row.difference + row.difference_margin) == pytest.approx(
        (low, high)
    )
    assert row.alpha == pytest.approx(growth_of([run.regret for run in ours]).exponent)


def test_the_comparator_runs_once_an_order():
    added = []

    class Counted(ExactKMeans):
        def add(self, point, weight=1.0):
            added.append(point)
            Solver.add(self, point, weight)

    quick(
        ["ftl", "macqueen", "incremental", Latest],
        "tied",
        model=KMeansFamily({"counted": Counted}, {}),
        solver="counted",
    )
    assert len(added) == 3 * 100


@pytest.mark.slow
def test_the_numbers_do_not_depend_on_the_workers_and_an_object_is_copied():
    learners = {"class": Latest, "object": Latest(brief(3, 2)), "ftpl": "ftpl", "theirs": MiniBatchKMeans(3)}
    one, two = (quick(learners, jobs=jobs).table.drop(columns="microseconds") for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert one.regret[0] == one.regret[1]
    assert learners["object"].points == []


def test_a_stream_may_be_an_array_or_a_function():
    streams = {"array": POINTS, "frame": pd.DataFrame(POINTS), "function": lambda horizon, seed: POINTS}
    in_order = quick(["ftl"], streams, k=3, shuffle=False, orders=1).table.regret
    assert in_order.tolist() == [run_regret(POINTS[:100], 3).regret[-1]] * 3
    shuffled = [run.regret[-1] for run in run_orders(POINTS, 3, 100, jobs=1, k=3)]
    assert len(set(shuffled)) == 3
    assert quick(["ftl"], POINTS, k=3).table.regret[0] == pytest.approx(np.mean(shuffled))


def test_a_pairing_that_cannot_run_says_why_and_costs_no_other():
    streams = {"good": POINTS, "short": POINTS[:2]}
    result = quick([Broken, "online-em", MiniBatchKMeans(3, init="none"), "macqueen"], streams, k=3)
    reasons = ["ZeroDivisionError", "only mixtures", "'init' parameter", "", *["warm-up"] * 4]
    assert all(reason in note for reason, note in zip(reasons, result.table.note, strict=True))
    assert result.table.regret.notna().tolist() == [not reason for reason in reasons]
    assert "only mixtures" in str(result)
    result.plot()


def test_negative_regret_is_stated_and_the_regimes_are_a_stronger_rival():
    points = np.repeat([0.0, 1.0], 50)[:, None]
    stream = Stream(points, np.zeros(100, int), 1, regimes=np.arange(100) // 50)
    row = quick([Latest], {"step": stream}, shuffle=False).table.iloc[0]
    assert (row.regret, row.regime_regret) == pytest.approx((1 - 25, 1))
    assert "negative" in row.note
    assert np.isnan(row.alpha)
    assert "inf" not in str(growth_of([np.sin(np.arange(100) / 16)] * 2))


@pytest.mark.parametrize(
    ("learners", "options", "message"),
    [
        (["flt"], {}, "Unknown learner"),
        ([], {}, "at least one learner"),
        ([Latest, Latest], {}, "Two learners"),
        (["ftl"], {"streams": ["irs"]}, "Unknown data set"),
        (["ftl"], {"streams": POINTS}, "Give k"),
        (["ftl"], {"baseline": "hedge"}, "Unknown baseline"),
        (["ftl"], {"model": "gmm"}, "Unknown model"),
        (["ftl"], {"orders": 0}, "orders"),
        (["ftl"], {"streams": lambda horizon, seed: POINTS[: 50 + seed % 9], "k": 2}, "differ in length"),
    ],
)
def test_a_mistake_in_the_call_is_refused(learners, options, message):
    with pytest.raises(ValueError, match=message):
        quick(learners, **options)


def test_it_saves_and_names_stay_text(tmp_path):
    name = r"_50% $\x$ & {b}"
    result = quick({name: Latest, "ftl": "ftl", "no": Broken}, {"[a_$": "drifting"}, orders=1)
    result.save(tmp_path / "c.npz")
    loaded = load_comparison(tmp_path / "c.npz")
    pd.testing.assert_frame_equal(loaded.table, result.table, check_exact=True)
    np.testing.assert_equal((loaded.curves, loaded.rounds), (result.curves, result.rounds))
    assert loaded.settings == result.settings
    assert r"{[}a\_\$ & \_50\% \$\textbackslash{}x\$ \& \{b\} & " in loaded.to_latex()
    figure = loaded.plot(tmp_path / "c.svg")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [name, "ftl"]
    assert not list(ElementTree.parse(tmp_path / "c.svg").iterfind(".//{*}image"))
    with pytest.raises(ValueError, match="not written by"):
        load_run(tmp_path / "c.npz")


@pytest.mark.parametrize("name", STREAMS)
def test_a_short_stream_is_the_start_of_a_long_one(name):
    np.testing.assert_array_equal(STREAMS[name](300, 1).points, STREAMS[name](900, 1).points[:300])


@pytest.mark.parametrize("name", ["drifting", "switching"])
def test_forgetting_follows_drift(name):
    table = quick(["ftl", ("incremental", {"half_life": 30})], name, horizon=750).table
    assert 0 < table.regime_regret[1] < table.regime_regret[0] / 2


def learnt(name, points, k, model="kmeans", **options):
    learner = make_learner(name, brief(k, points.shape[1], model), options)
    for point in points:
        learner.learn(point)
    return learner.play()


def test_macqueen_is_scikit_learns_update():
    theirs = MiniBatchKMeans(3, init=POINTS[:3], n_init=1, reassignment_ratio=0).partial_fit(POINTS[:3])
    for point in POINTS[3:]:
        theirs.partial_fit(point[None])
    np.testing.assert_allclose(learnt("macqueen", POINTS, 3).centres, theirs.cluster_centers_)


def test_a_constant_step_is_an_exponential_mean():
    expected = pd.DataFrame([POINTS[:4].mean(axis=0), *POINTS[4:]]).ewm(alpha=0.25, adjust=False).mean()
    np.testing.assert_allclose(learnt("constant-step", POINTS, 1, step=0.25).centres, expected[-1:])


def test_a_window_is_k_means_on_the_latest_points():
    ours = learnt("window", POINTS, 3, size=60).loss(POINTS[-60:]).sum()
    assert ours == pytest.approx(KMeans(3, n_init=20, random_state=0).fit(POINTS[-60:]).inertia_)


@pytest.mark.parametrize("kind", ["spherical", "diag"])
def test_online_em_nears_the_batch_fit(kind):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4000, 2)) * [1, 0.5] + 5 * (np.arange(4000)[:, None] % 2)
    theirs = GaussianMixture(2, covariance_type=kind, random_state=0).fit(points).score(points)
    assert -learnt("online-em", points, 2, f"gmm-{kind}").loss(points).mean() == pytest.approx(
        theirs, abs=0.02
    )


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_survives_repeated_points(name):
    points = np.array([[0.0]] * 5 + [[3.0], [0.0], [7.0]] * 9)
    options = {"model": "gmm-diag"} if name == "online-em" else {"divergence": "poisson"}
    assert np.isfinite(run_regret(points, 2, learner=name, **options).regret).all()


def test_rivers_clusterer_is_scored_as_in_a_loop_by_hand():
    cluster = pytest.importorskip("river.cluster")
    theirs, paid = cluster.KMeans(3, seed=5), []
    for point in POINTS:
        centres = np.array([[centre[0], centre[1]] for centre in theirs.centers.values()])
        paid.append(((centres - point) ** 2).sum(axis=1).min())
        theirs.learn_one(dict(enumerate(point)))
    np.testing.assert_allclose(run_regret(POINTS, 3, learner=cluster.KMeans(3), seed=5).loss[3:], paid[3:])
    others = [cluster.CluStream(3, max_micro_clusters=10, time_gap=20), cluster.STREAMKMeans(n_clusters=3)]
    np.testing.assert_array_equal(*(quick(others).table.regret.dropna()[[0, 1]] for _ in range(2)))


class Remembering(Latest):
    def __init__(self, briefing, memory):
        self.k, self.points = briefing.problem.k, memory

    def learn(self, point):
        self.points.extend([point] if len(self.points) < self.k else [])


@pytest.mark.parametrize("jobs", [1, 2])
def test_no_state_passes_from_one_order_to_the_next(jobs):
    streams = [load_dataset("wellsep3", 100, seed).points for seed in range(3)]
    alone = [run_regret(each, 3, learner=Remembering(brief(3, 2), [])).regret[-1] for each in streams]
    with_option = quick([(Remembering, {"memory": []})], jobs=jobs)
    np.testing.assert_allclose(with_option.curves["wellsep3", "Remembering"][:, -1], alone)
    for learner, options in [(Remembering(brief(3, 2), []), None), (Remembering, {"memory": []})]:
        runs = run_orders("wellsep3", 3, 100, jobs=jobs, learner=learner, learner_options=options)
        assert [run.regret[-1] for run in runs] == pytest.approx(alone)


def test_another_seed_shares_no_order():
    finals = [quick(["ftl"], seed=seed).curves["wellsep3", "ftl"][:, -1] for seed in (0, 1)]
    assert len(set(np.concatenate(finals))) == 6


@pytest.mark.parametrize("stream", [POINTS, "counterexample"], ids=["unshuffled", "fixed"])
def test_replays_of_one_stream_do_not_narrow_its_interval(stream):
    once, often = (
        compare(["ftl", "macqueen"], stream, n, 100, k=2, shuffle=False, jobs=1).table for n in (1, 3)
    )
    np.testing.assert_allclose(once["difference_margin"], often["difference_margin"], rtol=0.2)
    assert set(often["intervals"]) == {"time"}


def test_a_learner_that_cannot_reach_a_worker_is_a_row_that_says_so():
    locked = Latest(brief(3, 2))
    locked.lock = threading.Lock()
    table = quick({"locked": locked, "free": Latest}, jobs=2).table
    assert table.regret.notna().tolist() == [False, True]
    assert "cannot be pickled" in table.note[0]
