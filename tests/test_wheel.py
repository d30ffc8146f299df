"""The built wheel, installed outside the checkout, carries all that its commands need."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np

import seaclutter as sc

ROOT = Path(__file__).resolve().parents[1]


def test_fit_report_and_figures_from_an_installed_wheel(tmp_path):
    def run(*command):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        variables["JUPYTER_PATH"] = str(Path(sys.prefix, "share", "jupyter"))  # nbconvert's data
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", ROOT)
    venv.create(home := tmp_path / "environment", symlinks=os.name == "posix")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    python, command = Path(paths["scripts"], "python"), Path(paths["scripts"], "seaclutter")
    (wheel,) = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        held = archive.namelist()
    notebooks = [ROOT / "notebooks/report.ipynb", *ROOT.glob("notebooks/[!.]*/*.ipynb")]
    bundled = {f"seaclutter/bundled/{path.relative_to(ROOT).as_posix()}" for path in notebooks}
    assert {name for name in held if name.endswith(".ipynb")} == bundled
    assert [name for name in held if "support" in name.split("/")] == []
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", wheel
    )
    # This lends the dependencies, but not the .pth file beside them that leads to the checkout.
    Path(paths["purelib"], "lent.pth").write_text(str(Path(np.__file__).parents[1]))
    assert run(python, "-c", "import seaclutter; print(seaclutter.__file__)").startswith(str(home))

    np.save(tmp_path / "x.npy", x := sc.Pareto(2.5, 0.3).rvs(2000, rng=0))
    (found,) = json.loads(run(command, "fit", "x.npy", "--json"))
    assert np.isclose(found["parameters"]["a"], sc.fit_pareto(x).model.a)
    run(command, "report", "x.npy")
    assert f"a = {found['parameters']['a']:.3g}" in (tmp_path / "x.html").read_text("utf-8")
    # Figure 8 needs a summary and a published table as well as its notebook.
    run(command, "figures", "reverberation/fig08", "clutter/fig10", "-o", "out")
    assert (tmp_path / "out/clutter/fig10_ipix.png").is_file()
    (table,) = tmp_path.glob("out/reverberation/fig08_fish_school.table.csv")
    assert table.read_text("utf-8").endswith(",measured\n")
