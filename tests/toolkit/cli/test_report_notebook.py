"""What report.ipynb says, with its cells run in this process and its figures left undrawn."""

import re

import IPython.display
import matplotlib.pyplot as plt
import numpy as np
import pytest

import seaclutter as sc
from seaclutter.compendium import results
from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.places import NOTEBOOKS

PARAMETERS, *CELLS = (
    cell.source for cell in read_notebook(NOTEBOOKS / "report.ipynb").cells if "outputs" in cell
)
SEA = sc.simulate_clutter(sc.Pareto(2.5, 0.3), 20_000, rng=0)
NOISE = np.random.default_rng(0).normal(size=2000)


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Report on an array; return the text, with the figures' titles, and the variables."""
    shown = []

    def publish(data):
        shown.append(data["text/plain"])

    def figure(self, figure, **_):
        (ax,) = figure.axes
        assert ax.lines
        shown.append(" ".join([f"[{ax.get_title('left')}]", *ax.get_legend_handles_labels()[1]]))
        plt.close(figure)

    monkeypatch.setattr(IPython.display, "publish_display_data", publish)
    monkeypatch.setattr(results, "publish_display_data", publish)
    monkeypatch.setattr(results.Results, "figure", figure)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")

    def run(x, **parameters):
        np.save("x.npy", x)
        shown.clear()
        exec(PARAMETERS, names := {"__name__": __name__})
        names |= {"file": "x.npy"} | parameters
        with plt.rc_context():
            exec(compile("\n".join(CELLS), "report.ipynb", "exec"), names)
        text = "\n".join(shown)
        assert not re.search(r"\b(nan|tested)\b|--[a-z]", text), text
        return text, names

    return run


def first_screen(text):
    return text.partition("[Samples]")[0]


def test_it_leads_with_the_law_that_won_and_never_calls_pareto_s_power_the_mean(report):
    x = sc.simulate_clutter(sc.K(0.7, 3.0), 20_000, rng=0)
    text, _ = report(x, rates=1e-3)
    law, level = sc.fit_clutter(x, "k").model, sc.threshold(x, 1e-3)
    sound, fits, use = first_screen(text).splitlines()[1:4]
    assert "| Yes. |" in sound
    assert f"The K law, | with shape = {law.shape:.3g}; power = {law.power:.3g}." in fits
    assert f"| {level.value:.4g} in magnitude, | for a false-alarm rate of 1 in 1,000" in use
    assert "On a later stretch" in use
    assert re.search(r"the Pareto law's level would be [\d.]+ dB too high", text)
    assert not re.search("^power", text.partition("The Pareto law, by")[2], re.MULTILINE)


def test_the_first_screen_agrees_with_the_ranking_and_the_plots(report, recordings):
    x = sc.read(next((recordings / "sonar").glob("*OC02_03*"))).samples[25_000:73_000]
    text, _ = report(x, fitting={"model": "stable"})
    assert "The Gaussian mixture, |" in first_screen(text)
    assert re.search(r"stable law's fit is not sound: .* dB too high", first_screen(text))
    assert re.search(r"^stable .*poor-tail", text, re.MULTILINE)


def test_the_level_says_what_it_rests_on_and_is_marked(report):
    x = sc.Rayleigh().rvs(20_000, rng=0)
    x[5] = 100
    text, _ = report(x, rates=1e-3)
    level = sc.threshold(x, 1e-3).value
    assert f"own tail, where {np.sum(x > level)} of 20,000" in first_screen(text)
    assert "set aside: 1." in first_screen(text)
    assert "[Samples] Level for 1 in 1,000" in text and f"Level, {level:.4g}" in text


def test_ties_are_named(report):
    text, _ = report(sc.Rayleigh().rvs(5000, rng=0))
    assert re.search("The Rayleigh law,.*cannot tell it from .*the K law", first_screen(text))


def test_clipping_is_counted_and_costed_and_a_level_beyond_it_is_refused(report):
    i, q = (np.round(50 * part).clip(-128, 127) for part in (SEA.real, SEA.imag))
    text, _ = report(i + 1j * q)
    share, lost = re.search(r"([\d.]+) % of the samples are clipped.*?([\d.]+) dB", text).groups()
    on_rail = np.mean(np.isin(i, [-128, 127]) | np.isin(q, [-128, 127]))
    assert float(share) == pytest.approx(100 * on_rail, rel=0.1)
    true, seen = (np.quantile(abs(c), 1 - on_rail / 10) for c in (50 * SEA, i + 1j * q))
    assert float(lost) == pytest.approx(20 * np.log10(true / seen), abs=1)
    assert "No level gives 1 in 10,000" in first_screen(text) and "lowest rate" in text
    assert "can seem to favour a lighter one" in text


