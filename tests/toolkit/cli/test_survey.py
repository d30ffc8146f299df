import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
import xarray as xr

import seaclutter as sc
import seaclutter.cli.survey_table
from seaclutter.cli import main

OPTIONS = ["--window", "1000", "--pfa", "0.01"]


def clutter(seed):
    return sc.Pareto([1.5, 3, 6], 1).rvs((2000, 3), rng=seed)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def survey(folder, table, *options):
    return main(["survey", str(folder), "-o", str(table), *OPTIONS, *options])


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    for seed in range(30):
        np.save(folder / f"run{seed:02}.npy", clutter(seed))
    (folder / "run07.wav").write_bytes(b"RIFF")
    soundfile.write(folder / "sonar.wav", np.random.default_rng(0).normal(size=2000) / 8, 8000)
    return folder


@pytest.fixture(scope="module")
def serial(campaign, tmp_path_factory):
    table = tmp_path_factory.mktemp("serial") / "t.csv"
    assert survey(campaign, table, "-j", "1") == 0
    return table


def test_a_row_for_each_file_window_and_channel(serial):
    rows = rows_of(serial)
    assert len(rows) == 30 * 2 * 3 + 1 + 2
    (bad,) = (row for row in rows if row["status"] == "error")
    assert bad["file"].endswith("run07.wav") and "damaged" in bad["error"]
    row = rows[6 + 3 + 1]
    assert (row["channel"], row["start"], row["n"]) == ("1", "1000", "1000")
    assert float(row["a"]) == pytest.approx(sc.fit_pareto(clutter(1)[1000:, 1]).model.a, rel=1e-5)
    assert float(rows[-1]["sigmas_1"]) == pytest.approx(1 / 8, rel=0.1)
    assert [path.name for path in serial.parent.iterdir()] == ["t.csv"]


def test_the_same_table_on_all_cores(campaign, serial, tmp_path):
    command = [sys.executable, "-m", "seaclutter", "survey", campaign, "-o", tmp_path / "t.csv"]
    run = subprocess.run([*command, *OPTIONS], capture_output=True, text=True, check=True)
    assert "32/32" in run.stderr
    assert (tmp_path / "t.csv").read_bytes() == serial.read_bytes()


def test_the_same_table_on_one_dask_thread(campaign, serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0}
    no_dashboard = {
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, **loopback, **no_dashboard
    ) as cluster:
        assert survey(campaign, tmp_path / "t.csv", "--scheduler", cluster.scheduler_address) == 0
        assert cluster.scheduler.n_tasks == 32
    assert (tmp_path / "t.csv").read_bytes() == serial.read_bytes()


def test_the_same_table_after_a_kill(campaign, serial, tmp_path, monkeypatch):
    table = tmp_path / "t.csv"
    command = [sys.executable, "-m", "seaclutter", "survey", campaign, "-o", table, "-j", "1"]
    with subprocess.Popen([*command, *OPTIONS], stderr=subprocess.DEVNULL) as process:
        while len(list(tmp_path.glob(".*/*.json"))) < 2 and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    assert not table.exists()
    finished = len(list(tmp_path.glob(".*/*.json")))

    read, real = [], seaclutter.cli.survey_table.read_settled
    monkeypatch.setattr(
        seaclutter.cli.survey_table, "read_settled", lambda *a, **k: read.append(a) or real(*a, **k)
    )
    assert survey(campaign, table, "-j", "1") == 0
    assert len(read) == 32 - finished
    assert table.read_bytes() == serial.read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to catch")
