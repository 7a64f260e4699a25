"""Online EM, after Cappé and Moulines (2009): one E step on the new point, and one M step (notebook 10)."""

import numpy as np
from scipy.special import softmax

from regret_dynamics.arrays import Floats
from regret_dynamics.checks import positive_number
from regret_dynamics.learners.base import Briefing
from regret_dynamics.models import Mixture


class OnlineEM:
    """The first k points are the means, with their pooled variance. Point t then weighs t^(−power).

    Parameters
    ----------
    power : float
        Above 0.5, and at most 1. A lower one forgets faster.
    """

    def __init__(self, briefing: Briefing, power: float = 0.8) -> None:
        self._problem, self._power, self._rounds = briefing.problem, positive_number(power, "power"), 0
        briefing.mixture_family("online-em")
        if not 0.5 < power <= 1:
            raise ValueError(f"power must be above 0.5 and at most 1, or EM would not settle, not {power!r}.")
        k = self._problem.k
        self._weights = np.full(k, 1 / k)
        self._means, self._variances = np.zeros((2, k, self._problem.dimension))

    def play(self) -> Mixture:
        variances = self._variances + self._problem.reg_covar
        if self._problem.spherical:
            variances[:] = variances.mean(axis=1, keepdims=True)
        return Mixture(self._weights.copy(), self._means.copy(), variances)

    def learn(self, point: Floats) -> None:
        self._rounds += 1
        if self._rounds <= self._problem.k:
            self._means[self._rounds - 1] = point
            floors = self._problem.reg_covar  # pooled in their units, since the features' own may differ
            self._variances[:] = floors * (self._means[: self._rounds].var(axis=0) / floors).mean()
            return
        step = self._rounds**-self._power
        arriving = step * softmax(self.play().log_joint(point[None])[0])
        self._weights = (1 - step) * self._weights + arriving
        shares, gaps = (
            (arriving / np.maximum(self._weights, np.finfo(float).tiny))[:, None],
            point - self._means,
        )
        self._variances = (1 - shares) * (self._variances + shares * gaps**2)
        self._means += shares * gaps