def test_receiver_faults_are_measured(report):
    phase = np.radians(10)
    i = 10 ** (2 / 20) * (SEA.real * np.cos(phase) + SEA.imag * np.sin(phase))
    text, _ = report(np.r_[i + 0.5 + 1j * SEA.imag, np.zeros(1000)])
    gain, angle = re.search(r"I is (\S+) dB against Q, (\S+)°", text).groups()
    assert float(gain) == pytest.approx(2, abs=0.3) and float(angle) == pytest.approx(10, abs=2)
    assert float(re.search(r"Offset \| (\S+)", text)[1]) == pytest.approx(0.5, abs=0.03)
    assert re.search("Yes, once corrected.*1,000 zeros", first_screen(text))


def test_correlation_and_swing(report):
    _, names = report(abs(SEA[:1000]).repeat(20))
    (held,) = names["channels"]
    assert held.correlation[[1, 10]] == pytest.approx([0.95, 0.5], abs=0.05)
    assert names["memory"](held) in (17, 18, 19)
    text, names = report(SEA * np.repeat([1, 10], 10_000))
    assert names["channels"][0].swing == pytest.approx(20, abs=1.5)
    assert 'reading = {"span": …}' in first_screen(text)


def test_the_spectrum_is_shown_in_hertz_for_i_q(report):
    c = sc.simulate_clutter(sc.K(2), 20_000, rng=0, doppler=0.1, doppler_width=0.03)
    text, _ = report(c, reading={"rate": 500})
    assert float(re.search(r"centred on (\S+) Hz", text)[1]) == pytest.approx(50, rel=0.1)
    assert "[Doppler spectrum]" in text


def test_pings_are_pointed_out_and_can_be_chosen(report):
    rng, t = np.random.default_rng(0), np.arange(16_000) / 48_000
    ping = sc.simulate_clutter(sc.Rayleigh(), len(t), rng, doppler=0.25, doppler_width=0.01).real
    x = np.r_[0 * t, ping * np.exp(-20 * t), -ping * np.exp(-20 * t)] + rng.normal(0, 1e-3, 48_000)
    text, _ = report(x, reading={"rate": 48_000}, fitting={"model": "gaussian"})
    assert re.search('not steady.*2 pings.*reading = {"pings": True}', first_screen(text))
    text, _ = report(x, reading={"rate": 48_000, "pings": True})
    assert "taken as amplitudes" in text and "| Yes. |" in text


def test_of_many_channels_one_is_described_and_all_are_listed_last(report):
    x = SEA.reshape(-1, 40) * np.geomspace(1, 1e4, 40)
    x[:, 3] = 1
    text, _ = report(x, rates=[0.1, 0.05, 0.02, 0.01])
    assert len(first_screen(text).splitlines()) == 5
    assert re.search(r"1 constant. Below is channel 2[01],", text)
    assert "3 | not fitted: the samples are constant" in text and "\n39 | pareto" in text


def test_a_path_may_start_from_home_and_a_missing_file_gets_one_line(report, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert report(SEA[:50], file="~/x.npy")[0].startswith("x.npy")
    with pytest.raises(ValueError) as caught:
        report(SEA, file="gone.npy")
    (line,) = caught.value._render_traceback_()
    assert line.startswith(f"{tmp_path / 'gone.npy'}: ") and "\n" not in line


@pytest.mark.parametrize(
    ("x", "parameters", "advice"),
    [
        (NOISE.reshape(-1, 2), {}, 'reading = {"iq": True} or reading = {"iq": False}'),
        (NOISE - 60, {}, 'kind="db"'),
        (SEA, {"rates": [0.1, 2]}, "between 0 and 1"),
        (SEA, {"reading": {"spam": 1}}, "spam"),
    ],
)
def test_a_refusal_names_parameters(report, x, parameters, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        report(x, **parameters)


@pytest.mark.parametrize(
    ("x", "fitting", "phrase"),
    [
        (abs(SEA[:6]), {}, "too short to set a threshold"),
        (NOISE[:5], {}, "too short to compare"),
        (np.round(0.6 * NOISE), {}, "The Gaussian law,"),
        (np.round(abs(SEA[:2000]) / 2), {}, "coarse ADC steps"),
        (NOISE.clip(-1.5, 1.5), {}, "are clipped"),
        (NOISE, {"model": "stable"}, "The stable law, by"),
        (20 * np.log10(abs(SEA[:2000])), {"kind": "db", "model": "k"}, " dB, | for"),
        (sc.Pareto(0.4, 1).rvs(2000, rng=0), {"method": "moments"}, "status out-of-range"),
        (sc.Pareto(2.5, 1, looks=4).rvs(5000, rng=0), {}, "is an average of"),
        (np.random.default_rng(0).uniform(size=5000), {}, "None fits well"),
    ],
)
def test_awkward_records_are_described_and_drawn(report, x, fitting, phrase):
    text, _ = report(x, fitting=fitting, rates=0.01)
    assert phrase in text and "[Tail]" in text
