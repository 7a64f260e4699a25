"""A paper's claim, our measurement of it, and the verdict."""

from dataclasses import dataclass, fields

import numpy as np


@dataclass(frozen=True)
class Claim:
    """One row of claims.csv."""

    id: str
    notebook: str
    source: str
    claim: str
    paper: str
    measured: str
    rule: str
    verdict: str


COLUMNS = [field.name for field in fields(Claim)]


def verdict(holds: bool | np.bool_, comparable: bool = True) -> str:
    """`holds` is the stated rule applied to the measurement; `comparable`, whether the run is the paper's."""
    if not isinstance(holds, bool | np.bool_):
        raise ValueError(f"A verdict needs a rule that is True or False, not {holds!r}.")
    if not comparable:
        return "not comparable"
    return "holds" if holds else "differs"
