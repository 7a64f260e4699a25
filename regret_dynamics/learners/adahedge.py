"""Exponential weights at AdaHedge's rate (de Rooij, van Erven, Grünwald and Koolen, 2014; notebook 07)."""

import numpy as np

from regret_dynamics.arrays import Floats
from regret_dynamics.compiled import compiled

# Lower log weights cannot change a sum in float64. Most of a large grid's are, so skipping them saves time.
LOWEST_LOG_WEIGHT = -60.0


class AdaHedge:
    """An expert's chance is in proportion to its prior × exp(−rate × its loss so far).

    The rate is −ln(the least prior) over `gaps`, the sum of the past mixability gaps. So it needs neither the
    horizon nor the size of the losses. `behind` is each expert's loss so far, less the best one's.
    """

    def __init__(self, prior: Floats, behind: Floats | None = None, gaps: float = 0.0) -> None:
        self._prior, self._surprise, self.gaps = prior, -np.log(prior.min()), gaps
        self._behind = np.zeros(len(prior)) if behind is None else behind
        self.chances = prior.copy()
        self._potential = _reweigh(prior, self._behind, self._surprise, gaps, self.chances)

    def charge(self, losses: Floats) -> None:
        """Take in each expert's loss. `chances` changes in place."""
        experts = self._prior, self._behind, self._surprise
        gap = _pay(losses, self._behind, self.chances) - _reweigh(*experts, self.gaps, self.chances)
        self.gaps += max(gap + self._potential, 0.0)
        self._potential = _reweigh(*experts, self.gaps, self.chances)


@compiled
def _pay(losses: Floats, behind: Floats, chances: Floats) -> float:
    """Add the losses to `behind`. Returns their expected value, less what the least total has grown by."""
    paid, least = 0.0, np.inf
    for e in range(len(losses)):
        behind[e] += losses[e]
        paid, least = paid + chances[e] * losses[e], min(least, behind[e])
    behind -= least
    return paid - least


@compiled
def _reweigh(prior: Floats, behind: Floats, surprise: float, gaps: float, chances: Floats) -> float:
    """Set the chances for the rate `surprise` / `gaps`. Returns the soft minimum of `behind`."""
    if not gaps * surprise:  # the experts have not differed yet
        return 0.0
    rate = surprise / gaps
    for e in range(len(prior)):
        chances[e] = prior[e] * np.exp(-rate * behind[e]) if -rate * behind[e] > LOWEST_LOG_WEIGHT else 0.0
    total = chances.sum()
    chances /= total
    return -np.log(total) / rate
