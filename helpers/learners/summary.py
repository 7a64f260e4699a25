"""A stream boiled down to a fixed number of weighted groups, and the best k-means clustering of those.

Each point arrives as a group of its own. If that is one group too many, the two groups that are cheapest to
join become one (Ward's rule). Hartigan's moves then settle the clustering, and now and then a new k-means++
start challenges it. All of it reads a table of squared distances, so a point costs one pass over the means.
"""

import numpy as np

from helpers.checks import Floats, Indices
from helpers.compiled import compiled

# A move must gain more than rounding error, or two equal choices could swap for ever.
GAIN = 1 - 1e-10
MAX_SWEEPS = 50
POINTS_A_START = 4
# New starts cycle through this many random numbers: a prime, so that they do not fall into step with k.
DRAWS = 4099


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
        _add(
            points, self.seen, self.weights, self.means, self.scatters, self.labels, self.centres,
            self._table, self._partners, self._prices, self._draws,
        )  # fmt: skip
        self.seen += len(points)


# The kernels use plain loops, which compile several times sooner than array expressions.
@compiled
def _add(
    points: Floats, seen: int, weights: Floats, means: Floats, scatters: Floats, labels: Indices,
    centres: Floats, table: Floats, partners: Indices, prices: Floats, draws: Floats,
) -> None:  # fmt: skip
    k = len(centres)
    stale = np.full(k, seen < len(weights))
    for t in range(seen, seen + len(points)):
        slot = _lowest(weights)
        _open_group(points[t - seen], slot, weights, means, scatters, table)
        _find_partner(slot, weights, table, partners, prices)
        labels[slot] = labels[partners[slot]]
        stale[labels[slot]] = True
        kept = _lowest(prices)
        if prices[kept] == 0 or weights[_lowest(weights)] > 0:  # a repeated point, or no free slot
            freed = partners[kept]
            if weights[freed] > weights[kept]:
                kept, freed = freed, kept
            stale[labels[kept]] = stale[labels[freed]] = True
            _join(kept, freed, weights, means, scatters, table)
            prices[freed] = np.inf
            for i in range(len(weights)):
                if weights[i] > 0 and (i == kept or partners[i] == kept or partners[i] == freed):
                    _find_partner(i, weights, table, partners, prices)

        best = labels.copy()
        total = _settle(table, weights, best, k)
        if k > 1 and (t < len(weights) or t % POINTS_A_START == 0):
            rival = _new_start(table, weights, best, k, draws, t * (2 * k + 1))
            if _settle(table, weights, rival, k) < total * GAIN:
                best = rival
        for i in range(len(weights)):
            if labels[i] != best[i]:
                stale[labels[i]] = stale[best[i]] = True
                labels[i] = best[i]
    for j in range(k):
        if stale[j]:
            _recentre(centres[j], j, labels, weights, means)


@compiled
def _lowest(values: Floats) -> int:
    lowest = 0
    for i in range(len(values)):
        if values[i] < values[lowest]:
            lowest = i
    return lowest


@compiled
def _open_group(
    point: Floats, slot: int, weights: Floats, means: Floats, scatters: Floats, table: Floats
) -> None:
    for i in range(len(weights)):
        distance = 0.0
        if weights[i] > 0:
            mean = means[i]
            for f in range(len(point)):
                distance += (mean[f] - point[f]) ** 2
        table[slot, i] = table[i, slot] = distance
    weights[slot] = 1.0
    for f in range(len(point)):
        means[slot, f] = point[f]
    for f in range(scatters.shape[1]):
        scatters[slot, f] = 0.0


@compiled
def _find_partner(i: int, weights: Floats, table: Floats, partners: Indices, prices: Floats) -> None:
    """The group that is cheapest to join with group i. Only the newer of a pair need know of the other."""
    partner, least = i, np.inf
    for other in range(len(weights)):
        price = table[i, other] * weights[i] * weights[other] / (weights[i] + weights[other])
        if price < least and weights[other] > 0 and other != i:
            partner, least = other, price
    partners[i], prices[i] = partner, least


@compiled
def _join(kept: int, freed: int, weights: Floats, means: Floats, scatters: Floats, table: Floats) -> None:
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
def _shift(
    table: Floats, i: int, weight: float, sums: Floats, masses: Floats, losses: Floats, j: int
) -> None:
    """Add weight, which may be negative, at group i to cluster j."""
    losses[j] = (losses[j] * masses[j] + weight * sums[j, i]) / (masses[j] + weight)
    masses[j] += weight
    for other in range(len(table)):
        sums[j, other] += weight * table[i, other]


@compiled
def _settle(table: Floats, weights: Floats, labels: Indices, k: int) -> float:
    """Hartigan's moves, as in solvers/fast/pairwise.py. Returns the loss of the groups' means."""
    sums, masses, losses = np.zeros((k, len(weights))), np.zeros(k), np.zeros(k)
    for i in range(len(weights)):
        if weights[i] > 0:
            _shift(table, i, weights[i], sums, masses, losses, labels[i])
    for _ in range(MAX_SWEEPS):
        moved = False
        for i in range(len(weights)):
            own, weight = labels[i], weights[i]
            if not 0 < weight < masses[own]:  # the last group of a cluster stays
                continue
            least, target = GAIN * (sums[own, i] - losses[own]) / (masses[own] - weight), own
            for j in range(k):
                if sums[j, i] - losses[j] < least * (masses[j] + weight) and j != own:
                    least, target = (sums[j, i] - losses[j]) / (masses[j] + weight), j
            if target != own:
                _shift(table, i, -weight, sums, masses, losses, own)
                _shift(table, i, weight, sums, masses, losses, target)
                labels[i], moved = target, True
        if not moved:
            break
    return losses.sum()


@compiled
def _new_start(table: Floats, weights: Floats, labels: Indices, k: int, draws: Floats, place: int) -> Indices:
    """A copy of `labels` in which two or more clusters are pooled, and split again by k-means++."""
    pooled, wanted = np.zeros(k), 2 + int(draws[place % DRAWS] ** 2 * (k - 1))
    for j in range(k):
        if draws[(place + 1 + j) % DRAWS] * (k - j) < wanted:
            pooled[j], wanted = 1.0, wanted - 1
    result, chances, nearest = labels.copy(), np.zeros(len(weights)), np.zeros(len(weights))
    for i in range(len(weights)):
        chances[i], nearest[i] = weights[i] * pooled[labels[i]], np.inf
    for j in range(k):
        total = chances.sum()
        if pooled[j] and total > 0:
            seed, left = 0, draws[(place + 1 + k + j) % DRAWS] * total
            while left >= chances[seed] and seed < len(weights) - 1:
                seed, left = seed + 1, left - chances[seed]
            for i in range(len(weights)):
                if pooled[labels[i]] and table[seed, i] < nearest[i]:
                    result[i], nearest[i], chances[i] = j, table[seed, i], weights[i] * table[seed, i]
    return result


@compiled
def _recentre(centre: Floats, j: int, labels: Indices, weights: Floats, means: Floats) -> None:
    for f in range(len(centre)):
        centre[f] = means[0, f]  # stands only if the cluster is empty
    mass = 0.0
    for i in range(len(weights)):
        if labels[i] == j and weights[i] > 0:
            share, mean = weights[i] / (mass + weights[i]), means[i]
            for f in range(len(centre)):
                centre[f] = centre[f] + share * (mean[f] - centre[f]) if mass else mean[f]
            mass += weights[i]
