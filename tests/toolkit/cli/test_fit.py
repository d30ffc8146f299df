import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import seaclutter as sc
from seaclutter.cli import main

AMPLITUDES = sc.Pareto(2.5, 0.3).rvs(5000, rng=1)
WAVEFORM = np.random.default_rng(0).normal(size=5000) / 8


@pytest.fixture
def fit(tmp_path, capsys):
    """Run the command on samples or a file, and return its strict JSON."""

    def fit(source, *options):
        if isinstance(source, np.ndarray):
            np.save(tmp_path / "x.npy", source)
            source = tmp_path / "x.npy"
        assert main(["fit", str(source), "--json", *options]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return fit


@pytest.fixture
def refusal(capsys):
    """Run a command that must fail, and return its one line."""

    def refusal(*arguments):
        assert main(["fit", *map(str, arguments)]) == 1
        printed = capsys.readouterr()
        assert not printed.out
        (line,) = printed.err.splitlines()
        return line

    return refusal


def test_it_gives_the_library_fit_with_intervals_and_threshold(fit):
    (found,) = fit(AMPLITUDES, "--pfa", "1e-3")
    expected = sc.fit_pareto(AMPLITUDES)
    assert (found["model"], found["status"], found["n"]) == ("pareto", "ok", 5000)
    assert found["parameters"]["a"] == pytest.approx(expected.model.a)
    assert found["intervals"]["a"] == pytest.approx(expected.interval("a"))
    assert found["threshold"]["value"] == pytest.approx(sc.threshold(AMPLITUDES, 1e-3).value)
    steps = np.arange(5001) / 5000
    cdf = expected.model.cdf(np.sort(AMPLITUDES))
    assert found["ks"] == pytest.approx(max((steps[1:] - cdf).max(), (cdf - steps[:-1]).max()))


@pytest.mark.parametrize(
    ("samples", "options", "model", "kind"),
    [
        (WAVEFORM, [], "mixture", "signed"),
        (WAVEFORM + 1j * WAVEFORM[::-1], [], "pareto", "iq"),
        (WAVEFORM, ["--model", "stable", "--method", "log-moments"], "stable", "signed"),
        (WAVEFORM + 9, ["--kind", "signed", "-k", "2"], "mixture", "signed"),
        (20 * np.log10(AMPLITUDES), ["--kind", "db"], "pareto", "db"),
        (AMPLITUDES, ["--method", "zlogz"], "pareto", "amplitude"),
        (AMPLITUDES**2, ["--model", "k", "--kind", "intensity"], "k", "intensity"),
    ],
)
def test_defaults_and_overrides(fit, samples, options, model, kind):
    (found,) = fit(samples, *options)
    assert (found["model"], found["kind"]) == (model, kind)


def test_a_column_named_in_decibels_is_fitted_as_such(fit, tmp_path):
    np.savetxt(tmp_path / "x.csv", 20 * np.log10(AMPLITUDES), header="Level\ndBm", comments="")
    (found,) = fit(tmp_path / "x.csv", "--channels", "level")
    assert found["parameters"]["a"] == pytest.approx(sc.fit_pareto(AMPLITUDES).model.a)


def test_the_rayleigh_limit_is_strict_json(fit):
    (found,) = fit(np.random.default_rng(2).exponential(size=200), "--kind", "intensity")
    assert (found["status"], found["parameters"]["a"]) == ("rayleigh-limit", None)
    assert found["parameters"]["power"] == pytest.approx(0.98847, abs=1e-5)


def test_a_bad_channel_gets_a_status_and_the_rest_a_fit(fit):
    found = fit(np.c_[AMPLITUDES, np.ones(5000), np.r_[AMPLITUDES[1:], np.nan]])
    assert [each["status"] for each in found] == ["ok", "constant", "not-finite"]


def test_eight_bit_sound_keeps_its_step(fit, tmp_path):
    soundfile.write(tmp_path / "x.wav", np.c_[WAVEFORM, WAVEFORM[::-1]] / 8, 8000, "PCM_U8")
    for found in (both := fit(tmp_path / "x.wav")):
        assert found["health"]["step"] == pytest.approx(2**-7)
        assert found["parameters"]["sigmas"] == pytest.approx([WAVEFORM.std() / 8], rel=0.01)
    assert len(both) == 2


def test_two_unnamed_columns(fit, refusal, tmp_path):
    np.savetxt(path := tmp_path / "x.dat", np.c_[WAVEFORM, WAVEFORM[::-1]])
    line = refusal(path)
    assert "--iq" in line and "--no-iq" in line
    assert [len(fit(path, option)) for option in ("--iq", "--no-iq")] == [1, 2]


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (None, [], "no such file"),
        (np.ones(50), [], "constant"),
        (np.r_[AMPLITUDES, np.nan], [], "sample 5000 is NaN"),
        (WAVEFORM, ["--model", "pareto"], "--kind db"),
        (WAVEFORM, ["--model", "mixture", "--kind", "db"], "does not suit"),
        (AMPLITUDES, ["--model", "parreto"], "'pareto'"),
        (AMPLITUDES, ["--method", "best"], "'mle'"),
        (AMPLITUDES, ["-k", "2"], "no components"),
        (AMPLITUDES.reshape(5, -1), [], "--transpose"),
    ],
)
def test_bad_input_gives_one_line_with_the_file(refusal, tmp_path, samples, options, cause):
    if samples is not None:
        np.save(tmp_path / "x.npy", samples)
    line = refusal(tmp_path / "x.npy", *options)
    assert "x.npy: " in line and cause in line


