import gc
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


# The defaults are those of netcdf.h.
@pytest.mark.parametrize(
    ("dtype", "fill"), [("f4", 9.969209968386869e36), ("i2", -32767), ("i4", -2147483647)]
)
@pytest.mark.parametrize("attributes", [{}, {"scale_factor": 0.5}, {"missing_value": 77}])
def test_what_was_never_written_is_missing(read, dtype, fill, attributes):
    data = xr.Dataset({"echo": ("n", np.array([2, 4, fill], dtype), attributes)})
    recording = read(data, {"echo": {"_FillValue": None}})
    assert_array_equal(recording.samples / attributes.get("scale_factor", 1), [2, 4, np.nan])
    assert recording.missing == 1


def hdf5(path, **variables):
    with h5py.File(path, "w") as file:
        for name, (values, attributes) in variables.items():
            file.create_dataset(name, data=values).attrs.update(attributes)
    return path


@pytest.mark.parametrize(
    ("dtype", "attributes", "missing"),
    [
        ("u2", {"scale_factor": 0.5}, 1),
        ("u2", {"_FillValue": np.uint16(9)}, 0),
        ("u1", {"scale_factor": 0.5}, 0),
        ("u2", {"units": "counts"}, 0),
    ],
)
def test_full_scale_is_missing_only_where_netcdf_says_so(tmp_path, dtype, attributes, missing):
    x = np.array([1, 2, np.iinfo(dtype).max], dtype)
    assert sc.read(hdf5(tmp_path / "x.h5", echo=(x, attributes))).missing == missing


def test_integers_with_none_missing_stay_integers(read):
    assert read(xr.Dataset({"echo": ("n", X.astype("i2"))})).samples.dtype == "i2"


@pytest.mark.parametrize("netcdf", [{}, {"scale_factor": 1.0}])
def test_variable_length_pings_are_named_and_nothing_stands_in(tmp_path, netcdf):
    with h5py.File(hdf5(path := tmp_path / "x.nc", power=(X, netcdf)), "a") as file:
        file.create_dataset("Sonar/backscatter_r", (2,), h5py.vlen_dtype("f4"))[0] = X[:70]
        file["site"] = ["text", "of any length"]
    for options in {}, {"variable": "Sonar.backscatter_r"}:
        with pytest.raises(sc.ReadError, match=r"backscatter_r\W+of variable length"):
            sc.read(path, **options)
    assert_array_equal(sc.read(path, variable="power").samples, X)


@pytest.mark.parametrize("units", ["dB", np.bytes_("dB"), ["dB re 1 µPa"]])
def test_attributes_of_a_plain_hdf5_dataset(tmp_path, units):
    assert sc.read(hdf5(tmp_path / "x.h5", Sv=(X, {"units": units}))).channels == ("Sv (dB)",)
    assert sc.read(hdf5(tmp_path / "x.h5", Sv=(X, {"missing_value": X[3]}))).missing == 1


@pytest.mark.parametrize("name", ["time", "clock"])
@pytest.mark.parametrize(
    ("unit", "seconds"), [("ms", 1e-3), ("min", 60), ("h", 3600), ("d since 2020-01-01", 86400)]
)
def test_short_units_of_time(tmp_path, read, name, unit, seconds):
    time = np.arange(2000.0), {"units": unit}
    plain = sc.read(hdf5(tmp_path / "x.h5", echo=(X, {}), **{name: time}))
    netcdf = read(xr.Dataset({"echo": ("n", X), name: ("n", *time)}))
    assert plain.rate == netcdf.rate == pytest.approx(1 / seconds)


@pytest.mark.parametrize("kept", [0.001, 0.3, 0.7, 0.99])
def test_a_truncated_file_is_closed_at_once(tmp_path, recwarn, kept):
    xr.Dataset({"a": ("n", X), "b": ("n", X)}).to_netcdf(path := tmp_path / "x.nc", engine="scipy")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(sc.ReadError, match="truncated") as error:
        sc.read(path)
    files = [x for x in gc.get_objects() if type(x).__name__.endswith("netcdf_file")]
    assert error.value and not [x for x in files if x.filename == str(path) and not x.fp.closed]
    assert not recwarn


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
