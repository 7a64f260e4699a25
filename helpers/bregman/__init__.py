"""Bregman hard and power k-means (notebook 06).

The two estimators check their input. The rest is for code that fits many times, and trusts its caller:
`hard_steps(Sample(points, as_divergence("poisson")), centres)`.
"""

from helpers.bregman.divergences import DIVERGENCES, Divergence, as_divergence, divergences_for
from helpers.bregman.estimators import BregmanKMeans, BregmanPowerKMeans
from helpers.bregman.iterations import Fit, annealing, hard_steps, power_steps
from helpers.bregman.merging import count_distinct, merging_power, safe_power
from helpers.bregman.power_mean import power_mean
from helpers.bregman.sample import Sample
from helpers.bregman.starts import plus_plus_start, uniform_start

__all__ = [
    "DIVERGENCES",
    "BregmanKMeans",
    "BregmanPowerKMeans",
    "Divergence",
    "Fit",
    "Sample",
    "annealing",
    "as_divergence",
    "count_distinct",
    "divergences_for",
    "hard_steps",
    "merging_power",
    "plus_plus_start",
    "power_mean",
    "power_steps",
    "safe_power",
    "uniform_start",
]
