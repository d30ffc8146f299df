import matplotlib.pyplot as plt
import numpy as np
import pytest

import seaclutter as sc
from seaclutter.cli.analysis import analyse
from seaclutter.cli.report.channel import Channel
from seaclutter.cli.report.health import Course, health_rows
from seaclutter.cli.report.panels import plot_course, plot_laws
from seaclutter.cli.report.prose import plain_reading

SEA = sc.simulate_clutter(sc.Pareto(2.5, 0.3), 50_000, rng=0)
NOISE = np.random.default_rng(0).normal(size=2000)


def health(x):
    record = analyse(x).fit.record
    return health_rows(x, record, Course.of(record))


def test_a_clean_record_has_no_findings():
    rows = health(SEA)
    assert float(rows.pop("Level").split()[2]) < 1
    assert all(text.startswith("none") for text in rows.values())


def test_receiver_faults_are_measured():
    phase = np.radians(10)
    i = 10 ** (2 / 20) * (SEA.real * np.cos(phase) + SEA.imag * np.sin(phase))
    rows = health(np.r_[i + 0.5 + 1j * SEA.imag, np.zeros(1000)])
    words = rows["I/Q imbalance"].replace("°", "").split()
    assert float(words[2]) == pytest.approx(2, abs=0.2)
    assert float(words[6]) == pytest.approx(10, abs=1.5)
    assert float(rows["Offset"].split()[0]) == pytest.approx(0.5, abs=0.02)
    assert rows["Padding"].startswith("1,000")


def test_correlation_and_swing():
    held = Course.of(analyse(abs(SEA[:2000]).repeat(20)).fit.record)
    assert held.correlation[[1, 10]] == pytest.approx([0.95, 0.5], abs=0.04)
    assert held.memory in (17, 18, 19)
    stepped = Course.of(analyse(SEA * np.repeat([1, 10], 25_000)).fit.record)
    assert stepped.swing == pytest.approx(20, abs=1)


@pytest.mark.parametrize(
    ("x", "choices", "phrase"),
    [
        (abs(SEA[:6]), {}, "too short to set a threshold"),
        (NOISE[:5], {}, "too short to compare"),
        (abs(NOISE[:120] + 1j * NOISE[-120:]) + 1, {}, "no tail heavier"),
        (np.round(0.6 * NOISE), {}, "one Gaussian"),
        (np.round(abs(SEA[:2000]) / 2), {}, "Pareto"),
        (NOISE.clip(-1.5, 1.5), {}, "clipped"),
        (NOISE - 60, {}, "--kind db"),
        (NOISE, {"model": "gaussian"}, "one Gaussian"),
        (NOISE, {"model": "stable"}, "α is"),
        (20 * np.log10(abs(SEA[:2000])), {"kind": "db", "model": "k"}, "decibels"),
        (sc.Pareto(0.4, 1).rvs(2000, rng=0), {"method": "moments"}, "Do not use it"),
    ],
)
def test_awkward_records_are_described_and_drawn(x, choices, phrase):
    channel = Channel.of("0", x, analyse(x, **choices), [0.01])
    text = " ".join(
        [*plain_reading(channel), *health_rows(x, channel.record, channel.course).values()]
    )
    assert phrase in text and "nan" not in text
    assert len(channel.levels()) == (len(x) >= 100)
    assert len(channel.estimates()) >= 3
    for figure in plot_course(channel, None), plot_laws(channel):
        assert all(ax.lines for ax in figure.axes)
        plt.close(figure)
