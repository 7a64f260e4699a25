"""Experiments with more runs than a notebook has time for. Some are played, and the rest are stored."""

from collections.abc import Callable, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from regret_dynamics.arrays import Floats
from regret_dynamics.checks import yes_or_no
from regret_dynamics.files import write_bytes
from regret_dynamics.measure.studies import FOLDER
from regret_dynamics.parallel import in_parallel

PLAYED_ONE_IN = 8
TOLERANCE = 1e-7  # for rounding, as a share of a run's largest number


def stored_sweep(
    function: Callable[[Any, int], Any],
    seeds: Mapping[Any, range],
    name: str,
    use_stored: object,
    output_dir: str | Path,
) -> dict[Any, Floats]:
    """{case: the array of `function(case, seed)` over that case's seeds}, computed on all the cores.

    Every eighth run is played. A case's others are read from the store only if those match it, so other
    settings, other code or another processor's rounding get runs of their own. Without `use_stored` all are
    played, and saved under `output_dir` for the task `studies`.
    """
    is_reading, stored = yes_or_no(use_stored, "use_stored"), {}
    if is_reading and (path := FOLDER / f"{name}.npz").exists():
        with np.load(path) as file:
            stored = dict(file)
    keys = {case: f"{case} from {own.start}" for case, own in seeds.items()}
    runs = {case: dict(zip(own, stored.get(keys[case], ()), strict=False)) for case, own in seeds.items()}

    def play(wanted: list[tuple[Any, int]]) -> dict[tuple[Any, int], Floats]:
        results = in_parallel([partial(function, *each) for each in wanted])
        return {each: np.asarray(result, float) for each, result in zip(wanted, results, strict=True)}

    played = play([(case, seed) for case in seeds for seed in [*runs[case]][::PLAYED_ONE_IN]])
    changed = {case for (case, seed), result in played.items() if not _match(result, runs[case][seed])}
    runs |= {case: {} for case in changed}
    rest = [(case, seed) for case in seeds for seed in seeds[case] if seed not in runs[case]]
    played |= play([each for each in rest if each not in played])
    for (case, seed), result in played.items():
        runs[case][seed] = result
    arrays = {case: np.array([runs[case][seed] for seed in own]) for case, own in seeds.items()}

    if read := sum(map(len, seeds.values())) - len(played):
        print(f"{len(played)} runs were played here, and {read} more were read from the stored study.")
    if not is_reading:
        named: dict[str, Any] = {keys[case]: array for case, array in arrays.items()}
        np.savez_compressed(content := BytesIO(), **named)
        write_bytes(Path(str(output_dir), FOLDER.name, f"{name}.npz"), content.getvalue())
    return arrays


def _match(played: Floats, stored: Floats) -> bool:
    slack = TOLERANCE * np.abs(np.nan_to_num(stored)).max()
    return played.shape == stored.shape and np.allclose(played, stored, rtol=0, atol=slack, equal_nan=True)
