"""Executing one notebook with papermill, so that equal runs give equal files."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from threading import Event
from typing import Any, cast

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from nbformat import NotebookNode

CELL_TIMEOUT = 900
"""Seconds that one cell may take. papermill would wait for ever."""
_KERNEL_VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MPLBACKEND": "",  # so that the kernel chooses its own
    # Or glibc returns each temporary array's pages, and a sweep keeps faulting them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}


class NotebookError(ValueError):
    """A notebook failed. ``kind`` and ``reason`` are those of the exception in its cell."""

    def __init__(self, notebook: Path, cell: int, kind: str, reason: str) -> None:
        super().__init__(f"{notebook.name}, code cell {cell}: {kind}: {reason}")
        self.kind, self.reason = kind, reason


def read_notebook(path: Path) -> NotebookNode:
    """Load a notebook."""
    notebook: NotebookNode = nbformat.read(path, as_version=4)
    return notebook


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    """The cells that carry a tag."""
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def execute(
    path: Path,
    parameters: Mapping[str, object] | None = None,
    recorded: Mapping[str, object] | None = None,
    stop: Event | None = None,
) -> NotebookNode:
    """Execute a notebook in a fresh kernel of this Python, in an empty folder, and return it.

    Parameters
    ----------
    path : Path
        The notebook, which is left as it is.
    parameters : dict, optional
        Values for its parameters cell: as `jobs.plan` checks them. Paths must be absolute.
    recorded : dict, optional
        The parameters that the returned notebook states; some are of no use to a reader.
    stop : threading.Event, optional
        Another thread sets it to end the run.

    Raises
    ------
    NotebookError
        When a cell fails, takes too long or kills the kernel.
    """
    notebook = read_notebook(path)
    notebook.cells = [c for c in notebook.cells if c not in tagged(notebook, "injected-parameters")]
    running = [0]

    def note_cell(cell: NotebookNode, **_: object) -> None:
        running[0] += "injected-parameters" not in cell.metadata.tags

    # Left to itself, papermill takes sys.exit() for success, although the later cells never ran.
    def fail(execute_reply: Mapping[str, dict[str, str]], **_: object) -> None:
        error = execute_reply["content"]
        raise NotebookError(path, running[0], error["ename"], error["evalue"])

    # The kernel's sockets lie in this folder, and a socket's path may have about 100 bytes.
    too_long = os.name == "posix" and len(os.fsencode(gettempdir())) > 70
    # On Windows the kernel may still hold the folder after the notebook has finished.
    scratch = TemporaryDirectory(dir="/tmp" if too_long else None, ignore_cleanup_errors=True)
    with scratch as folder:
        try:
            notebook = papermill.execute_notebook(
                notebook,
                None,
                parameters,
                kernel_name="python3",
                progress_bar=False,
                execution_timeout=CELL_TIMEOUT,
                kernel_manager_class=_kernel_manager(path, folder, stop or Event()),
                shutdown_kernel="immediate",
                record_timing=False,
                coalesce_streams=True,
                store_widget_state=False,
                on_cell_execute=note_cell,
                on_cell_error=fail,
            )
        except (TimeoutError, RuntimeError) as error:
            reason = str(error).splitlines()[0]
            raise NotebookError(path, running[0], type(error).__name__, reason) from error
    return _tidy(notebook, recorded or {})


def _kernel_manager(path: Path, folder: str, stop: Event) -> type[AsyncKernelManager]:
    class ThisPython(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # Without this, a user's own "python3" kernel would win over this environment's.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            self.connection_file = f"{folder}/kernel.json"
            if os.name == "posix":  # parallel kernels would race for TCP ports
                self.transport, self.ip = "ipc", f"{folder}/ipc"
            environment = os.environ | _KERNEL_VARIABLES | {"IPYTHONDIR": folder}
            environment["JPY_SESSION_NAME"] = str(path.resolve())
            await super().start_kernel(**options | {"cwd": folder, "env": environment})
            _end_on(stop, cast(LocalProvisioner, self.provisioner).process)

    return ThisPython


def _end_on(stop: Event, kernel: Any) -> None:
    """Watch for ``stop``, since a kernel does not hear the terminal's Ctrl-C."""
    if stop.is_set():
        kernel.kill()
    elif kernel.poll() is None:
        asyncio.get_running_loop().call_later(0.2, _end_on, stop, kernel)


def _tidy(notebook: NotebookNode, recorded: Mapping[str, object]) -> NotebookNode:
    """Drop what differs from one run or machine to the next."""
    for cell in tagged(notebook, "injected-parameters"):
        cell.id = "injected-parameters"
        cell.source = "\n".join(f"{name} = {value!r}" for name, value in recorded.items())
        if not recorded:
            notebook.cells.remove(cell)
    for part in notebook, *notebook.cells:
        del part.metadata["papermill"]
        if not part.metadata.get("tags"):
            part.metadata.pop("tags", None)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, start=1):
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            # A widget dies with its kernel; without it, viewers show its still picture.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    return notebook
