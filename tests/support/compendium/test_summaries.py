from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import seaclutter as sc
from seaclutter.compendium.recordings import load_record
from seaclutter.compendium.summaries import (
    CLUTTER,
    FOLDER,
    WAVEFORMS,
    load_summary,
    summarise,
    summarise_recording,
)
from seaclutter.histogram import histogram

METHODS = (
    *("mle", "score", "histogram", "bipercentile", "truncated"),
    *("moments", "fractional-moments", "zlogz", "fractional-zlogz"),
)


def test_the_summaries_are_small_and_credited():
    assert {path.stem for path in FOLDER.iterdir()} == {*CLUTTER, *WAVEFORMS}
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 1e6
    for name in CLUTTER + WAVEFORMS:
        record, stand_in = load_summary(name), load_record(name, None, np.ones)
        assert record.credit
        assert (record.n, record.title) == (stand_in.samples.size, stand_in.title)


@pytest.mark.parametrize("name", CLUTTER + WAVEFORMS)
def test_the_recordings_rebuild_the_summaries(name, recordings):
    fresh, committed = summarise_recording(name, recordings), load_summary(name)
    assert (fresh.credit, fresh.rate) == (committed.credit, committed.rate)
    assert fresh.statistics.keys() == committed.statistics.keys()
    np.testing.assert_array_equal(fresh.statistics["counts"], committed.statistics["counts"])
    for key in fresh.statistics.keys() - {"counts"}:
        np.testing.assert_allclose(fresh.statistics[key], committed.statistics[key], 1e-3)

    x = load_record(name, recordings).samples
    real, ours = histogram(abs(x) if name in CLUTTER else x), histogram(committed.samples)
    np.testing.assert_allclose(ours.edges, real.edges, rtol=0, atol=1e-3 * real.width)


@pytest.mark.parametrize("name", CLUTTER)
def test_pareto_estimates_are_within_a_thousandth(name, recordings):
    both = abs(load_record(name, recordings).samples), load_summary(name).samples
    for method in METHODS:
        real, ours = (sc.fit_pareto(x, method=method).model for x in both)
        assert (ours.a, ours.b) == pytest.approx((real.a, real.b), rel=1e-3), method


@pytest.mark.parametrize("name", WAVEFORMS)
def test_mixtures_and_stable_laws_are_within_a_thousandth(name, recordings):
    """A location is measured against its law's width, since it may well be zero."""
    both = load_record(name, recordings).samples, load_summary(name).samples
    for real, ours in zip(*(sc.fit_mixture(x).orders for x in both), strict=True):
        np.testing.assert_allclose(ours.model.weights, real.model.weights, 1e-3)
        np.testing.assert_allclose(ours.model.sigmas, real.model.sigmas, 1e-3)
        assert (abs(ours.model.means - real.model.means) < 1e-3 * real.model.sigmas).all()
    for method in ("mle", "log-moments"):
        real, ours = (sc.fit_stable(x, method).model for x in both)
        for parameter in ("alpha", "beta", "scale"):
            assert getattr(ours, parameter) == pytest.approx(getattr(real, parameter), rel=1e-3)
        assert abs(ours.loc - real.loc) < 1e-3 * real.scale


@settings(max_examples=6)
@given(st.integers(400, 3000), st.floats(-15, 15), st.booleans(), st.booleans())
def test_each_block_keeps_its_distribution_in_any_units(n, exponent, signed, stepped):
    x = np.random.default_rng(n).standard_t(2, n) * np.linspace(9, 1, n)
    x = (np.round(x) if stepped else x) * 10**exponent
    x = x if signed else abs(x)
    record, blocks = summarise(x), np.array_split(x, 16)
    short = [part for block in blocks for part in np.array_split(block, 4 if signed else 1)]
    for block, real in zip(record.blocks + record.short_blocks, blocks + short, strict=True):
        np.testing.assert_allclose(np.sort(block), np.sort(real), 3e-4, 3e-4 * 10**exponent)


def test_a_waveform_that_was_saved_in_16_blocks_opens_whole(monkeypatch, tmp_path):
    saved = Path(__file__).with_name("summary_16_blocks.npz")
    (tmp_path / "pinger.npz").write_bytes(saved.read_bytes())
    monkeypatch.setattr("seaclutter.compendium.summaries.FOLDER", tmp_path)
    record = load_summary("pinger")
    x = np.round(np.random.default_rng(0).normal(size=800) * np.linspace(9, 2, 800))
    assert (record.title, record.credit, record.rate) == ("A ping", "me", 8000)
    np.testing.assert_array_equal(np.sort(record.blocks), np.sort(x.reshape(16, -1)))
    np.testing.assert_array_equal(record.short_blocks, record.blocks)
    np.testing.assert_array_equal(record.outline["max"], x.reshape(400, -1).max(axis=1))


def test_order_is_gone_from_the_values_but_its_redundancy_is_kept():
    x = np.random.default_rng(0).normal(size=2000).repeat(10)
    record = summarise(x)
    assert round(record.redundancy) == 10
    assert abs(scipy.stats.pearsonr(record.samples[1:], record.samples[:-1]).statistic) < 0.03
    np.testing.assert_array_equal(record.samples, summarise(x).samples)


def test_a_sound_file_takes_a_waveforms_place(tmp_path):
    x = np.random.default_rng(0).integers(-999, 999, (4000, 2)).astype(np.int16)
    soundfile.write(path := tmp_path / "ping.wav", x, 8000)
    with pytest.raises(ValueError, match=r"2 channels.*.channels.: 0"):
        load_summary("fm-tail", path)
    record = load_summary("fm-tail", {"path": path, "channels": 1})
    assert (record.title, record.rate) == ("ping.wav", 8000)
    np.testing.assert_array_equal(np.sort(record.samples) * 2**15, np.sort(x[:, 1]))
    np.testing.assert_array_equal(record.outline["max"] * 2**15, x[:, 1].reshape(-1, 10).max(1))
    assert record.outline.index[0] == 5 / 8000


def test_a_waveforms_padding_is_left_out(tmp_path):
    x = np.random.default_rng(0).normal(0, 300, 2000).round()
    np.save(tmp_path / "x.npy", np.r_[np.zeros(700), x[:900], np.zeros(500), x[900:]])
    np.testing.assert_array_equal(
        np.sort(load_summary("pinger", tmp_path / "x.npy").samples), np.sort(x)
    )


def test_own_clutter_is_brought_to_the_papers_units(tmp_path):
    np.save(path := tmp_path / "=sea.npy", x := sc.Pareto(2.5, 1e-6).rvs(5000, rng=0))
    samples = (record := load_summary("xband", path)).samples
    assert record.title == "./=sea.npy"
    assert np.mean(samples**2) == pytest.approx(1, rel=1e-3)
    assert sc.fit_pareto(samples).model.a == pytest.approx(sc.fit_pareto(abs(x)).model.a, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "x", "cause"),
    [
        ("ipix", np.arange(-500.0, 500), "negative samples"),
        ("pinger", np.arange(500.0), "no waveform"),
        ("ipix", np.arange(100.0), "need 400"),
        ("ipix", np.zeros(500), "constant"),
        ("ipix", np.r_[np.arange(500.0), np.nan], "finite"),
        ("ipx", np.arange(500.0), "no summary is named 'ipx'"),
    ],
)
def test_an_unsuitable_file_is_refused_with_its_cause(tmp_path, name, x, cause):
    np.save(tmp_path / "x.npy", x)
    with pytest.raises(ValueError, match=cause):
        load_summary(name, tmp_path / "x.npy")
