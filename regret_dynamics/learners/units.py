"""Units that follow a stream, for a mixture that is given no floor on its variances."""

from collections.abc import Iterator

import numpy as np

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.models.spread import FLOOR_SHARE, ROUNDING, spreads

SAMPLE, NEW_POINTS_A_LOOK, SHORTEST_MEMORY = 128, 32, 512
# A change of units is dear, so after this many points they stand until one is out by this factor.
EXACT_POINTS, SLACK = 32, 1.5


class FollowedUnits:
    """`units` are the roots of the floors that a random sample of the remembered points gives.

    The sample's points all differ, so a weight of 2 is the same as a repeated row.
    """

    def __init__(self, dimension: int, pooled: bool, decay: float, seed: int) -> None:
        self.units, self._is_constant = np.ones(dimension), np.ones(dimension, bool)
        self._sample, self._pooled = np.zeros((SAMPLE, dimension)), pooled
        self._memory = max(1 / (1 - decay), SHORTEST_MEMORY) if decay < 1 else np.inf
        self._rng, self._seen, self._taken = np.random.default_rng([seed, 1]), 0, 0

    def changes(self, points: Floats) -> Iterator[tuple[int, Floats]]:
        """Each row of the (n, d) points from which the units are new, with those units."""
        rounds, self._seen = self._seen + 1 + np.arange(len(points)), self._seen + len(points)
        places = self._rng.random(len(points)) * np.minimum(rounds, self._memory)
        may_enter = (places < SAMPLE) | (self._taken < SAMPLE) | self._first_changes(points).any(axis=1)
        for row in np.flatnonzero(may_enter).tolist():
            units = self.units
            self._offer(points[row], self._taken if self._taken < SAMPLE else int(places[row]))
            if self.units is not units:
                yield row, self.units

    def _offer(self, point: Floats, place: int) -> None:
        # A feature's first change must be in the sample, or it would be taken in with no unit.
        changed = np.flatnonzero(self._is_constant)[self._first_changes(point[None])[0]]
        if (len(changed) or place < SAMPLE) and not (self._sample[: self._taken] == point).all(axis=1).any():
            self._sample[place % SAMPLE], self._taken = point, self._taken + 1
            if self._taken <= EXACT_POINTS or self._taken % NEW_POINTS_A_LOOK == 0:
                self._look(np.arange(len(point)), 1 if self._taken <= EXACT_POINTS else SLACK)
            elif len(changed):
                self._look(np.arange(len(point)) if self._pooled else changed, SLACK)

    def _first_changes(self, points: Floats) -> np.ndarray:
        usual = self._sample[0, self._is_constant]
        return abs(points[:, self._is_constant] - usual) > ROUNDING * abs(usual)

    def _look(self, features: Indices, slack: float) -> None:
        wanted = np.zeros(len(self.units))
        wanted[features] = np.sqrt(FLOOR_SHARE) * spreads(self._sample[: self._taken, features], self._pooled)
        has_moved = (wanted > slack * self.units) | (self.units > slack * wanted)
        is_out = (wanted > 0) & (self._is_constant | has_moved)
        if is_out.any():
            self.units, self._is_constant = np.where(is_out, wanted, self.units), self._is_constant & ~is_out
