"""The learners' regret beside FTL's, and the incremental learner's speed and memory beside its peers'."""

import time
from functools import partial

import numpy as np
import psutil
from river.cluster import KMeans as RiverKMeans
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

from regret_dynamics import IncrementalClustering, counterexample, load_dataset, run_regret
from regret_dynamics.measure.growth import growth_of, mean_interval
from regret_dynamics.measure.orders import in_parallel, run_orders
from regret_dynamics.streams.attacks import ATTACKS, stream_against
from regret_dynamics.streams.datasets import DATASETS

SEEDS = 5
# A far point costs a randomised learner all or nothing, so its mean regret there needs more seeds.
NOISY_SEEDS = 20
HORIZON = 10_000
ON_A_LINE = {"solver": "exact", "bounds": (-0.1, 0.9), "progress": False}
PLACES = [(-0.1, 0.0, 0.9), (-0.1, 0.4, 0.9), np.linspace(-0.1, 0.9, 11)]


def show(what, measured, target, met):
    print(f"{what:44} {measured:46} target {target:8} {'met' if met else 'MISSED'}", flush=True)


def final_regret(points, learner, seed=0):
    return run_regret(points, 2, learner=learner, seed=seed, **ON_A_LINE).regret[-1]


def against_ftl():
    points = counterexample(HORIZON)
    ftl = final_regret(points, "ftl")
    for name in ("ftpl", "hedge"):
        runs = in_parallel([partial(final_regret, points, name, seed) for seed in range(NOISY_SEEDS)])
        mean, half_width = mean_interval(runs)
        measured = f"{mean / ftl:.3f} ({mean:.2f} ± {half_width:.2f} against {ftl:.2f})"
        show(f"{name} / ftl, regret on the counterexample", measured, "≤ 0.2", mean <= ftl / 5)


def against_themselves():
    for name in ("ftpl", "hedge"):
        duels = [
            partial(stream_against, name, HORIZON, places, attack, **ON_A_LINE)
            for places in PLACES
            for attack in ATTACKS
        ]
        worst = duels[np.argmax([duel.expected_regret[-1] for duel in in_parallel(duels)])]
        streams = in_parallel([partial(worst, seed=seed) for seed in range(SEEDS)])
        paid = in_parallel([partial(final_regret, s.points, name, seed) for seed, s in enumerate(streams)])
        expected = np.array([stream.expected_regret for stream in streams])
        alpha = growth_of(expected).exponent
        measured = f"{alpha:.2f} (expected {expected[:, -1].mean():.1f}, replayed {np.mean(paid):.1f})"
        show(f"{name}, growth exponent on its worst stream", measured, "< 1", alpha < 1)


def incremental_regret():
    for dataset in DATASETS:
        ftl, ours = (
            np.mean([run.regret[-1] for run in run_orders(dataset, SEEDS, learner=name)])
            for name in ("ftl", "incremental")
        )
        most = 1.25 if dataset == "mnist" else 1.5
        measured = f"{ours / ftl:.2f} ({ours:.3f} against {ftl:.3f})"
        show(f"incremental / ftl, regret on {dataset}", measured, f"≤ {most}", ours <= most * ftl)


def points_a_second(feed, items):
    start = time.process_time()
    for item in items:
        feed(item)
    return len(items) / (time.process_time() - start)


def incremental_speed():
    rates = []
    for seed in range(SEEDS):
        opening, points = np.split(load_dataset("mnist", 1010, seed).points, [10])
        ours = IncrementalClustering(10, random_state=seed).partial_fit(opening)
        mini_batch = MiniBatchKMeans(10, random_state=seed).partial_fit(opening)
        river = RiverKMeans(10, seed=seed)
        rates.append(
            [
                points_a_second(ours.partial_fit, points[:, None]),
                points_a_second(mini_batch.partial_fit, points[:, None]),
                # river reads dicts. Making them is left out of its time.
                points_a_second(river.learn_one, [dict(enumerate(point)) for point in points.tolist()]),
            ]
        )
    ours, *peers = np.mean(rates, axis=0)
    for name, peer in zip(("MiniBatchKMeans", "river"), peers, strict=True):
        measured = f"{ours / peer:.1f} ({ours:,.0f} against {peer:,.0f} points/s)"
        show(f"incremental / {name}, MNIST speed", measured, "≥ 10", ours >= 10 * peer)


def incremental_memory():
    images, rng = load_dataset("mnist", 5000).points, np.random.default_rng(0)
    clusterer, resident = IncrementalClustering(10), {}
    for _ in range(1000):
        # A random brightness makes every point new, so that merging repeats cannot be what saves memory.
        clusterer.partial_fit(images[rng.integers(len(images), size=1000)] * rng.uniform(0.9, 1, (1000, 1)))
        resident[clusterer.n_samples_seen_] = psutil.Process().memory_info().rss / 1e6
    early, late = resident[10_000], resident[1_000_000]
    measured = f"{late / early:.3f} ({late:.0f} MB against {early:.0f} MB)"
    show("incremental, memory at 10^6 / 10^4 points", measured, "≤ 1.01", late <= 1.01 * early)


if __name__ == "__main__":
    with threadpool_limits(1):
        incremental_speed()
        incremental_memory()
    incremental_regret()
    against_ftl()
    against_themselves()
