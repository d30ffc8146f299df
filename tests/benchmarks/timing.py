"""Timing a call, and the row of the table that it goes into."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Timed(NamedTuple):
    seconds: float
    result: Any
    unfinished: bool = False  # stopped at a time limit, so the true time is longer


def timed(call, budget=0.25):
    """The median of the runs that fit into `budget` seconds; a short call gets at least five."""
    times = []
    while not times or sum(times) < budget or (len(times) < 5 and times[-1] < 0.5):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return Timed(float(np.median(times)), result)


def one_pass(size):
    x = np.random.default_rng(0).random(size) + 0.5
    return timed(lambda: np.log(x).sum(), 0.02).seconds


@dataclass
class Row:
    job: str
    data: str
    size: int | None
    ours: Timed
    peer_name: str
    peer: Timed
    accuracy: str = ""
    target: float | None = None

    HEADER = "| Job | Data | n | Ours | Passes | Peer | Its time | Ratio | Target | Accuracy |"

    @property
    def ratio(self):
        return self.peer.seconds / self.ours.seconds

    def __str__(self):
        more = "> " if self.peer.unfinished else ""
        target = f"{self.target:.3g}" if self.target and self.target < 999 else self.target or ""
        cells = [
            self.job,
            self.data,
            f"{self.size:,}" if self.size else "",
            duration(self.ours.seconds),
            rounded(self.ours.seconds / one_pass(self.size)) if self.size else "",
            self.peer_name,
            more + duration(self.peer.seconds),
            more + rounded(self.ratio),
            f"**{target}, missed**" if self.ratio < (self.target or 0) else str(target),
            self.accuracy,
        ]
        return f"| {' | '.join(cells)} |"


def rounded(value):
    return f"{float(f'{value:.2g}'):,.10g}"


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{rounded(seconds / size)} {unit}"
    return f"{rounded(seconds * 1e6)} µs"


def lead(ours, peer):
    """How far our log-likelihood is above the peer's."""
    return f"Δℓ {ours - peer:+z.2f}"


def agreement(ours, peer):
    """The greatest difference, relative to the greatest value."""
    ours, peer = np.ravel(ours), np.ravel(peer)
    return f"within {abs(ours - peer).max() / abs(peer).max():.0e}"
