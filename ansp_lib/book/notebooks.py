"""Run the notebooks with papermill."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import joblib
import papermill
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from tqdm import tqdm

from ansp_lib.core.errors import InputError
from ansp_lib.core.files import PROJECT
from ansp_lib.lab.runs import placement

#: These go first: other pages reuse Table 4's runs, and the leaderboard quotes PAN's rows.
FOUNDATIONS = ("table4", "pan_table1")
#: These pages sum up the others, so they run last.
SUMMARIES = ("cost", "index")
MOST_KERNELS = 8


def notebook_names() -> list[str]:
    """Every notebook, in the order in which they run."""
    names = (path.stem for path in (PROJECT / "notebooks").glob("*.ipynb"))
    return sorted(names, key=lambda name: (name in SUMMARIES, name not in FOUNDATIONS, name))


class Kernel(AsyncKernelManager):
    """A kernel that runs one notebook after another, and so imports each library once."""

    #: Added to the kernel's environment.
    variables: Mapping[str, str] = {}

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        """Start quietly, with no history of cells on disk."""
        quiet = ["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.enabled=False"]
        own = {"extra_arguments": quiet, "env": {**self.variables, **os.environ}}
        await super().start_kernel(**options | own)

    def client(self, **options: Any) -> Any:
        """Papermill makes a client for each notebook, and leaves it to us to close."""
        self.latest_client = super().client(**options)
        return self.latest_client

    def run(self, name: str, folder: Path, parameters: dict[str, Any]) -> None:
        """Run a notebook, leave it with its outputs in a folder, and forget its variables."""
        try:
            papermill.execute_notebook(
                PROJECT / "notebooks" / f"{name}.ipynb",
                folder / f"{name}.ipynb",
                parameters,
                progress_bar=False,
                request_save_on_cell_execute=False,
                km=self,
            )
            run_sync(self.latest_client.execute_interactive)("get_ipython().reset()", silent=True)
        except papermill.PapermillExecutionError as error:
            raise InputError(f"{name}: {error.ename}: {error.evalue}") from None
        finally:
            if hasattr(self, "latest_client"):
                self.latest_client.stop_channels()


@contextmanager
def kernel(one_thread: bool = False) -> Iterator[Kernel]:
    """A kernel with socket files of its own: kernels that start together can pick one TCP port."""
    posix = os.name == "posix"
    with tempfile.TemporaryDirectory(dir="/tmp" if posix else None) as folder:  # a short path
        sockets = {"transport": "ipc", "ip": f"{folder}/kernel"} if posix else {}
        manager = Kernel(kernel_name="python3", **sockets)
        if one_thread:
            manager.variables = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        try:
            yield manager
        finally:
            if manager.has_kernel:
                run_sync(manager.shutdown_kernel)(now=True)


def shares(profile: str, device: str, jobs: int, pages: int) -> tuple[int, int]:
    """How many pages run side by side, and how many runs each has going at a time."""
    if profile in ("published", "sample"):
        return min(jobs or joblib.cpu_count(), MOST_KERNELS), 1
    if profile == "full" or pages < 2:
        return 1, jobs
    # Short runs leave cores idle between sweeps and during analyses, so a second page uses those.
    places = len(placement(device, jobs))
    return min(places, 2), max(places // 2, 1)


def execute(
    names: Sequence[str], folder: Path, profile: str, device: str = "auto", jobs: int = 0
) -> None:
    """Run notebooks, and leave them with their outputs in a folder."""
    workers, jobs = shares(profile, device, jobs, len(names))
    parameters = {"profile": profile, "device": device, "jobs": jobs}
    parameters = {} if profile == "published" else parameters
    idle: SimpleQueue[Kernel] = SimpleQueue()

    def run(name: str) -> None:
        own = idle.get()
        try:
            own.run(name, folder, parameters)
        finally:
            idle.put(own)

    with ExitStack() as stack:
        progress = tqdm(desc="Notebooks", total=len(names), unit="page", disable=not names)
        stack.enter_context(progress)
        threads = stack.enter_context(ThreadPoolExecutor(workers))
        for _ in range(workers):
            idle.put(stack.enter_context(kernel(one_thread=workers > 1)))
        # After a failure or an interrupt: start no more pages, stop the kernels, and then wait.
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        summaries = [name for name in names if name in SUMMARIES]
        others = [name for name in names if name not in SUMMARIES]
        # The published records are all there already, so then no page has to wait for another.
        for stage in [summaries + others] if profile == "published" else [others, summaries]:
            for done in as_completed(threads.submit(run, name) for name in stage):
                done.result()
                progress.update()
