import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import gettempdir
from unittest.mock import patch

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# These start first, or one worker would still be at them when the others have finished.
SLOWEST = (
    "test_book.py",
    "test_wheel.py",
    "test_changed_parameters.py",
    "false_alarms.ipynb",
    "hpso_parts.ipynb",
)

# Starting Python and importing these takes longer than most notebooks do. None of our own modules
# is among them, so each kernel still imports those afresh.
PRELOADED = [
    *("ipykernel.kernelapp", "ipykernel.debugger", "pytest", "pandas", "scipy.optimize"),
    *("matplotlib.pyplot", "matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"),
]
KERNEL = """
import os, sys
import matplotlib
from ipykernel.kernelapp import IPKernelApp

os.setsid()
os.chdir(cwd)
os.environ.clear()
os.environ.update(env)
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
matplotlib.rcParams["backend"] = "module://matplotlib_inline.backend_inline"
IPKernelApp.launch_instance(argv, parent_handle=os.getppid())
"""


class ForkedKernel:
    """A kernel process forked from a server that has imported `PRELOADED`, acting as a Popen."""

    stdin = stdout = stderr = None

    def __init__(self, command, cwd, env, **_):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        given = {"argv": command[command.index("-f") :], "cwd": cwd, "env": dict(env)}
        self.process = context.Process(target=exec, args=(KERNEL, given))
        self.process.start()
        self.pid, self.kill = self.process.pid, self.process.kill
        # Jupyter ends a kernel by its process group, which until now is ours.
        while os.getpgid(self.pid) != self.pid:
            time.sleep(0.005)

    def poll(self):
        return self.process.exitcode

    wait = poll


def forking():
    launch = "jupyter_client.provisioning.local_provisioner.launch_kernel"
    can_fork = os.name == "posix" and len(gettempdir()) < 70  # the server's socket lies there
    return patch(launch, ForkedKernel) if can_fork else nullcontext()


@pytest.fixture
def forked_kernels():
    with forking():
        yield


class Schedule:
    """A plugin, since a conftest's own hooks do not reach the notebooks' folder."""

    def pytest_collection_modifyitems(self, items):
        items.sort(key=lambda item: item.path.name not in SLOWEST)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item):
        with forking() if item.path.suffix == ".ipynb" else nullcontext():
            return (yield)


def pytest_configure(config):
    config.pluginmanager.register(Schedule())


@pytest.fixture(scope="session")
def recordings():
    """The folder of measured recordings; a test that needs them is skipped without them."""
    folder = Path(os.environ.get("SEACLUTTER_DATA") or Path(__file__).parents[1] / "data").resolve()
    if not (folder / "radar" / "hi.zip").exists():
        pytest.skip("the recordings are absent: run `make data`, or pass DATA=folder")
    return folder


@pytest.fixture(scope="session")
def book(tmp_path_factory):
    """The folder of the built book."""
    site = tmp_path_factory.mktemp("book")
    script = Path(__file__).parents[1] / "docs" / "book" / "build.py"
    build = subprocess.run([sys.executable, script, site], capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return site
