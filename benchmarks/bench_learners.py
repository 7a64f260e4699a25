"""The incremental learner's regret, speed and memory beside its peers', and the cost of compare."""

import time
from functools import partial
from itertools import product

import numpy as np
import psutil
from river.cluster import KMeans as RiverKMeans
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

from regret_dynamics import IncrementalClustering, compare, load_dataset

MODELS = ("kmeans", "gmm-spherical", "gmm-diag")
FRESH_SEED = 500
LONG_STREAMS = [
    *((name, 50_000, 6, [50_000]) for name in ("wellsep3", "illsep3", "wellsep4")),
    ("mnist-full", 60_000, 4, [5_000, 60_000]),
]


def show(what, measured):
    print(f"{what:44} {measured}", flush=True)


def fresh_order(name, horizon, seed):
    return load_dataset(name, horizon, FRESH_SEED + seed)


def incremental_regret():
    """On orders that none of its settings were chosen on."""
    for name, horizon, orders, rounds in LONG_STREAMS:
        result = compare(["ftl", "incremental"], {name: partial(fresh_order, name)}, orders, horizon)
        ftl, ours = (result.curves[name, each].mean(axis=0) for each in ("ftl", "incremental"))
        for t in rounds:
            ratio = np.interp(t, result.rounds[name], ours) / np.interp(t, result.rounds[name], ftl)
            show(f"incremental / ftl, {name} at {t:,}", f"{ratio:.2f} over {orders} orders")


def shared_comparator():
    def seconds(learners):
        start = time.perf_counter()
        table = compare(learners, ["mnist"], orders=2, horizon=2000, jobs=1).table
        return time.perf_counter() - start, 2 * 2000 * table["microseconds"][1:].sum() / 1e6

    ten = {f"step {i}": ("constant-step", {"step": 0.5**i}) for i in range(1, 11)}
    _, (alone, _), (together, own) = (
        seconds(each) for each in (["ftl", "macqueen"], ["ftl"], {"ftl": "ftl"} | ten)
    )
    measured = f"{together / (alone + own):.2f} ({together:.1f} s against {alone:.1f} + {own:.1f})"
    show("ten learners / (comparator + their own time)", measured)


def microseconds(feed, blocks):
    """A point, in processor time."""
    start = time.process_time()
    for block in blocks:
        feed(block)
    return 1e6 * (time.process_time() - start) / sum(map(len, blocks))


def in_blocks():
    """From the first point on, in blocks of 1,000. Each figure is the least of three turns."""
    for name, horizon in [("wellsep3", 100_000), ("mnist-full", 20_000)]:
        stream = load_dataset(name, horizon)
        blocks, k = np.split(stream.points, horizon // 1000), stream.k
        makers = {"MiniBatchKMeans": partial(MiniBatchKMeans, k, random_state=0)}
        makers |= {model: partial(IncrementalClustering, k, model) for model in MODELS}
        turns = [[microseconds(make().partial_fit, blocks) for make in makers.values()] for _ in range(3)]
        peer, kmeans, *mixtures = np.min(turns, axis=0)
        show(
            f"incremental / MiniBatchKMeans, {name}",
            f"{kmeans / peer:.1f} ({kmeans:.1f} against {peer:.1f} µs)",
        )
        show("  its mixtures / its k-means", ", ".join(f"{each / kmeans:.1f}" for each in mixtures))


def point_by_point():
    opening, points = np.split(load_dataset("mnist", 2500).points, [2000])  # by then the scouts are out
    ours, river = IncrementalClustering(10).partial_fit(opening), RiverKMeans(10, seed=0)
    # river reads dicts. Making them is left out of its time.
    rows = [[dict(enumerate(point))] for point in points.tolist()]
    ratio = microseconds(lambda row: river.learn_one(*row), rows) / microseconds(
        ours.partial_fit, points[:, None]
    )
    show("river / incremental, one image at a time", f"{ratio:.1f}")


def the_price_of_auto():
    lives = {str(each): ("incremental", {"half_life": each}) for each in (None, 50, "auto")}
    for name, ahead in product(["weather", "bikes"], [1, 24]):
        start = time.perf_counter()
        table = compare(lives, [name], ahead=ahead, regret=False, jobs=1, progress=False).table
        whole = 1e6 * (time.perf_counter() - start) / (table["microseconds"] * table["horizon"]).sum()
        never, fixed, auto = table["microseconds"]
        blocks = np.array_split(load_dataset(name, 8600).points, 8600 // 240)
        fed = [
            microseconds(IncrementalClustering(4, half_life=h, ahead=ahead).partial_fit, blocks)
            for h in (None, 50, "auto")
        ]
        show(
            f"auto / never, auto / 50: {name}, ahead={ahead}",
            f"{auto / never:.1f}, {auto / fixed:.1f}; in blocks {fed[2] / fed[0]:.1f}, {fed[2] / fed[1]:.1f}",
        )
        show("  compare with regret=False / the learners", f"{whole:.2f}")


def a_jump(horizon, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(3 * rng.normal(size=(4, 10))[rng.integers(4, size=horizon)])
    points[rng.integers(horizon // 2, 3 * horizon // 4) :] += 6
    return points


def far_points(horizon, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(4 * rng.normal(size=(4, 2))[rng.integers(4, size=horizon)])
    return points * np.where(rng.random((horizon, 1)) < 0.01, 30, 1)


def six_weeks(name):
    year = load_dataset(name, 8600).points
    return lambda _, seed: year[1000 * seed :][:1000]


def auto_on_harder_streams():
    lives = {str(h): ("incremental", {"half_life": h}) for h in ("auto", 1, 2, 5, 15, 50, 150, 500, None)}
    streams = {name: six_weeks(name) for name in ("weather", "bikes")} | {"jump": a_jump, "far": far_points}
    for (name, stream), ahead in product(streams.items(), [1, 24]):
        options = {"k": 4, "ahead": ahead, "regret": False, "progress": False}
        auto, *fixed = compare(lives, {name: stream}, 8, 3000, **options).table["loss"]
        show(f"auto / the best fixed half-life, loss: {name}, ahead={ahead}", f"{auto / min(fixed):.2f}")


def incremental_memory():
    images, rng = load_dataset("mnist", 5000).points, np.random.default_rng(0)
    clusterer, resident = IncrementalClustering(10), {}
    for _ in range(1000):
        # A random brightness makes every point new, so that merging repeats cannot be what saves memory.
        clusterer.partial_fit(images[rng.integers(len(images), size=1000)] * rng.uniform(0.9, 1, (1000, 1)))
        resident[clusterer.n_samples_seen_] = psutil.Process().memory_info().rss / 1e6
    early, late = resident[10_000], resident[1_000_000]
    measured = f"{late / early:.3f} ({late:.0f} MB against {early:.0f} MB)"
    show("incremental, memory at 10^6 / 10^4 points", measured)


if __name__ == "__main__":
    with threadpool_limits(1):
        in_blocks()
        point_by_point()
        the_price_of_auto()
        incremental_memory()
        shared_comparator()
    incremental_regret()
    auto_on_harder_streams()