def test_a_second_survey_is_refused_and_sigterm_stops_the_workers(tmp_path, capsys):
    psutil = pytest.importorskip("psutil")
    np.save(tmp_path / "0.npy", clutter(0)[:, 0])
    for name in "12":  # each takes minutes
        np.save(tmp_path / f"{name}.npy", np.random.default_rng(0).normal(size=(64, 9000)))
    table, pattern = tmp_path / "t.csv", tmp_path / "*.npy"
    command = [sys.executable, "-m", "seaclutter", "survey", pattern, "-o", table, "-j", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not list(tmp_path.glob(".*/*.json")) and process.poll() is None:
                time.sleep(0.01)
            workers = psutil.Process(process.pid).children(recursive=True)
            assert survey(tmp_path / "0.npy", table, "-j", "1") == 1
            assert "another survey is writing" in capsys.readouterr().err
        finally:
            process.terminate()
        # The pipe closes only when every process that shares it has ended.
        errors = process.communicate(timeout=60)[1]
    assert len(workers) >= 2 and process.returncode == 143
    assert "Traceback" not in errors and "Warning" not in errors
    assert survey(tmp_path / "0.npy", table, "-j", "1") == 0


def test_fill_values_are_left_out(tmp_path):
    x = np.c_[clutter(0), clutter(1)]
    x[::100, 1] = x[:, 3] = x[:500, 4] = np.nan
    data = xr.Dataset({"echo": (("time", "range"), x)})
    data.to_netcdf(tmp_path / "x.nc", engine="h5netcdf", encoding={"echo": {"_FillValue": 9999}})
    assert survey(tmp_path / "x.nc", tmp_path / "t.csv") == 0
    rows = rows_of(tmp_path / "t.csv")
    assert [row["channel"] for row in rows] == list("012345" + "01245")
    assert [row["start"] for row in rows[:6]] == ["0", "1", "0", "0", "500", "0"]
    assert (rows[3]["status"], rows[3]["n"]) == ("missing", "0")
    for cell in 0, 1, 4, 5:
        alone = sc.fit_pareto(x[~np.isnan(x[:, cell]), cell][:1000])
        assert float(rows[cell]["a"]) == pytest.approx(alone.model.a, rel=1e-4)
    assert "2520 of 12000 samples are missing" in rows[1]["notes"]


def test_channels_in_batches_give_the_same_table(campaign, serial, tmp_path, monkeypatch):
    monkeypatch.setattr(seaclutter.cli.survey_table, "_BATCH", 4000)
    assert survey(campaign / "run00.npy", tmp_path / "t.csv") == 0
    for row, whole in zip(rows_of(tmp_path / "t.csv"), rows_of(serial)[:6], strict=True):
        assert row.items() <= whole.items()


def test_what_version_1_stored_resumes_and_opens(tmp_path, monkeypatch, capsys):
    """The folder holds a table and the progress of a run on a.npy and b.npy, made by 0.1.0."""
    shutil.copytree(Path(__file__).with_name("survey_0.1.0"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "progress").rename(".t.csv.progress")
    for seed, name in enumerate("abc"):
        np.save(f"{name}.npy", clutter(seed))
        os.utime(f"{name}.npy", ns=(10**18, 10**18))
    # A fingerprint holds the file's whole path, so they are shown where that run saw them.
    dumps = json.dumps
    monkeypatch.setattr(
        json,
        "dumps",
        lambda value: dumps(value).replace(dumps(str(tmp_path / "x"))[1:-2], "/tmp/campaign/"),
    )
    before, read = rows_of(tmp_path / "t.csv"), []
    real = seaclutter.cli.survey_table.read_settled
    monkeypatch.setattr(
        seaclutter.cli.survey_table,
        "read_settled",
        lambda *a, **k: read.append(a[0]) or real(*a, **k),
    )
    assert survey(".", "t.csv", "-j", "1") == 0
    after = rows_of(tmp_path / "t.csv")
    assert [Path(file).name for file in read] == ["c.npy"]
    assert len(before) == 12 and len(after) == 18
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=False))
    assert [row["outliers"] for row in after] == [""] * 12 + ["0"] * 6
    assert "2 files were resumed with an earlier version's thresholds" in capsys.readouterr().err
    assert survey(".", "t.csv", "-j", "1") == 0
    assert {row["basis"] for row in rows_of(tmp_path / "t.csv")} == {"curve"}
    assert "earlier" not in capsys.readouterr().err


