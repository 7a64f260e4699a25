"""Online clustering regret and Bregman power k-means. The notebooks hold the argument; this runs it."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line answers without loading numba and scikit-learn.
_HOMES = {
    "BregmanKMeans": "bregman",
    "BregmanPowerKMeans": "bregman",
    "IncrementalClustering": "learners",
    "counterexample": "adversary",
    "load_dataset": "datasets",
    "read_table": "tables",
    "run_orders": "orders",
    "run_regret": "regret",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
