import csv
import os
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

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


def test_the_same_table_on_dask(campaign, serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0}
    no_dashboard = {
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, **loopback, **no_dashboard
    ) as cluster:
        assert survey(campaign, tmp_path / "t.csv", "--scheduler", cluster.scheduler_address) == 0
        assert cluster.scheduler.n_tasks > 0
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


@pytest.mark.parametrize("change", ["file", "options"])
def test_saved_work_is_not_reused_after_a_change(tmp_path, monkeypatch, change):
    np.save(file := tmp_path / "x.npy", clutter(0))
    with monkeypatch.context() as patch:
        patch.setattr("shutil.rmtree", lambda *args, **options: None)
        survey(file, tmp_path / "before.csv", "-j", "1")
    (tmp_path / ".before.csv.progress").rename(tmp_path / ".t.csv.progress")
    options = ["-j", "1", *(["--kind", "intensity"] if change == "options" else [])]
    if change == "file":
        np.save(file, clutter(1))
        os.utime(file, (0, 1))
    for name in "t.csv", "fresh.csv":
        survey(file, tmp_path / name, *options)
    assert rows_of(tmp_path / "before.csv") != rows_of(tmp_path / "t.csv")
    assert rows_of(tmp_path / "fresh.csv") == rows_of(tmp_path / "t.csv")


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