@pytest.mark.parametrize("change", ["file", "--kind=intensity", "--looks=2", "--rails=:3"])
def test_saved_work_is_not_reused_after_a_change(tmp_path, monkeypatch, change):
    np.save(file := tmp_path / "x.npy", clutter(0))
    with monkeypatch.context() as patch:
        patch.setattr("shutil.rmtree", lambda *args, **options: None)
        survey(file, tmp_path / "before.csv", "-j", "1")
    (tmp_path / ".before.csv.progress").rename(tmp_path / ".t.csv.progress")
    options = ["-j", "1", *([] if change == "file" else [change])]
    if change == "file":
        np.save(file, clutter(1))
        os.utime(file, (0, 1))
    for name in "t.csv", "fresh.csv":
        survey(file, tmp_path / name, *options)
    assert rows_of(tmp_path / "before.csv") != rows_of(tmp_path / "t.csv")
    assert rows_of(tmp_path / "fresh.csv") == rows_of(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        (["--looks", "2"], {"looks": 2}),
        (["--step", "1", "--rails=-15:15"], {"faults": {"step": 1, "rails": [-15, 15]}}),
        (["--dc-offset", "0"], {"faults": {"offset": 0}}),
        (["--faults", "none"], {"faults": "none"}),
    ],
)
def test_what_is_declared_reaches_the_fits(tmp_path, options, keywords):
    z = 8 * sc.simulate_clutter(sc.Pareto(2.5, 0.3), 2000, rng=0) + 4
    z = z.real.round().clip(-20, 20) + 1j * z.imag.round().clip(-20, 20)
    z[z == 0] = 1  # at face value, a zero cannot be fitted
    np.save(tmp_path / "x.npy", z := abs(z) if "looks" in keywords else z)
    assert survey(tmp_path / "x.npy", tmp_path / "t.csv", *options) == 0
    found = [float(row["tail"]) for row in rows_of(tmp_path / "t.csv")]
    declared, inspected = (
        sc.fit_map(z, 1000, **k).parameters["tail"][:, 0] for k in (keywords, {})
    )
    assert found == pytest.approx(declared, rel=1e-5)
    assert found != pytest.approx(inspected, rel=1e-3)


def test_pings(tmp_path):
    time = np.arange(40_000) % 20_000 - 5000
    noise = np.random.default_rng(0).normal(size=(2, 40_000))
    echo = np.convolve(noise[0], np.hanning(41) * np.cos(np.arange(41)), "same")
    np.save(tmp_path / "x.npy", noise[1] + 50 * echo * (time >= 0) * np.exp(-abs(time) / 1500))
    assert survey(tmp_path / "x.npy", tmp_path / "t.csv", "--pings") == 0
    row = rows_of(tmp_path / "t.csv")[0]
    assert row["kind"] == "amplitude" and "2 pings" in row["notes"]


def test_names_do_not_become_formulas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("=1+1.npz", **{"@SUM(1);-2": clutter(0)[:, 0] - 5})
    assert survey("*.npz", "t.csv", "-j", "1") == 0
    row = rows_of(tmp_path / "t.csv")[0]
    assert (row["file"], row["channel"]) == ("'=1+1.npz", "'@SUM(1);'-2")
    assert float(row["means_1"]) < 0


def test_it_writes_over_its_own_table_and_never_over_a_recording(tmp_path):
    np.savetxt(recording := tmp_path / "x.csv", clutter(0), delimiter=",")
    for _ in range(2):
        assert survey(tmp_path, tmp_path / "t.csv", "-j", "1") == 0
        assert len(rows_of(tmp_path / "t.csv")) == 6
    before = recording.read_bytes()
    assert survey(tmp_path, recording, "-j", "1") == 1
    assert recording.read_bytes() == before
