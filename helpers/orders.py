"""Many runs at once, one process a core, with the same numbers however many cores there are."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from helpers.checks import Floats, look_up, whole_number
from helpers.datasets import DATASETS, Stream, load_dataset
from helpers.progress import announce_duration, progress_bar
from helpers.regret import RegretRun, run_regret
from helpers.solvers import Problem, make_solver

Result = TypeVar("Result")


def in_parallel(tasks: Sequence[Callable[[], Result]], label: str = "runs", jobs: int = -1) -> list[Result]:
    """Call each task on one thread, `jobs` at a time (-1: one a core), and return the results in order."""
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(jobs, return_as="generator")(delayed(task)() for task in tasks)
        return list(progress_bar(results, label, total=len(tasks)))


def run_orders(
    dataset: str | Callable[[int, int], Stream],
    orders: int = 10,
    horizon: int = 1000,
    seed: int = 0,
    jobs: int = -1,
    **options: Any,
) -> list[RegretRun]:
    """`run_regret` on several random orders of a data set. Order i has the seed `seed + i`.

    `dataset` is a name, or a function from (horizon, seed) to a `Stream`. `options` go to `run_regret`.
    """
    label = dataset if isinstance(dataset, str) else "orders"
    if not callable(dataset):
        look_up(DATASETS, dataset, "data set")
        dataset = partial(load_dataset, dataset)
    first = whole_number(seed, "seed", least=0)
    seeds = range(first, first + whole_number(orders, "orders"))
    if options.get("solver") == "sklearn":
        seconds = _sklearn_seconds(dataset(horizon, first), options) * ceil(
            len(seeds) / effective_n_jobs(jobs)
        )
        announce_duration(f"{label}, {len(seeds)} orders with solver='sklearn'", seconds)
    return in_parallel([partial(_one_order, dataset, horizon, each, options) for each in seeds], label, jobs)


def regret_curves(runs: Sequence[RegretRun], comparator: str = "regret") -> Floats:
    """The runs' `regret` or `regret_vs_final`, shape (runs, T)."""
    return np.array([getattr(run, comparator) for run in runs])


def _sklearn_seconds(stream: Stream, options: dict[str, Any]) -> float:
    horizon, dimension = stream.points.shape
    solver = make_solver(
        "sklearn", Problem(options.get("k", stream.k), dimension, options.get("model", "kmeans"))
    )
    rounds = np.array(options.get("comparator_rounds", solver.thorough_rounds(horizon)), dtype=np.int64)
    with threadpool_limits(1):
        return solver.estimate_seconds(stream.points, rounds) or 0.0


def _one_order(
    draw: Callable[[int, int], Stream], horizon: int, seed: int, options: dict[str, Any]
) -> RegretRun:
    stream = draw(horizon, seed)
    return run_regret(stream.points, **{"k": stream.k, "seed": seed, "progress": False, **options})
