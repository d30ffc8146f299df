"""Files that are valid but unusual, cut short, or in a format that is not read."""

import gzip
import struct
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

import seaclutter as sc

X = (np.random.default_rng(0).normal(size=(10_000, 2)) * 3000).round() / 2**15
RANGE = np.arange(10_000) * 7.5


def sound(path, x=X, subtype=None, form=None):
    soundfile.write(path, x, 8000, subtype, format=form)
    return path.read_bytes()


@pytest.mark.parametrize("form", ["AIFF", "W64", "CAF", "AU", "NIST", "RF64", "WAVEX", "FLAC"])
def test_any_sound_is_told_without_its_suffix(tmp_path, form):
    sound(path := tmp_path / "x.dat", form=form)
    recording = sc.read(path)
    assert_array_equal(recording.samples, X)
    assert recording.rate == 8000


@pytest.mark.parametrize("name", ["x.ogg", "x.mp3"])
def test_lossy_sound(tmp_path, name):
    sound(path := tmp_path / name)
    assert_allclose(sc.read(path).samples, soundfile.read(path)[0], atol=1e-6)


@pytest.mark.parametrize("form", sorted(soundfile.available_formats().keys() - {"RAW", "SD2"}))
def test_whatever_libsndfile_writes_is_read(tmp_path, form):
    suffix = {"IRCAM": "sf", "MPC2K": "mpc", "MAT4": "mat", "MAT5": "mat"}.get(form, form.lower())
    sound(path := tmp_path / f"x.{suffix}", X[:, 0], form=form)
    assert len(sc.read(path).samples) == soundfile.info(path).frames


def test_flac_with_a_tag_or_no_stated_length(tmp_path):
    data = sound(path := tmp_path / "x.flac")
    unstated = data[:21] + bytes([data[21] & 0xF0, 0, 0, 0, 0]) + data[26:]
    for content in b"ID3\3\0\0\0\0\0\x14" + bytes(20) + data, unstated:
        path.write_bytes(content)
        assert_array_equal(sc.read(path).samples, X)
        assert_array_equal(sc.read(path, span=(-5, None)).samples, X[-5:])


