"""The fast solver's regret on streams that are not in random order, over that of a better solver."""

import time
from functools import partial

import numpy as np

from regret_dynamics import load_dataset, read_table, run_regret
from regret_dynamics.parallel import in_parallel
from regret_dynamics.paths import DATA

SEEDS, HARD_EFFORT = 2, 8
WALK_SEEDS, WALK_ROUNDS, WALK_EFFORT = range(100, 106), 5000, 3
# A mixture's first rounds cost the same under any solver, and would hide the difference.
FROM_ROUND = 30


def on_a_line(rng):
    yield "drift", rng.normal(size=1000) + np.arange(1000) / 30, 10
    yield "slow drift", rng.normal(size=1500) + np.arange(1500) / 300, 5
    yield "sorted normal", np.sort(rng.normal(size=1500)), 5
    yield "sorted penguins", np.sort(read_table(DATA / "penguins.csv").points[:, 3]), 3
    yield "regimes of mean", rng.normal(size=1200) + np.repeat(rng.normal(0, 6, 8), 150), 6
    yield "regimes of spread", rng.normal(size=1200) * np.repeat([1, 3, 0.3, 8], 300), 6
    yield "random walk", rng.normal(size=1200).cumsum(), 8
    t, noise = np.arange(1500), rng.normal(size=1500)
    yield "very slow drift", noise + t / 1000, 5
    yield "drifting cycle", t % 20 * 5 + t / 100 + 0.3 * noise, 8
    yield "drifting clusters", rng.integers(20, size=1500) * 5 + t / 100 + 0.3 * noise, 8


def in_the_plane(rng):
    t, noise = np.arange(400), rng.normal(size=(400, 2))
    drift = noise + np.outer(t / 20, [1, 0.5])
    yield "k-means, drift", drift, 8, {}
    yield "k-means, arc", noise + 8 * np.c_[np.cos(t / 90), np.sin(t / 90)], 8, {}
    yield "k-means, walk", noise.cumsum(axis=0), 6, {}
    yield "k-means, regimes", (regimes := noise + np.repeat(rng.normal(0, 4, (5, 2)), 80, axis=0)), 4, {}
    for model in ("gmm-spherical", "gmm-diag"):
        yield f"{model}, drift", drift, 4, {"model": model, "reg_covar": 0.01}
        yield f"{model}, regimes", regimes, 4, {"model": model, "reg_covar": 0.01}
    for divergence in ("poisson", "gamma"):
        yield (
            f"{divergence}, drift",
            1.0 + rng.poisson(5 + np.outer(t / 5, [1, 0.5])),
            4,
            {"divergence": divergence},
        )


def against_exact(values, k, dimension, seed):
    direction = np.random.default_rng(seed).normal(size=dimension)
    points, start = values[:, None] * direction / np.linalg.norm(direction), time.process_time()
    fast = run_regret(points, k, seed=seed, progress=False).regret[-1]
    seconds = time.process_time() - start
    return fast / run_regret(values[:, None], k, solver="exact", progress=False).regret[-1], seconds


def against_more_effort(points, k, options, hard_effort=HARD_EFFORT):
    usual, hard = (
        run_regret(points, k, solver_options={"effort": effort}, progress=False, **options)
        for effort in (1, hard_effort)
    )
    gains = [run.regret[-1] - run.regret[FROM_ROUND - 1] for run in (usual, hard)]
    return gains[0] / gains[1], (usual.best - hard.best).max() / gains[1]


def over_shuffled(name):
    points, seconds = load_dataset(name, 8600).points, []
    for each in (points[:200], np.random.default_rng(0).permutation(points), points):  # the first compiles
        start = time.process_time()
        regret = run_regret(each, 4, progress=False).regret[-1]
        seconds.append(time.process_time() - start)
    return f"  {name:20} {seconds[2] / seconds[1]:.1f} times its shuffled time, with a regret of {regret:.3f}"


if __name__ == "__main__":
    print(
        "Real streams, in time order",
        *in_parallel([partial(over_shuffled, name) for name in ("weather", "bikes")]),
        sep="\n",
    )
    print(f"Along a line in 3 and 20 dimensions, {SEEDS} streams each: fast / exact")
    for each in zip(*(on_a_line(np.random.default_rng(seed)) for seed in range(SEEDS)), strict=True):
        tasks = [
            partial(against_exact, x, k, d, seed) for seed, (_, x, k) in enumerate(each) for d in (3, 20)
        ]
        ratios, seconds = np.transpose(in_parallel(tasks))
        print(
            f"  {each[0][0]:20} {ratios.min():.3f} to {ratios.max():.3f}, {np.median(seconds):.1f} s",
            flush=True,
        )
    print(
        f"In the plane, against effort={HARD_EFFORT}: regret, and the worst excess of best as a share of it"
    )
    cases = list(in_the_plane(np.random.default_rng(0)))
    results = in_parallel([partial(against_more_effort, *case[1:]) for case in cases])
    for (name, *_), (ratio, excess) in zip(cases, results, strict=True):
        print(f"  {name:24} {ratio:.3f}, {excess:.1%}")
    print(f"Walks of {WALK_ROUNDS:,} steps in the plane, against effort={WALK_EFFORT}: the same two")
    walks = [np.random.default_rng(seed).normal(size=(WALK_ROUNDS, 2)).cumsum(axis=0) for seed in WALK_SEEDS]
    for ratio, excess in in_parallel(
        [partial(against_more_effort, walk, 4, {}, WALK_EFFORT) for walk in walks]
    ):
        print(f"  {ratio:.3f}, {excess:.1%}")
