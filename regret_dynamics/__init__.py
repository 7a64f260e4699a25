"""The regret of online clustering, and Bregman power k-means."""

import lazy_loader

import regret_dynamics.old_pickles  # noqa: F401

# The names in __init__.pyi load on first use, so the command line answers without numba and scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
