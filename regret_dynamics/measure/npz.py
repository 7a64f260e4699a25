"""Results as .npz files of plain arrays and JSON, with no pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from regret_dynamics.files import replacing

Stored = TypeVar("Stored")


def save_arrays(path: str | os.PathLike[str], about: dict[str, Any], arrays: dict[str, Any]) -> None:
    """An .npz file of plain arrays, with `about` as JSON among them."""
    with replacing(Path(path).expanduser()) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **arrays, about=np.array(json.dumps(about)))


def load_arrays(
    path: str | os.PathLike[str],
    assemble: Callable[[dict[str, Any], dict[str, Any]], Stored],
    newest_format: int,
    writer: str,
) -> Stored:
    """What `assemble` makes of a file from `save_arrays`; or the reason why it cannot be read."""
    try:
        with Path(path).expanduser().open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file))
        about = json.loads(arrays["about"].item())
        if about["format_version"] <= newest_format:
            return assemble(about, arrays)
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error):
        raise ValueError(f"{path} is damaged, or was not written by {writer}.") from None
    raise ValueError(f"{path} was not written by {writer}, or was written by a newer regret-dynamics.")
