import numpy as np
import pandas as pd
import pytest
from PIL import Image

import seaclutter as sc
from seaclutter.cli import main

SEA = sc.simulate_clutter(sc.K(1), (6400, 2), 0, texture_time=200, doppler_width=0.03)
SEA[640:1280, 1] += np.exp(0.5j * np.pi * np.arange(640))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("sea.npz", **{"calm": SEA[:, 0], "=$boat^$": SEA[:, 1]})
    np.save("sea.npy", SEA)
    np.save("real.npy", abs(SEA))
    return tmp_path


def test_the_table_and_picture_hold_what_the_library_finds(capsys):
    command = "detect sea.npy --clutter sea.npy --clutter-channels 0 --rate 1000 --pfa 1e-3"
    assert main(command.split()) == 0
    table, found = pd.read_csv("sea-hits.csv"), sc.detect(SEA, SEA[:, 0], 1e-3, rate=1000)
    np.testing.assert_allclose(table, found.table())
    assert set(range(10, 20)) <= set(table.dwell[abs(table.doppler_hz - 250) < 2])
    assert capsys.readouterr().out.startswith(f"{len(table)} hits in 200 dwells")
    assert Image.open("sea-hits.png").width > 1000


def test_the_status_is_reported(capsys):
    np.save("shifted.npy", SEA[:, 0] * np.exp(0.3j * np.arange(len(SEA))))
    for options, status in [("sea.npy", "ok."), ("shifted.npy", "unlike-calibration: the samples")]:
        assert main(f"detect {options} --clutter sea.npy --clutter-channels 0".split()) == 0
        assert f"Status: {status}" in capsys.readouterr().out


def test_a_channels_name_stays_text():
    command = "detect sea.npz --variable calm,=$boat^$ --clutter sea.npz --clutter-span 1280:"
    assert main([*command.split(), "-o", "out/x.csv"]) == 0
    assert "__boat__" in set(pd.read_csv("out/x.csv").channel)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("real.npy --clutter sea.npy", "complex I/Q"),
        ("sea.npy --clutter sea.npy --clutter-span :100", "too short"),
        ("sea.npy --clutter absent.npy", "absent.npy"),
        ("sea.npy --clutter real.npy -o real.npy", "also an input"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(options, cause, capsys, folder):
    assert main(["detect", *options.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and len(list(folder.iterdir())) == 3
