"""Readers, the sonar chain, commands and notebooks."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import nbformat
import numpy as np
import pandas as pd
import soundfile
from inputs import DATA, SIZES, TABLE_1
from scipy import io, signal
from timing import Row, agreement, timed

import seaclutter as sc
from seaclutter.compendium.jobs import discover
from seaclutter.compendium.places import NOTEBOOKS


def write_hdf5(path, x):
    with h5py.File(path, "w") as file:
        file["x"] = x


def read_hdf5(path):
    with h5py.File(path) as file:
        return file["x"][:]


def write_text(path, x):
    pd.DataFrame({"pressure": x}).to_csv(path, index=False)


SOUND = (
    partial(soundfile.write, samplerate=48_000),
    "soundfile.read",
    lambda p: soundfile.read(p)[0],
)
FORMATS = {
    "wav": SOUND,
    "flac": SOUND,
    "npy": (np.save, "numpy.load", np.load),
    "npz": (np.savez, "numpy.load", lambda path: np.load(path)["arr_0"]),
    "mat": (lambda p, x: io.savemat(p, {"x": x}), "loadmat", lambda p: io.loadmat(p)["x"]),
    "h5": (write_hdf5, "h5py", read_hdf5),
    "csv": (write_text, "pandas.read_csv", lambda path: pd.read_csv(path).to_numpy()),
}


def reader_rows(rng):
    with TemporaryDirectory() as folder:
        for suffix, (write, peer_name, read) in FORMATS.items():
            for n in SIZES:
                path = Path(folder, f"{n}.{suffix}")
                write(path, TABLE_1.rvs(n, rng) / 20)
                # A memory map costs nothing until it is read, so both sides add up the samples.
                ours = timed(lambda path=path: sc.read(path).samples.sum(dtype=float), 0.1)
                peer = timed(lambda path=path, read=read: read(path).sum(), 0.1)
                accuracy = agreement(ours.result, peer.result)
                yield Row(f"read {suffix}", "simulated", n, ours, peer_name, peer, accuracy, 1)
    if (path := DATA / "radar" / "hi.zip").exists():
        ours = timed(partial(sc.read, path, iq=True))
        peer = timed(partial(pd.read_csv, path, sep=r"\s+", header=None))
        accuracy = agreement(ours.result.samples.real, peer.result[0])
        yield Row(
            "read zipped text", "ipix-whole", 131_072, ours, "pandas.read_csv", peer, accuracy, 1
        )


def sonar_rows(rng):
    pulse = signal.chirp(np.arange(500), 0.2, 500, 0.4)
    for n in SIZES:
        x = rng.normal(size=n)
        ours = timed(partial(sc.matched_filter, x, pulse))
        peer = timed(partial(signal.correlate, x, pulse / (pulse @ pulse), "valid"))
        yield Row(
            "matched_filter",
            "noise",
            n,
            ours,
            "signal.correlate",
            peer,
            agreement(ours.result, peer.result),
            1,
        )
        ours, peer = timed(partial(sc.envelope, x)), timed(lambda x=x: abs(signal.hilbert(x)))
        yield Row("envelope", "noise", n, ours, "signal.hilbert", peer, "", 1)


def python(*arguments):
    return partial(
        subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True
    )


SCRIPT = """import sys, soundfile; from sklearn.mixture import GaussianMixture as G
x = soundfile.read(sys.argv[1], always_2d=True)[0]; [G(k).fit(x).bic(x) for k in range(1, 9)]"""


def command_rows(rng):
    command = ("-m", "seaclutter")
    with TemporaryDirectory() as folder:
        for n in SIZES:
            path = Path(folder, f"{n}.wav")
            soundfile.write(path, TABLE_1.rvs(n, rng) / 20, 48_000)
            ours = timed(python(*command, "fit", path), 2)
            if n < 1_000_000:
                peer = timed(python("-c", "import numpy, scipy.special"), 2)
                yield Row(
                    "seaclutter fit", "WAV", n, ours, "import numpy, scipy.special", peer, "", 0.5
                )
            script = timed(python("-c", SCRIPT, path))
            yield Row("seaclutter fit", "WAV", n, ours, "scikit-learn script", script, "", 1)
            for name, output in (("report", f"{n}.html"), ("survey", f"{n}.csv")):
                ours = timed(python(*command, name, path, "-o", Path(folder, output)), 0)
                yield Row(f"seaclutter {name}", "WAV", n, ours, "the script (another job)", script)


def notebook_rows(rng):
    papers = ["clutter", "reverberation"]
    with TemporaryDirectory() as folder:
        empties = []
        for i, _ in enumerate(discover(NOTEBOOKS, papers)):
            cell = nbformat.v4.new_code_cell(
                "import matplotlib.pyplot, numpy, pandas, scipy.special, seaclutter"
            )
            cells = [nbformat.v4.new_code_cell("", metadata={"tags": ["parameters"]}), cell]
            kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
            empties.append(Path(folder, f"{i}.ipynb"))
            nbformat.write(
                nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), empties[-1]
            )
        figures = ("-m", "seaclutter", "figures", "--data", folder, "--force", "-o")
        ours = timed(python(*figures, Path(folder, "full"), *papers), 0)
        peer = timed(python(*figures, Path(folder, "empty"), *empties), 0)
    yield Row(
        f"{len(empties)} paper notebooks",
        "the papers'",
        None,
        ours,
        "as many that only import",
        peer,
        "",
        1 / 2.5,
    )