@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64", "AIFF", "W64", "CAF", "AU", "OGG"])
@pytest.mark.parametrize("channels", [2, 64])
def test_sound_that_was_cut_short(tmp_path, form, channels):
    x = np.tile(X[: 20_000 // channels], channels // 2)
    data = sound(path := tmp_path / "x", x, None if form == "OGG" else "FLOAT", form)
    assert sc.read(path).samples.shape == x.shape
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(sc.ReadError, match="truncated"):
        sc.read(path)


@pytest.mark.parametrize("declared", [0, 4000, 39_996])
@pytest.mark.parametrize("x", [X, X * (np.arange(10_000) > 3000)[:, None]], ids=["noise", "late"])
def test_a_stale_wav_size_is_named(tmp_path, declared, x):
    data = sound(path := tmp_path / "x.wav", x)
    sizes = struct.pack("<I", declared + 36), struct.pack("<I", declared)
    path.write_bytes(data[:4] + sizes[0] + data[8:40] + sizes[1] + data[44:])
    with pytest.raises(sc.ReadError, match=rf"stale header.* {40_000 - declared} more bytes"):
        sc.read(path)
    if declared:
        assert_array_equal(sc.read(path, span=(0, None)).samples, x[: declared // 4])


@pytest.mark.parametrize("tail", [bytes(468), b"TAG" + b"x" * 125, b"id3 \2\0\0\0hi"])
def test_padding_and_tags_may_follow_a_wav(tmp_path, tail):
    path = tmp_path / "x.wav"
    path.write_bytes(sound(path) + tail)
    assert_array_equal(sc.read(path).samples, X)


def test_mat_version_4(tmp_path):
    scipy.io.savemat(path := tmp_path / "x.mat", {"z": X @ [1, 1j], "fs": 8.0}, format="4")
    recording = sc.read(path)
    assert_array_equal(recording.samples, X @ [1, 1j])
    assert recording.rate == 8


@pytest.mark.parametrize("name", ["x.npy", "x.wav", "x.mat", "x.csv"])
def test_any_file_may_be_zipped_on_a_mac_or_gzipped(tmp_path, name):
    path = tmp_path / name
    {
        "x.npy": lambda: np.save(path, X),
        "x.wav": lambda: sound(path),
        "x.mat": lambda: scipy.io.savemat(path, {"x": X}),
        "x.csv": lambda: np.savetxt(path, X, "%.15f"),
    }[name]()
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.mkdir("run")
        archive.write(path, f"run/{name}")
        archive.writestr("run/.DS_Store", b"\0")
        archive.writestr(f"__MACOSX/run/._{name}", b"\0\5\x16\7")
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    for packed in "x.zip", f"{name}.gz":
        assert_allclose(sc.read(tmp_path / packed).samples, X, atol=1e-12)


def test_an_archive_in_an_archive(tmp_path):
    (tmp_path / "x.gz").write_bytes(gzip.compress(gzip.compress(b"1.5\n")))
    with pytest.raises(sc.ReadError, match="another archive"):
        sc.read(tmp_path / "x.gz")


@pytest.mark.parametrize("fields", ["r,i", "re,im", "I,Q", "real,imag"])
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_a_compound_is_complex(tmp_path, fields, dtype):
    parts = (X * 2**15).astype(dtype)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["echo"], file["range"] = np.rec.fromarrays(parts.T, names=fields), RANGE
    recording = sc.read(tmp_path / "x.h5")
    assert_array_equal(recording.samples, parts @ [1, 1j])
    assert "'range'" in recording.notes[0]


@pytest.mark.parametrize("beside", [{"range": RANGE**1.1}, {"r": RANGE}, {"gain": 3.0}, {}])
def test_nothing_stands_in_for_a_variable_that_cannot_be_read(tmp_path, beside):
    cells = np.array([X[:, 0], X[1:, 1]], object)
    scipy.io.savemat(tmp_path / "x.mat", {"echo": cells, **beside})
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.update(echo=np.rec.fromarrays(X.T, names="hh,vv"), **beside)
    for options in {}, {"variable": "echo"}:
        with pytest.raises(sc.ReadError, match=r"'echo' \(a cell array\)"):
            sc.read(tmp_path / "x.mat", **options)
        with pytest.raises(sc.ReadError, match=r"skipped 'echo' .*hh.*vv"):
            sc.read(tmp_path / "x.h5", **options)


def test_every_variable_left_out_is_named(tmp_path):
    labels = np.array(["a", "bc"], object)
    scipy.io.savemat(tmp_path / "x.mat", {"x": X, "range": RANGE, "labels": labels, "site": "y"})
    recording = sc.read(tmp_path / "x.mat")
    assert_array_equal(recording.samples, X)
    assert all(name in str(recording.notes) for name in ("'range'", "'labels'", "'site'"))


def test_channels_are_chosen_in_each_of_several_variables(tmp_path):
    np.savez(tmp_path / "x.npz", a=X, b=-X)
    recording = sc.read(tmp_path / "x.npz", variable=["a", "b"], channels=1)
    assert_array_equal(recording.samples, X[:, [1, 1]] * [1, -1])
    assert recording.channels == ("a 1", "b 1")


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("x.dat", b"II*\0\x08\0\0\0", "TIFF.*tifffile"),
        ("x.tif", b"MM\0*\0\0\0\x08", "TIFF.*tifffile"),
        ("x.xtf", b"\x7b\x01Isis\0\0", "XTF.*pyxtf"),
        ("x.raw", b"\x10\x03\0\0CON0", "Simrad raw.*echopype"),
        ("x.raw", b"\x10\x43\0\0XML0", "Simrad raw.*echopype"),
        ("x.dat", b"TDSm\x0e\0\0\0", "TDMS.*npTDMS"),
        ("x.txt", b'<?xml version="1.0"?>', "XML"),
        ("x.txt", b"<html><p>Not found</p>", "web page"),
        ("x.sigmf-data", b"", "SigMF.*sigmf"),
        ("x.sigmf-meta", b'{"global": {}}', "SigMF.*sigmf"),
        ("x.xlsx", b"PK\3\4", "workbook"),
        ("x.bin", b"ARIS\5\0\0\0", "no known format"),
        ("x.all", b"\x10\3\0\0\2I", "no known format"),
    ],
)
def test_a_format_that_is_not_read(tmp_path, name, start, message):
    (tmp_path / name).write_bytes(start + X.tobytes())
    with pytest.raises(sc.ReadError, match=message) as error:
        sc.read(tmp_path / name)
    assert "dtype" not in str(error.value)


@pytest.mark.parametrize("first", [-1, -257, 1025, 7])  # as MP3, UTF-16 and MPC 2000 start
def test_bare_samples_are_never_taken_for_a_format(tmp_path, first):
    x = np.r_[first, X[:, 0] * 2**10].astype("<i2")
    x.tofile(path := tmp_path / "x.bin")
    with pytest.raises(sc.ReadError, match="--dtype"):
        sc.read(path)
    assert_array_equal(sc.read(path, dtype="<i2").samples, x)


def test_a_header_is_not_read_as_samples(tmp_path):
    sound(path := tmp_path / "x.wav")
    with pytest.raises(sc.ReadError, match="has a header"):
        sc.read(path, dtype="int16")
    assert_array_equal(sc.read(path, dtype="int16", offset=44).samples, X.ravel() * 2**15)


def test_nor_is_the_header_of_a_format_that_is_not_read(tmp_path):
    (path := tmp_path / "x.bin").write_bytes(b"TDSm\x0e\0\0\0" + X.tobytes())
    with pytest.raises(sc.ReadError, match="npTDMS"):
        sc.read(path, dtype="f8")


def test_raw_samples_in_the_order_i_i_q_q(tmp_path):
    counts = (X * 2**15).astype("i2")
    counts.reshape(-1, 2, 2).transpose(0, 2, 1).tofile(path := tmp_path / "x.bin")
    pairs = sc.read(path, dtype="int16", channel_count=4, channels=[0, 2, 1, 3], iq=True)
    assert_array_equal(pairs.samples.ravel(), counts @ [1, 1j])


@pytest.mark.parametrize(("dtype", "middle"), [("u1", 127.5), ("u2", 2047.5), (">u2", 32767.5)])
def test_unsigned_i_and_q_are_taken_about_their_midpoint(tmp_path, dtype, middle):
    counts = (middle - 0.1 + 50 * X).round().astype(dtype)
    counts.tofile(tmp_path / "x.bin")
    np.save(tmp_path / "x.npy", counts)
    np.savez(tmp_path / "x.npz", I=counts[:, 0], Q=counts[:, 1])
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["echo"] = np.rec.fromarrays(counts.T, names="I,Q")
    for recording in (
        sc.read(tmp_path / "x.bin", dtype=dtype, iq=True),
        sc.read(tmp_path / "x.npy", iq=True),
        sc.read(tmp_path / "x.npz"),
        sc.read(tmp_path / "x.h5"),
    ):
        assert_array_equal(recording.samples, (counts - middle) @ [1, 1j])
        assert "midpoint" in recording.notes[-1]
    assert_array_equal(sc.read(tmp_path / "x.npy").samples, counts)
