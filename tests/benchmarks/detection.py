"""Coherent detection, calibrated CFAR, the sea's description and the search for pings."""

from functools import partial

import numpy as np
from inputs import recordings
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, ndimage, optimize, signal, stats
from timing import Row, timed

import seaclutter as sc

SEA = {"texture_time": 300, "doppler": 0.05, "doppler_width": 0.03}
LAW = sc.NoisyK(1, 1, noise=0.01)


def looped_anmf(c, clutter, pulses, pfa=1e-2):
    """The textbook detector as a script has it: Tyler's covariance, then one dwell at a time."""
    train = sliding_window_view(clutter, pulses)[::16]  # enough vectors for 256 pulses
    dwells = c[: len(c) // pulses * pulses].reshape(-1, pulses)
    covariance = np.eye(pulses)
    for _ in range(5):
        distances = ((train @ linalg.inv(covariance).T) * train.conj()).sum(axis=1).real
        covariance = (train.T / distances) @ train.conj()
        covariance = covariance / covariance.diagonal().mean() + 1e-3 * np.eye(pulses)
    inverse = linalg.inv(covariance)
    bank = np.exp(-1j * np.pi * np.outer(np.arange(2 * pulses), np.arange(pulses)) / pulses)
    filters = bank @ inverse
    gains = (filters * bank.conj()).sum(axis=1).real

    def statistic(x):
        return (abs(filters @ x) ** 2 / gains).max() / (x.conj() @ inverse @ x).real

    level = np.quantile([statistic(x) for x in train[:: pulses // 16]], 1 - pfa)
    return np.array([statistic(x) > level for x in dwells])


def quantile_cfar(c, clutter, pfa):
    taps = np.r_[np.ones(16), np.zeros(5), np.ones(16)] / 32
    own, recorded = (z / ndimage.correlate1d(z, taps) for z in (abs(c) ** 2, abs(clutter) ** 2))
    return own > np.quantile(recorded, 1 - pfa)


def scripted_description(c):
    f, density = signal.welch(c, return_onesided=False)

    def bell(f, height, centre, width, noise):
        return np.log(abs(height) * np.exp(-(((f - centre) / width) ** 2) / 2) + abs(noise))

    start = density.max(), f[density.argmax()], 0.05, density.min()
    scores = stats.norm.ppf(stats.rankdata(abs(c)) / (len(c) + 1))
    rho = signal.correlate(scores, scores)[len(c) + 20 :]
    return optimize.curve_fit(bell, f, np.log(density), start)[0], np.argmax(rho < rho[0] / np.e)


def scripted_pings(x, rate):
    _, _, power = signal.spectrogram(x, rate, nperseg=256, noverlap=0)
    level = power[power[3:].max(axis=1).argmax() + 3]
    return signal.find_peaks(level, level.max() / 10, distance=100)[0]


def doppler_rows(rng):
    n = 131_072
    clutter, cell = sc.simulate_clutter(LAW, (n, 2), rng, **SEA).T.copy()
    cases = {"simulated": (cell + 0.3 * np.exp(-0.1j * np.arange(n)), clutter)}
    if measured := recordings("ipix-target", "ipix-spiky"):
        cases["ipix-target"] = tuple(measured.values())
    for name, (c, sea) in cases.items():
        first, second = np.split(sea, 2)
        for pulses in (64, 256):
            calls = (
                lambda x, a=first, p=pulses: sc.detect(x, a, pulses=p).hits,
                partial(looped_anmf, clutter=first, pulses=pulses),
            )
            ours, peer = (timed(partial(call, c)) for call in calls)
            rates = " and ".join(f"{call(second).mean():.1%}" for call in calls)
            found = f"finds {ours.result.mean():.0%} and {peer.result.mean():.0%}, at {rates}"
            yield Row(f"detect, {pulses} pulses", name, n, ours, "loop over dwells", peer, found, 2)

    ours, peer = (timed(partial(call, cell, clutter, 1e-3)) for call in (sc.cfar, quantile_cfar))
    rates = f"rates {ours.result.hits.mean():.4f} and {peer.result.mean():.4f}"
    yield Row("CFAR on clutter", "simulated", n, ours, "correlate1d and quantile", peer, rates, 1)

    ours, peer = (timed(partial(call, cell)) for call in (sc.characterise, scripted_description))
    widths = f"widths {ours.result.doppler_width:.4f} and {abs(peer.result[0][2]):.4f}"
    yield Row("characterise", "simulated", n, ours, "welch and curve_fit", peer, widths, 1)

    t = np.arange(96_000)
    ping = np.roll(np.sin(1.5 * t) * np.exp(-t / 5000), 9000)
    noise = rng.normal(0, 1e-3, 30 * len(t))
    for name, x in {"30 pings": noise + np.tile(ping, 30), "noise": noise}.items():
        x = x.astype(np.float32)
        ours, peer = (timed(partial(call, x, 48_000)) for call in (sc.find_pings, scripted_pings))
        counts = f"finds {len(ours.result)} and {len(peer.result)}"
        yield Row("find_pings", name, len(x), ours, "spectrogram and find_peaks", peer, counts, 1)
