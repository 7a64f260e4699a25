"""Progress for long work, on standard error. Work that ends within two seconds shows nothing."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress_bar(
    items: Iterable[Item], label: str, total: int | None = None, show: bool = True
) -> Iterable[Item]:
    return tqdm(items, desc=label, total=total, disable=not show, delay=2, mininterval=1, leave=False)


def announce_duration(what: str, seconds: float) -> None:
    """Say how long some work will take, before it starts."""
    unit, size = ("hours", 3600) if seconds > 7200 else ("minutes", 60) if seconds > 120 else ("seconds", 1)
    print(f"{what}: estimated {max(seconds / size, 2):.0f} {unit}.", file=sys.stderr, flush=True)
