import numpy as np
import pytest
import scipy.stats

from seaclutter.compendium.recordings import SOURCES, MissingRecordingError, load_record


def samples(name, folder):
    return load_record(name, folder, np.ones).samples


@pytest.mark.parametrize("name", SOURCES)
def test_a_record_is_as_long_as_its_stand_in_and_credited(name, recordings):
    record = load_record(name, recordings, np.ones)
    assert record.samples.shape == samples(name, None).shape
    assert record.credit


def test_records_have_their_documented_statistics(recordings):
    assert np.mean(np.abs(samples("xband", recordings)) ** 2) == pytest.approx(1)
    for name in ("ipix-whole", "ipix-spiky"):
        assert np.mean(np.abs(samples(name, recordings)) ** 2) == pytest.approx(2, rel=0.01)
    for name, kurtosis in [("fm-tail", 14.5), ("shrimp", 831)]:
        found = scipy.stats.kurtosis(samples(name, recordings), fisher=False)
        assert found == pytest.approx(kurtosis, rel=0.01)


def test_a_folder_never_yields_a_stand_in_or_another_file(tmp_path):
    with pytest.raises(MissingRecordingError, match=r"hi\.zip is missing"):
        samples("ipix", tmp_path)
    (tmp_path / "radar").mkdir()
    (tmp_path / "radar/hi.zip").write_text("1 2")
    with pytest.raises(ValueError, match="not the published file"):
        samples("ipix", tmp_path)
