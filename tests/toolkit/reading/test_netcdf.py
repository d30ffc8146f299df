import subprocess
import sys

import h5py
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import seaclutter as sc

X = sc.Pareto(3, 1).rvs(2000, rng=0)


@pytest.fixture(params=["h5netcdf", "scipy"])
def read(tmp_path, request):
    def read(data, encoding=None, **options):
        data.to_netcdf(tmp_path / "x.nc", engine=request.param, encoding=encoding)
        return sc.read(tmp_path / "x.nc", **options)

    return read


@pytest.mark.parametrize("offset", [{}, {"add_offset": 20.0}])
def test_packed_values_are_decoded(read, offset):
    packing = {"dtype": "int16", "scale_factor": 0.001, "_FillValue": -32768, **offset}
    recording = read(xr.Dataset({"echo": ("n", X)}), {"echo": packing})
    assert_allclose(recording.samples, X, rtol=0, atol=0.00051)
    assert (recording.channels, recording.missing) == (("echo",), 0)


@pytest.mark.parametrize(
    "encoding", [{}, {"_FillValue": 9999}, {"_FillValue": None, "missing_value": -1.0}]
)
def test_fill_values_are_missing_samples(read, encoding):
    x = np.where(np.arange(2000) % 100, X, np.nan)
    recording = read(xr.Dataset({"echo": ("n", x)}), {"echo": encoding})
    assert_array_equal(recording.samples, x)
    assert recording.missing == 20
    assert "20 of 2000 samples are missing (fill values)" in recording.notes


def test_floats_that_were_never_written_are_missing(read):
    x = np.r_[X, 9.969209968386869e36].astype("f4")
    assert read(xr.Dataset({"echo": ("n", x)}), {"echo": {"_FillValue": None}}).missing == 1


@pytest.mark.parametrize("dimension", ["time", "ping", "k"])
@pytest.mark.parametrize(("unit", "rate"), [("milliseconds", 500), ("minutes", 1 / 120)])
def test_time_and_rate_come_from_the_names(read, dimension, unit, rate):
    x = X.reshape(5, 400)
    time = (dimension, np.arange(400, dtype="i4") * 2, {"units": f"{unit} since 2020-01-01"})
    data = xr.Dataset({"echo": (("range", dimension), x)}, {dimension: time, "range": range(5)})
    recording = read(data)
    assert_array_equal(recording.samples, x.T)
    assert recording.rate == pytest.approx(rate)
    assert_array_equal(read(data, channels=[3, 1], span=(7, 9)).samples, x.T[7:9, [3, 1]])
    assert_array_equal(read(data, transpose=True).samples, x.T)


def test_a_time_variable_that_is_no_coordinate(read):
    time = ("k", np.arange(400) * 4.0, {"units": "milliseconds since 2020-01-01"})
    recording = read(xr.Dataset({"echo": (("x", "k"), X.reshape(5, 400)), "clock": time}))
    assert (recording.samples.shape, recording.rate) == ((400, 5), 250)


def test_dates_as_xarray_writes_them_give_the_rate(read):
    time = np.datetime64("2024-05-01T12:00", "ns") + np.arange(2000) * np.timedelta64(250, "us")
    assert read(xr.Dataset({"echo": ("time", X)}, {"time": time})).rate == 4000


def test_groups_and_i_and_q(tmp_path):
    data = xr.Dataset({"I": ("pulse", X), "Q": ("pulse", -X), "prf": 800.0})
    data.to_netcdf(tmp_path / "x.nc", engine="h5netcdf", group="radar")
    recording = sc.read(tmp_path / "x.nc")
    assert_array_equal(recording.samples, X - 1j * X)
    assert recording.rate == 800


def test_decibels_are_named_so(read):
    assert read(xr.Dataset({"Sv": ("n", X, {"units": "dB re 1/m"})})).channels == ("Sv (dB)",)


@pytest.mark.parametrize("netcdf", [False, True])
def test_no_link_to_another_file_is_followed(tmp_path, netcdf):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["x"] = X
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["linked"] = h5py.ExternalLink("other.h5", "x")
        file["fs"] = 8.0
        file["fs"].attrs["scale_factor" if netcdf else "gain"] = 1.0
    with pytest.raises(sc.ReadError, match=r"'linked' \(?kept in another file"):
        sc.read(tmp_path / "x.h5")


def test_an_echosounder_file(recordings):
    path = next(recordings.glob("formats/*.nc"), None) or pytest.skip("no netCDF recording")
    with pytest.raises(sc.ReadError, match=r"holds 'Sv' \(5 x 42 x 1386\), 'TS' \([^)]*\); choose"):
        sc.read(path)
    with h5py.File(path) as file:
        expected = np.moveaxis(file["Sv"][()], 1, 0).reshape(42, -1)
    assert_array_equal(sc.read(path, variable="Sv").samples, expected)


def test_a_library_is_loaded_only_for_its_format(tmp_path):
    np.save(tmp_path / "x.npy", X)
    code = "import sys, seaclutter as sc; sc.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "x.npy"], text=True)
    assert not {"xarray", "pandas", "h5py", "soundfile", "scipy.io"} & set(loaded.split())