def test_the_first_releases_keys_keep_their_meaning(fit):
    (found,) = fit(AMPLITUDES, "--pfa", "1e-2")
    keys = "channel rate notes model method parameters status n loglik health kind intervals ks"
    assert {*keys.split(), "threshold"} <= set(found)
    assert {"kind", "step", "clipped", "padding", "offset", "imbalance"} <= set(found["health"])
    keys = "value interval basis extrapolates exceedances n pfa kind"
    assert set(keys.split()) <= set(found["threshold"])
    a, b, tail, power = found["parameters"].values()
    assert (tail, power) == pytest.approx((1 / a, 1 / (a * b)))
    assert set(found["parameters"]) <= set(found["intervals"])


def test_outliers_are_reported(fit, tmp_path, capsys):
    assert fit(AMPLITUDES, "--pfa", "1e-4")[0]["threshold"]["outliers"] == 0
    assert fit(np.append(AMPLITUDES, [900, 1e3]), "--pfa", "1e-4")[0]["threshold"]["outliers"] == 2
    assert main(["fit", str(tmp_path / "x.npy"), "--pfa", "1e-4"]) == 0
    assert "outliers    2 far above the rest" in capsys.readouterr().out


def test_looks_and_faults_can_be_declared(fit):
    x = sc.Pareto(2.5, 0.3, looks=4).rvs(500, rng=0)
    assert fit(x, "--looks", "4")[0]["parameters"]["looks"] == 4
    c = sc.simulate_clutter(sc.Pareto(2.5, 0.003), 2000, rng=0).round() + 7 - 2j
    (found,) = fit(c, "--step", "2", "--rails=-30:", "--dc-offset", "7,-2")
    expected = sc.fit_pareto(c, faults={"step": 2, "rails": (-30, None), "offset": 7 - 2j})
    assert found["health"] == expected.to_dict()["health"] and found["health"]["clipped"] > 0
    assert fit(c + 0.5, "--faults", "none")[0]["health"]["offset"] == [0, 0]
    for options in (["--step", "1", "--faults", "none"], ["--faults", "none", "--step", "1"]):
        with pytest.raises(SystemExit):
            fit(c, *options)


def test_the_table_gives_later_rates_or_the_lowest_rate_and_the_mean_power(tmp_path, capsys):
    np.save(tmp_path / "x.npy", np.c_[AMPLITUDES, AMPLITUDES.clip(0, 3)])
    assert main(["fit", str(tmp_path / "x.npy"), "--pfa", "0.01"]) == 0
    free, clipped = capsys.readouterr().out.split("channel 1")
    assert "on a later stretch" in free and "tested" not in free and " power " not in free
    assert f"mean_power  {sc.fit_pareto(AMPLITUDES).model.mean_power:.4g}" in free
    assert f"lowest rate that it allows is about {np.mean(AMPLITUDES >= 3):.2g}" in clipped


def test_a_waveform_with_pings_says_so_and_its_tails_can_be_fitted(fit):
    noise, t = np.random.default_rng(0).normal(size=(2, 3, 48_000)), np.arange(48_000)
    band = np.fft.irfft(np.fft.rfft(noise[0]) * (abs(t[:24_001] - 12_000) < 1000))
    x = (band * np.exp(-t / 6000) * [[0], [1], [1]] + 1e-4 * noise[1]).ravel()
    (whole,), (tails,) = fit(x, "--rate", "48000"), fit(x, "--rate", "48000", "--pings")
    assert whole["kind"] == "signed" and "holds 2 pings" in whole["notes"][-1]
    assert tails["kind"] == "amplitude" and tails["parameters"]["tail"] < 0.1


def test_lack_of_memory_gives_one_line(refusal, tmp_path, monkeypatch):
    np.save(tmp_path / "x.npy", AMPLITUDES)
    monkeypatch.setattr("seaclutter.cli.analysis.fit_model", lambda *_, **__: np.empty(1 << 50))
    assert "out of memory" in refusal(tmp_path / "x.npy")


def test_the_table_shows_names_as_text(tmp_path, capsys):
    np.savez(tmp_path / "x.npz", **{"海\x1b[2J": AMPLITUDES})
    assert main(["fit", str(tmp_path / "x.npz"), "--pfa", "0.01"]) == 0
    table = capsys.readouterr().out
    assert r"海\x1b[2J" in table
    for part in "5,000, taken as amplitudes", "pareto, by mle", "95 %", "K-S", "threshold":
        assert part in table


def test_a_fit_of_sound_loads_no_slow_library(tmp_path):
    soundfile.write(tmp_path / "x.wav", WAVEFORM, 8000)
    code = "import sys, seaclutter.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "fit", tmp_path / "x.wav", "--pfa", "0.01"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    slow = {"pandas", "matplotlib", "h5py", "scipy.stats", "scipy.signal", "scipy.optimize"}
    assert "soundfile" in loaded and not slow.intersection(loaded)


def test_the_public_recordings(fit, refusal, recordings):
    radar = recordings / "radar"
    assert fit(radar / "hi.zip", "--iq")[0]["parameters"]["a"] == pytest.approx(2.685, abs=1e-3)
    assert "--no-iq" in refusal(radar / "hi.zip")
    wrapped = radar / "ipix_real_target_30_clutter_only.npy"
    assert "damaged" in refusal(wrapped)
    # At face value a is 0.629. The correction must not hide the 0.1 % that are clipped.
    options = ([], ["--no-correct"], ["--faults", "none"])
    mended, counts, face = (
        fit(wrapped, "--repair", *each)[0]["parameters"]["a"] for each in options
    )
    assert (mended, face) == pytest.approx((counts, 0.629), rel=0.002)
