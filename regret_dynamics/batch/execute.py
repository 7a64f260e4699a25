"""Running one notebook in a scratch folder. Bytes go in and come out, so it can run on any machine."""

import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat
from nbclient.exceptions import DeadKernelError
from papermill.engines import NBClientEngine
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from regret_dynamics.batch.kernel import KERNEL_LOG, kernel_options
from regret_dynamics.batch.notebooks import CLAIMS_FROM
from regret_dynamics.batch.plan import Job


@dataclass(frozen=True)
class Task:
    """A job, the folder that its results will move to, and, for an overview, the claims files to sum up."""

    job: Job
    destination: Path
    claims: dict[str, bytes]


@dataclass(frozen=True)
class Outcome:
    """The executed notebook, the files that it wrote by relative path, and one line if it failed."""

    notebook: bytes = b""
    files: dict[str, bytes] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None


def execute(
    task: Task, on_stderr: Callable[[str], None], is_abandoned: Callable[[], bool], cwd: Path = Path()
) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="regret-", ignore_cleanup_errors=True) as folder:
        scratch, start = Path(folder), time.monotonic()
        output = scratch / "out"
        output.mkdir()
        node = _parameterize(task, output)
        try:
            # The engine, unlike papermill.execute_notebook, takes no path: it would read braces as fields.
            NBClientEngine.execute_notebook(
                node,
                progress_bar=False,
                stderr_file=SimpleNamespace(write=on_stderr, flush=lambda: None),
                **kernel_options(scratch, cwd, is_abandoned),
            )
            error = _first_error(node)
        except DeadKernelError:
            started = [cell for cell in node.cells if cell.metadata.papermill["start_time"]]
            error = f"{_place(started[-1])}: the kernel died. It may have run out of memory."
        except RuntimeError as problem:  # the kernel did not start, and its log may say why
            last_words = (scratch / KERNEL_LOG).read_text(errors="replace").strip().rpartition("\n")[2]
            error = f"{problem}. {last_words}"
        written = [path for path in output.rglob("*") if path.is_file()]
        # The saved notebook names the folder where its results end up.
        text = nbformat.writes(node).replace(_in_json(output), _in_json(task.destination))
        text = text.replace(_in_json(scratch / "claims"), _in_json(task.destination / "claims"))
        return Outcome(
            notebook=(text + "\n").encode(errors="replace"),
            files={path.relative_to(output).as_posix(): path.read_bytes() for path in written},
            seconds=time.monotonic() - start,
            error=error,
        )


def _parameterize(task: Task, output: Path) -> nbformat.NotebookNode:
    values: dict[str, Any] = {**task.job.overrides, "output_dir": output.as_posix()}
    if task.claims:
        handed = output.with_name("claims")
        handed.mkdir()
        for name, content in task.claims.items():
            (handed / name).write_bytes(content)
        values[CLAIMS_FROM] = handed.as_posix()
    node = load_notebook_node(task.job.notebook.node)
    return parameterize_notebook(node, values, kernel_name="python3", language="python")


def _first_error(node: nbformat.NotebookNode) -> str | None:
    """Unlike papermill, this counts sys.exit(0) as a failure: the cells after it never ran."""
    for cell in node.cells:
        if cell.metadata.papermill["exception"]:
            errors = [output for output in cell.outputs if output.output_type == "error"]
            cause = f"{errors[-1].ename}: {errors[-1].evalue}" if errors else "an error"
            return f"{_place(cell)}: {' '.join(cause.split())}"
    return None


def _place(cell: nbformat.NotebookNode) -> str:
    first_line = cell.source.strip().partition("\n")[0]
    return f"cell In [{cell.execution_count}] (`{first_line[:60]}{'...' if len(first_line) > 60 else ''}`)"


def _in_json(path: Path) -> str:
    return json.dumps(path.as_posix(), ensure_ascii=False)[1:-1]
