"""The best k intervals for weighted values on a line, by dynamic programming: O(k m log m) for m values."""

import math

import numpy as np

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.compiled import compiled


@compiled
def best_edges(values: Floats, counts: Floats, k: int) -> Indices:
    """Of the sorted values, cluster j is values[edges[j]:edges[j + 1]]."""
    m = len(values)
    sums = _running_sums(values, counts)
    highest_bit = np.zeros(1 << len(sums), np.int64)
    for number in range(2, len(highest_bit)):
        highest_bit[number] = highest_bit[number // 2] + 1
    cost = np.full((k + 1, m + 1), np.inf)  # cost[j, end]: j clusters over values[:end]
    cost[0, 0] = 0.0
    last_start = np.zeros((k + 1, m + 1), np.int64)
    for j in range(1, k + 1):
        # The last cluster's best start never moves left as its end moves right: divide and conquer.
        pending = [(m if j == k else j, m, j - 1, m - 1 if j > 1 else 0)]
        while pending:
            first_end, last_end, low, high = pending.pop()
            end = (first_end + last_end) // 2
            for start in range(low, min(high, end - 1) + 1):
                total = cost[j - 1, start]
                if start < end - 1:  # the highest bit in which two places differ is the level of their block
                    level, last = highest_bit[start ^ (end - 1)], end - 1
                    size = sums[level, start, 0] + sums[level, last, 0]
                    moment = sums[level, start, 1] + sums[level, last, 1]
                    total += sums[level, start, 2] + sums[level, last, 2] - moment * (moment / size)
                if total < cost[j, end]:
                    cost[j, end], last_start[j, end] = total, start
            if first_end < end:
                pending.append((first_end, end - 1, low, last_start[j, end]))
            if end < last_end:
                pending.append((end + 1, last_end, last_start[j, end], high))

    edges = np.full(k + 1, m)
    for j in range(k, 0, -1):
        edges[j - 1] = last_start[j, edges[j]]
    return edges


@compiled
def _running_sums(values: Floats, counts: Floats) -> Floats:
    """Sums of 1, x and x² from the middle of each block out to each value; level l has blocks of 2^(l+1).

    Every interval straddles one such middle, and x is measured from there. Sums from a single origin would
    lose a tight cluster that lies far from it to rounding.
    """
    m = len(values)
    sums = np.empty((math.frexp(float(m - 1))[1], m, 3))
    for level in range(len(sums)):
        half = 1 << level
        for middle in range(half, m, 2 * half):
            for side in (range(middle, min(middle + half, m), 1), range(middle - 1, middle - half - 1, -1)):
                size, moment, squares = 0.0, 0.0, 0.0
                for i in side:
                    x = values[i] - values[middle]
                    size, moment, squares = (
                        size + counts[i],
                        moment + counts[i] * x,
                        squares + counts[i] * x * x,
                    )
                    sums[level, i, 0], sums[level, i, 1], sums[level, i, 2] = size, moment, squares
    return sums
