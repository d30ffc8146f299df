import gzip
import struct
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import seaclutter as sc
from seaclutter.reading import ReadError


def save_v73(path, **arrays):
    """Write arrays as MATLAB does: axes reversed, complex as a compound, behind a text header."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            array = np.atleast_2d(array).T
            if np.iscomplexobj(array):
                array = np.rec.fromarrays([array.real, array.imag], names="real,imag")
            file.create_dataset(name, data=array).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_v5(path, **arrays):
    scipy.io.savemat(path, arrays, do_compression=True)


def save_ipix(path, counts, transmitted="A", **scalars):
    with scipy.io.netcdf_file(path, "w") as file:
        file.TX_polarization = transmitted
        axes = ["nsweep", "ntxpol", "nrange", "nadc"] if counts.ndim == 4 else list("sra")
        for axis, length in zip(axes, counts.shape, strict=True):
            file.createDimension(axis, length)
        stored = counts.view(np.int8) if counts.dtype == np.uint8 else counts
        file.createVariable("adc_data", stored.dtype, axes)[:] = stored
        for name, value in {"PRF": 1000, **scalars}.items():
            file.createVariable(name, "f", ()).data[...] = value


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def counts(*shape):
    return np.round(128 + 20 * noise(*shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("save", [save_v5, save_v73])
class TestMat:
    def test_complex_array_keeps_its_shape(self, tmp_path, save):
        z = noise(3, 5) + 1j * noise(3, 5, seed=1)
        save(tmp_path / "z.mat", z=z, Fs=48.0)
        recording = sc.read(tmp_path / "z.mat")
        assert_array_equal(recording.samples, z, strict=True)
        assert recording.rate == 48

    def test_x_band(self, tmp_path, save):
        t1, t2, header = noise(100, 6) + 1j, noise(100, 9) - 1j, np.zeros((100, 48))
        header[:, 25] = 1697
        path = tmp_path / "x.mat"
        save(path, amplitude_complex_T1=t1, amplitude_complex_T2=t2, amplitude_complex_info=header)
        with pytest.raises(ReadError, match=r"T1' \(100 x 6 complex\).*T2.*--variable"):
            sc.read(path)
        part = sc.read(path, variable="amplitude_complex_T2", channels=[7, 2], span=(10, 30))
        assert_array_equal(part.samples, t2[10:30, [7, 2]])
        assert (part.rate, part.channels) == (1697, ("7", "2"))

    def test_i_and_q_as_variables(self, tmp_path, save):
        a, b, path = noise(100), noise(100, seed=1), tmp_path / "x.mat"
        save(path, Ihh=a, Qhh=b, I_vv=b, Q_vv=a, t=np.arange(100) / 50)
        assert_array_equal(sc.read(path, variable="HH").samples, a + 1j * b)
        assert_array_equal(sc.read(path, variable=["Ihh", "Q_vv"], iq=True).samples, a + 1j * a)
        assert_array_equal(sc.read(path, variable=["Ihh", "I_vv"]).samples, np.c_[a, b])
        assert sc.read(path, variable="vv").rate == 50


@pytest.mark.parametrize("kind", ["cell", "table"])
def test_a_v73_container_is_named(tmp_path, kind):
    save_v73(path := tmp_path / "x.mat", echo=noise(6), range=np.arange(100.0))
    with h5py.File(path, "r+") as file:
        file["echo"].attrs["MATLAB_class"] = np.bytes_(kind)
    with pytest.raises(ReadError, match=f"skipped 'echo' .a {kind} array"):
        sc.read(path)


def test_a_struct_and_its_rate(tmp_path):
    save_v5(tmp_path / "s.mat", run={"echo": noise(100), "fs": 8.0, "site": "x"})
    recording = sc.read(tmp_path / "s.mat")
    assert_array_equal(recording.samples, noise(100))
    assert (recording.channels, recording.rate) == (("run.echo",), 8)


@pytest.mark.parametrize(
    ("name", "subtype", "step"),
    [
        ("x.wav", "PCM_U8", 2**-7),
        ("x.wav", "PCM_16", 2**-15),
        ("x.wav", "PCM_24", 2**-23),
        ("x.wav", "PCM_32", 2**-31),
        ("x.wav", "FLOAT", 2**-24),
        ("x.flac", "PCM_16", 2**-15),
    ],
)
def test_sound_subtypes_give_the_same_samples_to_the_step(tmp_path, name, subtype, step):
    x, path = noise(70_000, 2) / 8, tmp_path / name
    soundfile.write(path, x, 8000, subtype)
    if name == "x.wav":
        data = path.read_bytes()
        body = data[8:12] + b"junk\4\0\0\0abcd" + data[12:] + b"note\2\0\0\0hi"
        path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    recording = sc.read(path)
    assert_allclose(recording.samples, x, rtol=0, atol=step)
    assert (recording.rate, recording.may_be_iq) == (8000, False)
    assert subtype == "FLOAT" or not (recording.samples / step % 1).any()
    assert_array_equal(sc.read(path, channels=1, span=(9, -1)).samples, recording.samples[9:-1, 1])


def test_a_streamed_wav_with_no_stated_length(tmp_path):
    soundfile.write(path := tmp_path / "x.wav", noise(100) / 8, 8000, "PCM_16")
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    assert sc.read(path).samples.shape == (100,)


class TestIpix:
    def test_unsigned_bytes(self, tmp_path):
        save_ipix(path := tmp_path / "x.cdf", stored := counts(4000, 2, 3, 4))
        recording = sc.read(path, variable="vh", channels=2, correct=False)
        assert_array_equal(recording.samples, stored[:, 1, 2, 2] + 1j * stored[:, 1, 2, 3])
        assert recording.samples.real.std() == pytest.approx(20, rel=0.05)
        assert recording.rate == 1000
        with pytest.raises(ReadError, match=r"'hh'.*'hv'.*'vv'.*'vh'"):
            sc.read(path)

    def test_one_transmitter_and_named_adc_channels(self, tmp_path):
        stored = (noise(50, 3, 4) * 300).astype(np.int16)
        save_ipix(path := tmp_path / "x.CDF", stored, "V", adc_like_I=1, adc_like_Q=0)
        samples = sc.read(path, variable="VV", span=(5, 9), correct=False).samples
        assert_array_equal(samples, stored[5:9, :, 1] + 1j * stored[5:9, :, 0])

    def test_correction_balances_the_parts_and_keeps_each_power(self, tmp_path):
        stored = counts(4000, 3, 4)
        stored[:, 1] //= 4
        stored[..., 0] = stored[..., 0] // 2 + stored[..., 1] // 4
        save_ipix(path := tmp_path / "x.cdf", stored, "H")
        powers = stored[..., :2].var(axis=0).sum(axis=1)
        for z, power in zip(sc.read(path, variable="hh").samples.T, powers, strict=True):
            assert abs(z.mean()) < 1e-12
            assert_allclose(np.cov(z.real, z.imag, bias=True), np.eye(2) * power / 2, atol=1e-9)

    def test_wrapped_bytes_are_refused_and_repaired(self, tmp_path):
        i, q = counts(2, 4000)
        np.save(path := tmp_path / "x.npy", i.view(np.int8) + 1j * q.view(np.int8))
        with pytest.raises(ReadError, match=r"damaged.*--repair"):
            sc.read(path)
        assert_array_equal(sc.read(path, repair=True, correct=False).samples, i + 1j * q)
        assert sc.read(path, repair=False).samples.real.std() > 100

    @pytest.mark.parametrize(
        "signal", [127 * np.sin(np.arange(4000)), 300 * noise(4000), 40 * noise(4000)]
    )
    def test_loud_signed_bytes_are_not_damaged(self, tmp_path, signal):
        np.save(tmp_path / "x.npy", x := signal.round().clip(-128, 127).astype(np.int8))
        assert_array_equal(sc.read(tmp_path / "x.npy").samples, x, strict=True)


def test_raw_binary(tmp_path):
    x, path = (noise(50, 4) * 300).astype(">i2"), tmp_path / "x.bin"
    path.write_bytes(b"head" + x.tobytes())
    raw = {"dtype": ">i2", "offset": 4}
    assert_array_equal(sc.read(path, **raw, channel_count=4).samples, x)
    assert_array_equal(sc.read(path, **raw, iq=True).samples, x.reshape(-1, 2) @ [1, 1j])
    with pytest.raises(ReadError, match="left over"):
        sc.read(path, **raw, channel_count=3)
    with pytest.raises(ReadError, match="not a NumPy type"):
        sc.read(path, dtype="shortish", iq=True)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    shape=st.lists(st.integers(2, 4), min_size=1, max_size=3),
    suffix=st.sampled_from(["npy", "npz", "mat", "h5"]),
    order=st.sampled_from("CF"),
    transpose=st.booleans(),
    data=st.data(),
)
def test_any_selection_equals_slicing(tmp_path_factory, shape, suffix, order, transpose, data):
    x, path = noise(*shape).copy(order), tmp_path_factory.getbasetemp() / f"any.{suffix}"
    if suffix == "h5":
        with h5py.File(path, "w") as file:
            file["x"] = x
    else:
        {"npy": lambda path, x: np.save(path, x), "npz": np.savez, "mat": save_v73}[suffix](
            path, x=x
        )
    table = np.moveaxis(x, -1 if transpose else 0, 0)
    table = table.reshape(len(table), -1)
    channels = data.draw(
        st.lists(st.integers(0, table.shape[1] - 1), min_size=1, max_size=4, unique=True)
    )
    samples = sc.read(path, channels=channels, span=(1, None), transpose=transpose).samples
    assert_array_equal(samples.reshape(len(table) - 1, -1), table[1:, channels])


WRITERS = {
    "x.wav": lambda path, x: soundfile.write(path, x / 8, 8000),
    "rf64.wav": lambda path, x: soundfile.write(path, x / 8, 8000, format="RF64"),
    "x.flac": lambda path, x: soundfile.write(path, x / 8, 8000),
    "x.npy": np.save,
    "x.npz": np.savez_compressed,
    "v5.mat": lambda path, x: save_v5(path, x=x),
    "v73.mat": lambda path, x: save_v73(path, x=x),
    "x.cdf": lambda path, x: save_ipix(path, counts(len(x), 4, 2), "H"),
    "x.gz": lambda path, x: np.savetxt(path, x, "%.3f"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kept", [0, 0.0002, 0.002, 0.5, 0.99])
def test_a_truncated_file_gives_one_line(tmp_path, name, kept):
    WRITERS[name](path := tmp_path / name, noise(10_000, 4))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ReadError, match=rf"^.*{name}: .*(truncated|damaged|empty).*$"):
        sc.read(path)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_over_the_limit_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name, noise(10_000, 4))
    assert len(sc.read(path).samples) == 10_000
    with pytest.raises(ReadError, match="over the limit"):
        sc.read(path, max_bytes=100_000)


@pytest.mark.parametrize("name", ["x.wav", "x.flac", "x.npy", "v73.mat", "x.cdf"])
def test_a_span_of_one_channel_loads_little(tmp_path, name):
    WRITERS[name](path := tmp_path / name, noise(200_000, 4))
    sc.read(path, span=(0, 10))
    tracemalloc.start()
    sc.read(path, channels=1, span=(100_000, 101_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 8


def test_huge_declared_sizes_take_no_memory(tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", (10**11,), "f8", chunks=(1000,))
    with pytest.raises(ReadError, match="over the limit of 4,096 MiB"):
        sc.read(tmp_path / "x.h5")
    assert sc.read(tmp_path / "x.h5", span=(0, 5)).samples.shape == (5,)
    with zipfile.ZipFile(tmp_path / "x.npz", "w") as archive, archive.open("x.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**11,)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ReadError, match="truncated"):
        sc.read(tmp_path / "x.npz")


@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_no_pickle_is_loaded(tmp_path, name, save):
    save(tmp_path / name, np.array([{"a": 1}, None]))
    with pytest.raises(ReadError, match="pickled"):
        sc.read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [("x.wav", b"1\n2\n"), ("x.npy", gzip.compress(b"1\n2\n", mtime=0)), ("x.mat", b"\x93NUMPY")],
)
def test_a_mislabelled_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ReadError, match=r"mislabelled|no known format"):
        sc.read(tmp_path / name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"span": (0, 11)}, "has 10 samples"),
        ({"span": (5, 5)}, "no span"),
        ({"span": (0.5, 2)}, "in samples"),
        ({"span": slice(0, 9, 2)}, "in samples"),
        ({"channels": 3}, "no channel 3"),
        ({"channels": "x"}, "no named channels"),
        ({"variable": "x"}, "no named variables"),
        ({"iq": True}, "cannot be paired"),
        ({"rate": -1}, "must be positive"),
        ({"repair": True}, "not bytes"),
    ],
)
def test_options_that_do_not_suit_the_file(tmp_path, options, cause):
    np.save(tmp_path / "x.npy", noise(10, 3))
    with pytest.raises(ReadError, match=cause):
        sc.read(tmp_path / "x.npy", **options)


def test_no_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"x\.wav: no such file"):
        sc.read(tmp_path / "x.wav")
    with pytest.raises(ValueError, match="is a folder"):
        sc.read(tmp_path)


def test_the_public_recordings(recordings):
    radar = recordings / "radar"
    with zipfile.ZipFile(radar / "hi.zip") as archive, archive.open("hi.dat") as member:
        assert_allclose(sc.read(radar / "hi.zip", iq=True).samples, np.loadtxt(member) @ [1, 1j])
    x_band = sc.read(radar / "20210106155330_01_staring_T2_range800.mat")
    assert (x_band.samples.shape, x_band.rate) == ((6940,), 1697)
    grimsby = sc.read(radar / "19980223_191919_antstep.mat", variable="hv").samples
    assert np.mean(abs(grimsby) ** 2) == pytest.approx(2, rel=1e-3)
    for name in "clutter_only", "with_target":
        with pytest.raises(ReadError, match="damaged"):
            sc.read(radar / f"ipix_real_target_30_{name}.npy")


def test_a_target_keeps_its_power(recordings):
    def powers(name):
        path = recordings / "radar" / f"ipix_real_target_30_{name}.npy"
        stored = np.load(path)
        raw = (stored.real % 256).var() + (stored.imag % 256).var()
        return np.mean(abs(sc.read(path, repair=True).samples) ** 2), raw

    target, clutter = powers("with_target"), powers("clutter_only")
    assert_allclose([target[0], clutter[0]], [target[1], clutter[1]], rtol=1e-6)
