"""The `exact` solver for two Gaussians on a stream that visits three places on a line (notebook 03)."""

import numpy as np

from helpers.checks import Floats
from helpers.compiled import compiled
from helpers.models import Mixture
from helpers.solvers.base import Fit, Problem, Solver

TOLERANCE = 1e-13
MOST_STEPS = 2000
# As in scikit-learn: it keeps a component that holds no point from dividing by zero.
LEAST_SHARE = 10 * np.finfo(np.float64).eps


class ThreeAtomGMM(Solver):
    """Each place in turn gets a component to itself, EM refines that split, and the best of them wins.

    A round costs the same however long the stream is. That no other start does better is checked against a
    broad search, not proved.
    """

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        if problem.dimension != 1 or problem.k != 2:
            raise ValueError(
                f"solver='exact' fits a mixture only with one feature and k = 2, not {problem.dimension} "
                f"and k = {problem.k}. Use solver='fast'."
            )
        super().__init__(problem)
        self._counts: dict[float, int] = {}
        self._leader = np.empty((0, 2))
        self._fit: Fit | None = None

    def add(self, point: Floats) -> None:
        place = float(point[0])
        if place not in self._counts and len(self._counts) == 3:
            raise ValueError(
                f"solver='exact' fits a mixture only to three distinct values, and {place} is a fourth. "
                "Use solver='fast'."
            )
        self._counts[place] = self._counts.get(place, 0) + 1
        self._fit = None

    def solve(self) -> Fit:
        if self._fit is None:
            places, counts = np.array([list(self._counts), list(self._counts.values())])
            self._leader, total = _best_split(places, counts, self._leader, self.problem.reg_covar)
            self._fit = Fit(as_mixture(self._leader), total)
        return self._fit


def as_mixture(parameters: Floats) -> Mixture:
    """The mixture whose weights, means and variances are the three rows of `parameters`."""
    return Mixture(parameters[0], parameters[1, :, None], parameters[2, :, None])


@compiled
def weighted_em(
    places: Floats, counts: Floats, starts: Floats, reg_covar: float, tolerance: float, most_steps: int
) -> tuple[Floats, Floats]:
    """scikit-learn's EM for two components, on a line where `places[i]` holds `counts[i]` points.

    `starts` is (runs, 3, 2): the weights, means and variances of each. A run stops once the mean loss moves
    by less than `tolerance`. Returns the fitted parameters, in the same shape, and each run's total loss.
    """
    fits, totals = starts.copy(), np.empty(len(starts))
    shares = np.empty((len(places), 2))
    for run, fit in enumerate(fits):
        before = np.inf
        for _ in range(most_steps):
            total = _share_out(places, counts, fit, shares)
            _refit(places, shares, reg_covar, fit)
            if abs(total - before) < tolerance * counts.sum():
                break
            before = total
        totals[run] = _share_out(places, counts, fit, shares)
    return fits, totals


@compiled
def _best_split(places: Floats, counts: Floats, previous: Floats, reg_covar: float) -> tuple[Floats, float]:
    origin = places[0]
    shares, starts = np.empty((len(places), 2)), np.empty((len(places), 3, 2))
    for alone in range(len(places)):
        shares[:, 0], shares[:, 1] = 0.0, counts
        shares[alone, 0], shares[alone, 1] = counts[alone], 0.0
        _refit(places - origin, shares, reg_covar, starts[alone])
    fits, _ = weighted_em(places - origin, counts, starts, reg_covar, TOLERANCE, MOST_STEPS)
    fits[:, 1] += origin

    # Adding reg_covar makes an EM step inexact, so the last leader can beat every refit. It then stays.
    leader, lowest = previous, _share_out(places, counts, previous, shares) if len(previous) else np.inf
    for fit in fits:
        total = _share_out(places, counts, fit, shares)
        if total < lowest:
            leader, lowest = fit.copy(), total
    return leader, lowest


@compiled
def _share_out(places: Floats, counts: Floats, fit: Floats, shares: Floats) -> float:
    """The E step: divide each count between the components, into `shares`. Returns the total loss."""
    first_peak = np.log(fit[0, 0]) - np.log(2 * np.pi * fit[2, 0]) / 2
    second_peak = np.log(fit[0, 1]) - np.log(2 * np.pi * fit[2, 1]) / 2
    total = 0.0
    for i in range(len(places)):
        first = first_peak - (places[i] - fit[1, 0]) ** 2 / (2 * fit[2, 0])
        second = second_peak - (places[i] - fit[1, 1]) ** 2 / (2 * fit[2, 1])
        likelier, odds = int(second > first), np.exp(-abs(first - second))
        shares[i, likelier] = counts[i] / (1 + odds)
        shares[i, 1 - likelier] = counts[i] * odds / (1 + odds)
        total -= counts[i] * (max(first, second) + np.log1p(odds))
    return total


@compiled
def _refit(places: Floats, shares: Floats, reg_covar: float, fit: Floats) -> None:
    """The M step: each component's weight, mean and variance from its shares, into `fit`."""
    for j in range(2):
        size, moment, spread = 0.0, 0.0, 0.0
        for i in range(len(places)):
            size += shares[i, j]
            moment += shares[i, j] * places[i]
        size += LEAST_SHARE
        mean = moment / size
        for i in range(len(places)):
            spread += shares[i, j] * (places[i] - mean) ** 2
        fit[0, j], fit[1, j], fit[2, j] = size, mean, spread / size + reg_covar
    fit[0] /= fit[0, 0] + fit[0, 1]
