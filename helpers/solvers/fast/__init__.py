"""The `fast` solver: keep a few good fits, update them with each point, and try new starts now and then.

search.py is that policy. history.py holds the points, and starts.py proposes clusterings of them.
direct.py and pairwise.py improve a k-means clustering, in few and in many dimensions; em.py, a mixture.
"""

from helpers.solvers.fast.search import FastGMM, FastKMeans

__all__ = ["FastGMM", "FastKMeans"]
