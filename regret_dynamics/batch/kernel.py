"""The kernel that a batch run uses: this interpreter, this installation, and no life beyond the run's."""

import asyncio
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

# Sums split over threads round differently, so one thread gives the same numbers wherever a job runs.
# The notebooks still use every core, through processes.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
KERNEL_LOG = "kernel.log"
_RUNNER = "REGRET_DYNAMICS_RUNNER"
_POSIX = os.name == "posix"


def kernel_options(scratch: Path, cwd: Path, is_abandoned: Callable[[], bool]) -> dict[str, Any]:
    """Arguments for papermill's engine. The kernel is killed within a second of being abandoned."""

    class Manager(AsyncKernelManager):
        watch: asyncio.Task[None] | None = None

        def __init__(self, **options: Any) -> None:
            super().__init__(
                # With no folders to search, a `python3` kernel of the user's cannot win over ours.
                kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
                connection_file=str(scratch / "k.json"),
                # Kernels that start together can pick the same free TCP port.
                transport="ipc" if _POSIX else "tcp",
                **options,
            )

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            env = {**_ONE_THREAD, **os.environ, _RUNNER: str(os.getpid())}
            env.pop("JPY_PARENT_PID", None)
            options |= {"cwd": str(cwd), "env": env, "independent": _POSIX}
            # What the cells print reaches us as messages. This is only the kernel's own chatter.
            with (scratch / KERNEL_LOG).open("wb") as log:
                await super().start_kernel(**options, stdout=DEVNULL, stderr=log)
            self.watch = asyncio.create_task(self.kill_once_abandoned())

        async def kill_once_abandoned(self) -> None:
            while not is_abandoned():
                await asyncio.sleep(0.2)
            await self.kill_with_children()

        async def kill_with_children(self) -> None:
            if self.has_kernel:
                with suppress(ProcessLookupError):
                    await self.signal_kernel(signal.SIGKILL if _POSIX else signal.SIGTERM)

        async def cleanup_resources(self, restart: bool = False) -> None:  # type: ignore[override]
            if self.watch:
                self.watch.cancel()
                await asyncio.wait([self.watch])
            await self.kill_with_children()  # a kernel that died has left its workers behind
            await super().cleanup_resources(restart)

    return {
        "kernel_name": "python3",
        "kernel_manager_class": Manager,
        "extra_arguments": ["--InteractiveShellApp.ignore_cwd=True", f"--ext={__name__}"],
    }


def load_ipython_extension(_shell: object) -> None:
    """Runs inside the kernel, before the first cell."""
    sys.path.append("")  # last, so that a helpers.py in the working folder cannot hide ours
    if _POSIX:
        threading.Thread(target=_end_with_the_runner, daemon=True).start()


def _end_with_the_runner() -> None:
    # ipykernel's own watch ends only the kernel, and would leave its joblib workers computing for hours.
    while os.getppid() == int(os.environ[_RUNNER]):
        time.sleep(0.5)
    os.killpg(os.getpid(), signal.SIGKILL)  # jupyter_client gave the kernel a process group of its own
