"""How long a run will take, from trial runs on the start of its stream (notebook 08)."""

import time
from collections.abc import Callable

TRIAL_SECONDS = 2.0


def forecast_seconds(
    run: Callable[[int], object],
    horizon: int,
    first: int = 100,
    clock: Callable[[], float] = time.perf_counter,
) -> Callable[[int], float]:
    """Time `run(n)` for n = first, 2 × first, ... and return the seconds that any n is expected to take.

    The trials stop at half the horizon, or once one takes two seconds. A round of FTL has a fixed cost, and
    one that grows with the points so far. So the last trial and an earlier one fix the time a·n + b·n².
    """
    run(first)  # the first call may compile
    trials: list[tuple[int, float]] = []
    size = first
    while not trials or (size <= horizon / 2 and trials[-1][1] < TRIAL_SECONDS):
        start = clock()
        run(size)
        trials.append((size, clock() - start))
        size *= 2
    (small, small_seconds), (large, large_seconds) = trials[-3:][0], trials[-1]
    growth = max(large_seconds / large - small_seconds / small, 0) / max(large - small, 1)
    fixed = max(large_seconds / large - growth * large, 0)
    return lambda rounds: fixed * rounds + growth * rounds**2
