"""A reader's own learner, and the clusterers of scikit-learn and river."""

import warnings
from copy import deepcopy

import numpy as np
import pytest
from river import cluster, preprocessing
from sklearn.cluster import Birch, KMeans, MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning

from regret_dynamics import IncrementalClustering, load_dataset, run_regret
from regret_dynamics.learners import brief
from regret_dynamics.learners.outside import LearnOne
from regret_dynamics.models import Centres, Mixture

POINTS = load_dataset("wellsep3", 60).points
RNG = np.random.default_rng(0)
BLOBS = np.array([[0, 0], [10, 0], [0, 10]])[np.arange(120) % 3] + RNG.normal(size=(120, 2))
PROBES = RNG.uniform(-3, 13, size=(10, 2))
RIVERS = [
    cluster.KMeans(8, mu=3, sigma=3, seed=1),
    cluster.STREAMKMeans(20, n_clusters=8, mu=3, sigma=3, seed=1),
    cluster.CluStream(8, max_micro_clusters=15, time_gap=10, mu=3, sigma=3, seed=1),
    cluster.DBSTREAM(clustering_threshold=4),
    cluster.DenStream(decaying_factor=0.01, epsilon=1.3, n_samples_init=30),
]
each_of_rivers = pytest.mark.parametrize("clusterer", RIVERS, ids=lambda each: type(each).__name__)
may_start_late = pytest.mark.filterwarnings("ignore:.*has no centres in some rounds")


class RunningMean:
    def __init__(self, briefing=None, shift=0.0):
        self.seen, self.shift = [], shift

    def play(self):
        return [np.mean(self.seen, axis=0) + self.shift]

    def learn(self, point):
        self.seen.append(point)


class Fixed:
    def __init__(self, played):
        self.play, self.learn = lambda: played, lambda point: point.fill(9)


@pytest.mark.parametrize("learner", [RunningMean(), RunningMean])
def test_a_running_mean_is_ftl_with_one_centre(learner):
    np.testing.assert_allclose(run_regret(POINTS, 1, learner=learner).regret, run_regret(POINTS, 1).regret)


def test_a_class_takes_options():
    run = run_regret([[0], [0]], 1, learner=RunningMean, learner_options={"shift": 3})
    assert run.loss[1] == 9


def test_a_learner_holds_no_view_of_the_stream_and_cannot_change_it():
    learner, points = RunningMean(), POINTS.copy()
    run_regret(points, 1, learner=learner)
    assert all(point.base is None for point in learner.seen)
    run = run_regret(points, 2, learner=Fixed(Centres(POINTS[:2])))
    np.testing.assert_array_equal(points, POINTS)
    np.testing.assert_array_equal(run.best, run_regret(POINTS, 2).best)


def test_a_reader_s_mixture_pays_its_negative_log_likelihood():
    standard = Fixed(Mixture([1], [[0]], [[1]]))
    assert run_regret([[1], [2]], 1, "gmm-diag", standard).loss[1] == pytest.approx(2 + np.log(2 * np.pi) / 2)


def test_mini_batch_k_means_is_scored_before_it_sees_the_point():
    by_hand, losses = MiniBatchKMeans(3, random_state=5).partial_fit(POINTS[:3]), []
    for point in POINTS[3:, None]:
        losses.append(-by_hand.score(point))
        by_hand.partial_fit(point)
    has_seen_the_future = MiniBatchKMeans(3).fit(POINTS)
    run = run_regret(POINTS, 3, learner=has_seen_the_future, seed=5)
    np.testing.assert_allclose(run.loss[3:], losses)
    assert has_seen_the_future.random_state is None


def plays(points, k, learner):
    return run_regret(points, k, learner=learner, record=lambda played: played.centres).records


def nearest(centres, points):
    return ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)


@pytest.mark.parametrize("size", [2, 3, 16])
def test_a_batch_size_gives_the_librarys_own_fit_in_blocks(size):
    given = MiniBatchKMeans(3, batch_size=size, reassignment_ratio=0.5, random_state=5)
    first = max(size, 3)
    for seen, centres in enumerate(plays(BLOBS[:40], 3, given), start=3):
        by_hand = deepcopy(given).partial_fit(BLOBS[: min(seen, first)])
        for end in range(first + size, seen + 1, size):
            by_hand.partial_fit(BLOBS[end - size : end])
        np.testing.assert_allclose(centres, by_hand.cluster_centers_)
        np.testing.assert_array_equal(nearest(centres, PROBES), by_hand.predict(PROBES))


@pytest.mark.parametrize("branching_factor", [3, 50])
def test_birch_plays_the_mean_of_the_points_that_it_predicts_in_each_cluster(branching_factor):
    birch = Birch(n_clusters=3, threshold=0.8, branching_factor=branching_factor)
    played, labels = plays(BLOBS, 3, birch)[-1], birch.fit(BLOBS[:-1]).predict(BLOBS[:-1])
    assert len(birch.subcluster_centers_) > 6
    np.testing.assert_allclose(played, [BLOBS[:-1][labels == j].mean(axis=0) for j in range(3)])


def as_dict(point):
    return dict(enumerate(point.tolist()))


