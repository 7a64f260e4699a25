"""The fast solver against the report's protocol on MNIST. One thread."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from regret_dynamics import load_dataset, run_regret
from regret_dynamics.solvers import Problem, make_solver

HORIZON = 1000
TIMED_ROUNDS = range(50, HORIZON, 100)  # the middle of each tenth of the stream
CHECKED_ROUNDS = [20, 50, 100, 200, 500, 1000]
# model: (least speed-up, most that `best` may exceed the comparator's total, as a share of its size)
TARGETS = {"kmeans": (100, 0.002), "gmm-spherical": (15, 0.003), "gmm-diag": (15, 0.003)}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def against_the_protocol(model):
    stream = load_dataset("mnist", HORIZON)
    points, k = stream.points, stream.k
    run_regret(points[:300], k, model, progress=False)  # compiles
    seconds, run = sorted(
        (timed(run_regret, points, k, model, progress=False) for _ in range(3)), key=lambda r: r[0]
    )[1]
    peer = make_solver("sklearn", Problem(k, points.shape[1], model))
    peer_seconds = HORIZON * np.mean(
        [timed(peer.fit, points[:t], peer.online_restarts)[0] for t in TIMED_ROUNDS]
    )
    speed_target, gap_target = TARGETS[model]
    print(
        f"{model}: {seconds:.2f} s against {peer_seconds:.0f} s, {peer_seconds / seconds:.0f} times faster",
        end=" ",
    )
    print(f"(target {speed_target})", flush=True)
    totals = {t: peer.fit(points[:t], peer.comparator_restarts).total for t in CHECKED_ROUNDS}
    gaps = ", ".join(f"t={t} {(run.best[t - 1] - total) / abs(total):+.2%}" for t, total in totals.items())
    print(
        f"  best against {peer.comparator_restarts} restarts (target at most {gap_target:+.1%}): {gaps}",
        flush=True,
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for each in TARGETS:
            against_the_protocol(each)
