"""`seaclutter fit` on 1 to 100 million samples: peak memory, and time against size.

Targets: at 100 million samples the whole process needs at most twice their size as float64, and
time grows linearly from 1 million. Memory is the peak resident size, which counts the interpreter
and any mapped pages of the file. It needs a POSIX system and 1 GB of temporary disk.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import seaclutter as sc

SIZES = (10**6, 10**7, 10**8)
PIECE = 10**6
LAWS = {
    "pareto": sc.Pareto(2.5, 3e4),
    "mixture": sc.Mixture([0.4, 0.6], [0, 0], [0.05, 0.1]),
}
FORMS = ("float64.npy", "float32.npy", "PCM_16.wav", "PCM_32.wav")
LINEAR = 1.5  # the most that the time for each sample may grow, as caches give out


def write(path, law, n):
    """Write in pieces: a child process's peak memory starts from its parent's."""
    pieces = (law.rvs(PIECE, rng=seed) for seed in range(n // PIECE))
    if path.suffix == ".wav":
        with soundfile.SoundFile(path, "w", 48_000, 1, path.stem) as sound:
            for piece in pieces:
                sound.write(piece)
        return
    with path.open("wb") as stream:
        header = {"descr": np.dtype(path.stem).str, "fortran_order": False, "shape": (n,)}
        np.lib.format.write_array_header_1_0(stream, header)
        for piece in pieces:
            piece.astype(path.stem).tofile(stream)


def measure(path):
    """The command's fit, its processor seconds and its peak bytes."""
    command = [sys.executable, "-m", "seaclutter", "fit", path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        (fit,) = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return fit, usage.ru_utime + usage.ru_stime, peak


def main():
    missed = 0
    print(f"{'model':8} {'file':12} {'seconds at 1, 10, 100 million':>30}  memory / float64 size")
    for model, law in LAWS.items():
        for form in FORMS:
            seconds = []
            for n in SIZES:
                with TemporaryDirectory() as folder:
                    write(path := Path(folder, form), law, n)
                    (fit, _), times, peaks = zip(measure(path), measure(path), strict=True)
                assert (fit["model"], fit["status"], fit["n"]) == (model, "ok", n), fit
                seconds.append(min(times))  # other work on the machine only ever adds time
            # Differences leave out the start-up, which would flatter the growth.
            early, late = np.diff(seconds) / np.diff(SIZES)
            share = max(peaks) / (8 * SIZES[-1])
            met = share <= 2 and late <= LINEAR * early
            missed += not met
            shown = "".join(f"{time:10.2f}" for time in seconds)
            print(
                f"{model:8} {form:12} {shown}  {share:.2f}{'' if met else '  MISSED'}", flush=True
            )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
