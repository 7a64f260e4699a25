"""EM on a summary. The points of a group share one responsibility, and bring their spread with them."""

import numpy as np

from helpers.checks import Floats
from helpers.compiled import compiled
from helpers.learners.summary import Summary
from helpers.models import Mixture
from helpers.solvers import Problem

STEPS_FROM_A_START = 5
POINTS_A_START = 16
# Responsibilities below e^-36 cannot change a sum in float64.
NEGLIGIBLE = -36.0


class SummaryMixture:
    """One EM step a point. Now and then a start from the summary's k-means clusters challenges the fit."""

    def __init__(self, summary: Summary, problem: Problem) -> None:
        self._summary, self._problem = summary, problem

    def update(self) -> None:
        """Follow the summary, which has taken one more point."""
        seen, k = self._summary.seen, self._problem.k
        fits = [self._em(self._expect(self.model)[0], 1)] if seen > k else []
        if seen <= len(self._summary.weights) or seen % POINTS_A_START == 0:
            shares = np.eye(k)[self._summary.labels] * self._summary.weights[:, None]
            fits.append(self._em(shares, STEPS_FROM_A_START if seen > k else 1))
        self.model: Mixture = fits[0] if len(fits) == 1 else min(fits, key=lambda fit: self._expect(fit)[1])

    def _em(self, shares: Floats, steps: int) -> Mixture:
        summary, problem = self._summary, self._problem
        model = Mixture(
            *_maximise(
                summary.weights, summary.means, summary.scatters, shares, problem.spherical, problem.reg_covar
            )
        )
        return model if steps == 1 else self._em(self._expect(model)[0], steps - 1)

    def _expect(self, model: Mixture) -> tuple[Floats, float]:
        summary = self._summary
        log_volumes = np.log(2 * np.pi * model.variances).sum(axis=1)
        return _expect(
            summary.weights, summary.means, summary.scatters,
            model.weights, model.means, 1 / model.variances, log_volumes,
        )  # fmt: skip


@compiled
def _expect(
    weights: Floats, means: Floats, scatters: Floats,
    priors: Floats, centres: Floats, precisions: Floats, log_volumes: Floats,
) -> tuple[Floats, float]:  # fmt: skip
    """Each group's weight × responsibility, and an upper bound on the total loss of their points."""
    shares, total = np.zeros((len(weights), len(priors))), 0.0
    peaks = np.log(priors) - log_volumes / 2
    for i in np.flatnonzero(weights):
        row, weight = shares[i], weights[i]
        for j in range(len(priors)):
            distance = 0.0
            for f in range(means.shape[1]):
                distance += (weight * (means[i, f] - centres[j, f]) ** 2 + scatters[i, f]) * precisions[j, f]
            row[j] = peaks[j] - distance / (2 * weight)
        peak, density = row.max(), 0.0
        for j in range(len(priors)):
            row[j] = np.exp(row[j] - peak) if row[j] - peak > NEGLIGIBLE else 0.0
            density += row[j]
        total -= weight * (peak + np.log(density))
        row *= weight / density
    return shares, total


@compiled
def _maximise(
    weights: Floats, means: Floats, scatters: Floats, shares: Floats, spherical: bool, reg_covar: float
) -> tuple[Floats, Floats, Floats]:
    k, dimension = shares.shape[1], means.shape[1]
    masses, centres, variances = np.zeros(k), np.zeros((k, dimension)), np.zeros((k, dimension))
    for j in range(k):
        centres[j] = means[shares[:, j].argmax()]
        for i in np.flatnonzero(shares[:, j]):
            earlier = masses[j]
            masses[j] += shares[i, j]
            step, part = shares[i, j] / masses[j], shares[i, j] / weights[i]
            for f in range(dimension):  # Welford's update loses no digits, whatever the offset
                gap = means[i, f] - centres[j, f]
                centres[j, f] += step * gap
                variances[j, f] += part * scatters[i, f] + earlier * step * gap * gap
        if masses[j] > 0:
            variances[j] /= masses[j]
        if spherical:
            variances[j] = variances[j].mean()
    return masses / masses.sum(), centres, variances + reg_covar