@may_start_late
@each_of_rivers
def test_river_is_scored_on_the_centres_that_it_predicts_by_and_learns_as_if_never_asked(clusterer):
    played, never_asked = plays(BLOBS, 8, clusterer), clusterer.clone()
    for seen, point in enumerate(BLOBS[:-1], start=1):
        never_asked.learn_one(as_dict(point))
        if seen >= 30 and seen % 10 == 9:
            asked = [deepcopy(never_asked) for _ in PROBES]
            labels = [each.predict_one(as_dict(probe)) for each, probe in zip(asked, PROBES, strict=True)]
            centres = [[centre[0], centre[1]] for centre in asked[0].centers.values()]
            np.testing.assert_allclose(played[seen - 8], centres)
            probes = PROBES
            if isinstance(clusterer, cluster.CluStream):  # a point goes with its nearest micro-cluster
                micro = np.array([list(each.center.values()) for each in never_asked.micro_clusters.values()])
                probes = micro[nearest(micro, PROBES)]
            assert [list(asked[0].centers)[j] for j in nearest(played[seen - 8], probes)] == labels


@may_start_late
def test_a_prediction_would_have_changed_what_denstream_learns():
    points = RNG.normal(size=(150, 2))
    given = cluster.DenStream(decaying_factor=0.01, epsilon=0.7, n_samples_init=30)
    ours, asked, never_asked = LearnOne(given, brief(50, 2)), given.clone(), given.clone()
    for point in points:
        ours.learn(point)
        played = ours.play()
        for each in (asked, never_asked):
            each.learn_one(as_dict(point))
        asked.predict_one(as_dict(point))
    never_asked.predict_one(as_dict(point))
    assert asked.centers != never_asked.centers
    assert played == [list(centre.values()) for centre in never_asked.centers.values()]


class Grumbling(cluster.KMeans):
    def learn_one(self, x):
        warnings.warn(f"I dislike {x}.", RuntimeWarning, stacklevel=1)
        super().learn_one(x)


@pytest.mark.parametrize(
    ("clusterer", "category", "message"),
    [
        (Birch(n_clusters=3), ConvergenceWarning, "Decrease the threshold"),
        (Grumbling(3), RuntimeWarning, "I dislike"),
        (
            cluster.DenStream(n_samples_init=20, epsilon=1),
            UserWarning,
            "DenStream has no centres.*n_samples_init",
        ),
        (cluster.CluStream(3, max_micro_clusters=10, time_gap=20), UserWarning, "CluStream has no centres"),
        (cluster.STREAMKMeans(20, n_clusters=3), UserWarning, "STREAMKMeans has no centres"),
    ],
)
def test_a_warning_comes_once_in_each_run(clusterer, category, message):
    for _ in range(2):
        with pytest.warns(category, match=message) as caught:
            run_regret(POINTS, 3, learner=clusterer)
        assert len(caught) == 1


@pytest.mark.filterwarnings("ignore:Number of subclusters")
@pytest.mark.parametrize(
    "clusterer", [Birch(n_clusters=3, threshold=0.05), MiniBatchKMeans(3), MiniBatchKMeans(3, batch_size=8)]
)
def test_clusterers_learn_and_do_not_see_the_future(clusterer):
    short, long = (run_regret(points, 3, learner=clusterer).loss for points in (POINTS[:30], POINTS))
    np.testing.assert_array_equal(short, long[:30])
    assert long[30:].mean() < POINTS.var(axis=0).sum()


@pytest.mark.parametrize("model", ["kmeans", "gmm-diag"])
def test_our_own_clusterer_is_the_incremental_learner(model):
    runs = [run_regret(POINTS, 3, model, each) for each in (IncrementalClustering(3, model), "incremental")]
    np.testing.assert_allclose(runs[0].loss, runs[1].loss)


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (Fixed(POINTS[:3]), {}, "at most k = 2"),
        (Fixed([[0.0]]), {}, "each with 2 features"),
        (Fixed([[0, np.nan]]), {}, "NaN"),
        (Fixed(None), {}, "What the learner played"),
        (Fixed([[-1, 1]]), {"divergence": "poisson"}, "centres must hold values of 0 or more"),
        (Fixed(POINTS[:2]), {"model": "gmm-diag"}, "Mixture"),
        (Fixed(Mixture([1], [[0, 0]], [[1, 1]])), {}, "centres"),
        (Fixed(Mixture([2], [[0, 0]], [[1, 1]])), {"model": "gmm-diag"}, "summing to 1"),
        (Fixed(Mixture([1], [[0, 0]], [[1, 0]])), {"model": "gmm-diag"}, "positive"),
        (Fixed(Mixture([1], [[0, 0]], [[1, 2]])), {"model": "gmm-spherical"}, "gmm-diag"),
        (Fixed(POINTS[:2]), {"learner_options": {"shift": 1}}, "name or class"),
        (MiniBatchKMeans(5), {}, "n_clusters=5.*k = 2"),
        (MiniBatchKMeans(2), {"model": "gmm-diag"}, "Mixture"),
        (MiniBatchKMeans, {}, "instance"),
        (cluster.DBSTREAM(0.01), {}, "DBSTREAM has opened 3 clusters.*at most k = 2"),
        (cluster.KMeans(5), {}, "n_clusters=5.*k = 2"),
        (cluster.ODAC(), {}, "ODAC has no centers"),
        (cluster.TextClust(), {}, "TextClust has no centers"),
        (preprocessing.StandardScaler() | cluster.ODAC(), {}, "ODAC has no centers"),
        (KMeans(2), {}, "partial_fit"),
        (None, {}, "play and learn"),
    ],
)
def test_a_play_outside_the_rules_is_refused(learner, options, message):
    with pytest.raises(ValueError, match=message):
        run_regret(POINTS, 2, learner=learner, **options)


@may_start_late
def test_a_clusterer_that_never_has_centres_gets_no_score():
    with pytest.raises(ValueError, match="never had centres"):
        run_regret(BLOBS[:40], 3, learner=pytest.importorskip("river.cluster").DenStream())
