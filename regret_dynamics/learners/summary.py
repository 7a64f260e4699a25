"""A stream boiled down to a fixed number of weighted groups, and the best k-means clustering of those.

Each point arrives as a group of its own. If that is one group too many, the two groups that are cheapest to
join become one (Ward's rule). Hartigan's moves then settle the clustering, and now and then a new k-means++
start challenges it. All of it reads a table of squared distances, so a point costs one pass over the means.
"""

from typing import NamedTuple

import numpy as np

from regret_dynamics.checks import Floats, Indices
from regret_dynamics.compiled import compiled
from regret_dynamics.models import Centres
from regret_dynamics.solvers.kernels.hartigan import GAIN, squared_distance, table_sweep, tabulate
from regret_dynamics.solvers.kernels.seeding import reseed

# A start costs several times as much as taking in a point.
POINTS_A_START = 4
# New starts cycle through this many random numbers: a prime, so that they do not fall into step with k.
DRAWS = 4099


class _Slots(NamedTuple):
    """The groups, the squared distances between them, and for each, its cheapest join."""

    weights: Floats
    means: Floats
    scatters: Floats
    labels: Indices
    table: Floats
    partners: Indices
    prices: Floats


class Summary:
    """At most `size` groups. A slot of weight 0 is free.

    Attributes
    ----------
    weights, means : each group's number of points and mean.
    scatters : each group's sum of squared deviations, by feature. Empty unless `spread` is asked for.
    labels : each group's cluster.
    centres : (k, d). A cluster that is still empty repeats a point.
    """

    def __init__(self, size: int, k: int, dimension: int, seed: int, spread: bool = False) -> None:
        slots = size + 1  # the spare slot takes the arriving point
        self.seen = 0
        self.weights, self.means = np.zeros(slots), np.zeros((slots, dimension))
        self.scatters = np.zeros((slots, dimension if spread else 0))
        self.labels, self.centres = np.zeros(slots, np.int64), np.zeros((k, dimension))
        self._table = np.zeros((slots, slots))
        self._partners, self._prices = np.zeros(slots, np.int64), np.full(slots, np.inf)
        self._draws = np.random.default_rng(seed).random(DRAWS)

    def add(self, points: Floats) -> None:
        """Take in (n, d) points, one after another."""
        groups = self.weights, self.means, self.scatters, self.labels
        slots = _Slots(*groups, self._table, self._partners, self._prices)
        _add(points, self.seen, slots, self.centres, self._draws)
        self.seen += len(points)

    def best_model(self) -> Centres:
        return Centres(self.centres.copy())


# The kernels use plain loops, which compile several times sooner than array expressions.
@compiled
def _add(points: Floats, seen: int, slots: _Slots, centres: Floats, draws: Floats) -> None:
    weights, _, _, labels, table, partners, prices = slots
    k = len(centres)
    stale = np.full(k, seen < len(weights))
    for t in range(seen, seen + len(points)):
        slot = _lowest(weights)
        _open_group(points[t - seen], slot, slots)
        _find_partner(slot, slots)
        labels[slot] = labels[partners[slot]]
        stale[labels[slot]] = True
        kept = _lowest(prices)
        if prices[kept] == 0 or weights[_lowest(weights)] > 0:  # a repeated point, or no free slot
            freed = partners[kept]
            if weights[freed] > weights[kept]:
                kept, freed = freed, kept
            stale[labels[kept]] = stale[labels[freed]] = True
            _join(kept, freed, slots)
            prices[freed] = np.inf
            for i in range(len(weights)):
                if weights[i] > 0 and (i == kept or partners[i] == kept or partners[i] == freed):
                    _find_partner(i, slots)

        best = labels.copy()
        total = table_sweep(table, weights, tabulate(table, weights, best, k))
        if k > 1 and (t < len(weights) or t % POINTS_A_START == 0):
            rival = _new_start(slots, best, k, draws, t * (2 * k + 1))
            if table_sweep(table, weights, tabulate(table, weights, rival, k)) < total * GAIN:
                best = rival
        for i in range(len(weights)):
            if labels[i] != best[i]:
                stale[labels[i]] = stale[best[i]] = True
                labels[i] = best[i]
    for j in range(k):
        if stale[j]:
            _recentre(centres[j], j, slots)


@compiled
def _lowest(values: Floats) -> int:
    lowest = 0
    for i in range(len(values)):
        if values[i] < values[lowest]:
            lowest = i
    return lowest


@compiled
def _open_group(point: Floats, slot: int, slots: _Slots) -> None:
    weights, means, scatters, table = slots.weights, slots.means, slots.scatters, slots.table
    for i in range(len(weights)):
        distance = squared_distance(means[i], point) if weights[i] > 0 else 0.0
        table[slot, i] = table[i, slot] = distance
    weights[slot] = 1.0
    for f in range(len(point)):
        means[slot, f] = point[f]
    for f in range(scatters.shape[1]):
        scatters[slot, f] = 0.0


@compiled
def _find_partner(i: int, slots: _Slots) -> None:
    """The group that is cheapest to join with group i. Only the newer of a pair need know of the other."""
    weights, table, partner, least = slots.weights, slots.table, i, np.inf
    for other in range(len(weights)):
        price = table[i, other] * weights[i] * weights[other] / (weights[i] + weights[other])
        if price < least and weights[other] > 0 and other != i:
            partner, least = other, price
    slots.partners[i], slots.prices[i] = partner, least


@compiled
def _join(kept: int, freed: int, slots: _Slots) -> None:
    weights, means, scatters, table = slots.weights, slots.means, slots.scatters, slots.table
    share, gap = weights[freed] / (weights[kept] + weights[freed]), table[kept, freed]
    for f in range(scatters.shape[1]):
        between = weights[kept] * share * (means[freed, f] - means[kept, f]) ** 2
        scatters[kept, f] += scatters[freed, f] + between
    for f in range(means.shape[1]):
        means[kept, f] += share * (means[freed, f] - means[kept, f])
    for i in range(len(weights)):  # Stewart's theorem gives the new distances from the old
        distance = table[kept, i] + share * (table[freed, i] - table[kept, i]) - share * (1 - share) * gap
        table[kept, i] = table[i, kept] = max(distance, 0.0)
    table[kept, kept] = 0.0
    weights[kept] += weights[freed]
    weights[freed] = 0.0


@compiled
def _new_start(slots: _Slots, labels: Indices, k: int, draws: Floats, place: int) -> Indices:
    """A copy of `labels` in which two or more clusters, and more often few than many, are split anew."""
    count = 2 + int(draws[place % DRAWS] ** 2 * (k - 1))
    pooled, seeds, chosen = np.empty(count, np.int64), np.empty(count), 0
    for j in range(k):
        if draws[(place + 1 + j) % DRAWS] * (k - j) < count - chosen:
            pooled[chosen], seeds[chosen] = j, draws[(place + 1 + k + j) % DRAWS]
            chosen += 1
    return reseed(slots.means, slots.means, slots.weights, slots.table, labels, pooled, seeds)


@compiled
def _recentre(centre: Floats, j: int, slots: _Slots) -> None:
    labels, weights, means = slots.labels, slots.weights, slots.means
    for f in range(len(centre)):
        centre[f] = means[0, f]  # stands only if the cluster is empty
    mass = 0.0
    for i in range(len(weights)):
        if labels[i] == j and weights[i] > 0:
            share, mean = weights[i] / (mass + weights[i]), means[i]
            for f in range(len(centre)):
                centre[f] = centre[f] + share * (mean[f] - centre[f]) if mass else mean[f]
            mass += weights[i]
