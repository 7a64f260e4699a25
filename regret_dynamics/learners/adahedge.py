"""Exponential weights at AdaHedge's rate (de Rooij, van Erven, Grünwald and Koolen, 2014; notebook 07)."""

import numpy as np

from regret_dynamics.arrays import Floats

# Lower log weights count for nothing, and would slow the arithmetic as they underflow.
LOWEST_LOG_WEIGHT = -200.0


class AdaHedge:
    """An expert's chance is in proportion to its prior × exp(−rate × its loss so far).

    The rate is −ln(the least prior) over `gaps`, the sum of the past mixability gaps. So it needs neither the
    horizon nor the size of the losses. `behind` is each expert's loss so far, less the best one's.
    """

    def __init__(self, prior: Floats, behind: Floats | None = None, gaps: float = 0.0) -> None:
        self._prior, self._surprise, self.gaps = prior, -np.log(prior.min()), gaps
        self._behind = np.zeros(len(prior)) if behind is None else behind
        self._potential = self._reweigh()

    def charge(self, losses: Floats) -> None:
        paid = self.chances @ losses
        self._behind += losses
        self._behind -= (best_gain := self._behind.min())
        self.gaps += max(paid - (best_gain + self._reweigh() - self._potential), 0.0)
        self._potential = self._reweigh()

    def _reweigh(self) -> float:
        """Set the chances for the present rate. Returns the soft minimum of `behind`."""
        if not self.gaps * self._surprise:  # the experts have not differed yet
            self.chances = self._prior
            return 0.0
        rate = self._surprise / self.gaps
        weights = self._prior * np.exp(np.maximum(-rate * self._behind, LOWEST_LOG_WEIGHT))
        self.chances = weights / (total := weights.sum())
        return float(-np.log(total) / rate)
