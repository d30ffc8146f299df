"""A user's recording reaches the radar notebooks corrected, or is refused in one line."""

import ast
import re

import numpy as np
import pytest

import seaclutter as sc
from seaclutter.compendium.own_file import own_clutter
from seaclutter.pareto.estimators import by_histogram, by_likelihood, by_zlogz

SEA = sc.simulate_clutter(sc.Pareto(2.5, 0.3), 30_000, rng=0)


@pytest.fixture
def load(tmp_path):
    def load(samples):
        np.save(tmp_path / "sea.npy", samples)
        return own_clutter(tmp_path / "sea.npy", 2.0)

    return load


def advised(file):
    """The value of `file` that a refusal says to type."""
    with pytest.raises(ValueError, match="file = ") as refusal:
        own_clutter(file, 2.0)
    assert "\n" not in str(refusal.value)
    return ast.literal_eval(re.search(r"file = (\{.*\})", str(refusal.value))[1])


def test_a_clean_record_is_only_scaled(load):
    record = load(SEA)
    assert record.credit == "your own file"
    assert record.samples == pytest.approx(abs(SEA) * np.sqrt(2 / np.mean(abs(SEA) ** 2)))


@pytest.mark.parametrize(
    ("samples", "said"),
    [
        (SEA + 1.5, "offset removed"),
        (SEA + 0.3 * SEA.conj(), "imbalance undone"),
        (np.r_[SEA, np.zeros(5000)], "padding left out"),
        ((4 * SEA).round(), "ADC steps"),
        (abs(10 * SEA).round().astype(np.uint16), "ADC steps"),
    ],
)
def test_a_fault_is_corrected_and_named(load, samples, said):
    record = load(samples)
    assert said in record.credit
    for estimator in (by_likelihood, by_zlogz, by_histogram):
        assert estimator(record.samples**2).a == pytest.approx(estimator(abs(SEA) ** 2).a, rel=0.05)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (SEA.real.clip(-2, 2) + 1j * SEA.imag.clip(-2, 2), "clipping"),
        ((0.7 * SEA).round(), "coarse steps"),
        (sc.Pareto(2.5, 0.3, looks=4).rvs(5000, rng=0), "several looks"),
    ],
)
def test_what_plain_estimators_cannot_handle_is_refused(load, samples, cause):
    with pytest.raises(ValueError, match=cause):
        load(samples)


def test_the_advice_for_two_columns_can_be_typed_as_it_stands(tmp_path):
    np.savetxt(path := tmp_path / "sea.txt", np.c_[SEA.real, SEA.imag][:2000])
    assert len(own_clutter(advised(path), 2.0).samples) == 2000


def test_ipix_file_30_is_repaired_as_advised_and_the_clipped_low_sea_is_refused(recordings):
    record = own_clutter(advised(recordings / "radar/ipix_real_target_30_clutter_only.npy"), 2.0)
    assert "restored" in record.credit
    assert by_likelihood(record.samples**2).a == pytest.approx(0.62, rel=0.03)
    with pytest.raises(ValueError, match=r"clipping of lo\.zip"):
        own_clutter(advised(recordings / "radar/lo.zip"), 2.0)
