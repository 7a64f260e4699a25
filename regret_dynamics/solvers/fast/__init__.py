"""The `fast` solver: keep a few good fits, update them with each point, and try new starts now and then.

search.py is that policy. The other files give it a local optimiser for each family.
"""

from regret_dynamics.solvers.fast.bregman import FastBregman
from regret_dynamics.solvers.fast.kmeans import FastKMeans
from regret_dynamics.solvers.fast.mixture import FastGMM

__all__ = ["FastBregman", "FastGMM", "FastKMeans"]
