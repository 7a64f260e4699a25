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
    centres : (k, d). A cluster that is still empty repeats the first point.
    """

    def __init__(self, size: int, k: int, dimension: int, seed: int, spread: bool = False) -> None:
        slots = size + 1  # the spare slot takes the arriving point
        self.seen = 0
        self.weights, self.means = np.zeros(slots), np.zeros((slots, dimension))
        self.scatters = np.zeros((slots if spread else 0, dimension))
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


@compiled
def _add(
    points: Floats, seen: int, weights: Floats, means: Floats, scatters: Floats, labels: Indices,
    centres: Floats, table: Floats, partners: Indices, prices: Floats, draws: Floats,
) -> None:  # fmt: skip
    k = len(centres)
    stale = np.zeros(k, np.bool_)
    if seen == 0:
        centres[:] = points[0]
    for t in range(seen, seen + len(points)):
        before = labels.copy()
        slot = weights.argmin()
        _open_group(points[t - seen], slot, weights, means, scatters, table)
        _find_partner(slot, weights, table, partners, prices)
        labels[slot] = labels[partners[slot]]
        cheapest = prices.argmin()
        if prices[cheapest] == 0 or weights.min() > 0:  # a repeated point, or no free slot
            kept, freed = cheapest, partners[cheapest]
            if weights[freed] > weights[kept]:
                kept, freed = freed, kept
            stale[labels[kept]] = stale[labels[freed]] = True
            _join(kept, freed, weights, means, scatters, table)
            prices[freed] = np.inf
            for i in range(len(weights)):
                if weights[i] > 0 and (i == kept or partners[i] == kept or partners[i] == freed):
                    _find_partner(i, weights, table, partners, prices)
        stale[labels[slot]] = True

        total = _settle(table, weights, labels, k)
        if k > 1 and (t < len(weights) or t % POINTS_A_START == 0):
            rival = _new_start(table, weights, labels, k, draws, t * (k + 3))
            if _settle(table, weights, rival, k) < total * GAIN:
                labels[:] = rival
        for i in range(len(weights)):
            if labels[i] != before[i] and i != slot:
                stale[labels[i]] = stale[before[i]] = True
        stale[labels[slot]] = True
    for j in np.flatnonzero(stale):
        _recentre(centres[j], weights * (labels == j), means)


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
    if scatters.size:
        scatters[slot] = 0.0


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
    if scatters.size:
        scatters[kept] += scatters[freed] + weights[kept] * share * (means[freed] - means[kept]) ** 2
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
    clusters = np.argsort(draws[(place + np.arange(k)) % DRAWS])
    clusters = clusters[: 2 + int(draws[(place + k) % DRAWS] ** 2 * (k - 1))]
    pooled = np.zeros(k, np.bool_)
    pooled[clusters] = True
    members = np.flatnonzero(pooled[labels] & (weights > 0))
    result, chances, nearest = labels.copy(), weights[members], np.full(len(members), np.inf)
    for turn, cluster in enumerate(clusters):
        if not chances.sum() > 0:
            break
        cumulative = np.cumsum(chances)
        drawn = np.searchsorted(cumulative, draws[(place + k + 1 + turn) % DRAWS] * cumulative[-1])
        seed = members[min(drawn, len(members) - 1)]
        for row, i in enumerate(members):
            if table[seed, i] < nearest[row]:
                nearest[row], result[i] = table[seed, i], cluster
                chances[row] = weights[i] * nearest[row]
    return result


@compiled
def _recentre(centre: Floats, weights: Floats, means: Floats) -> None:
    mass = 0.0
    for i in np.flatnonzero(weights):
        mass += weights[i]
        share, mean = weights[i] / mass, means[i]
        for f in range(len(centre)):
            centre[f] = centre[f] + share * (mean[f] - centre[f]) if share < 1 else mean[f]
