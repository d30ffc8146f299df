import pytest

from seaclutter.compendium.jobs import discover, plan


@pytest.fixture
def notebooks(write_notebook, tmp_path):
    write_notebook("radar/fig1_law", "seed = 0\noutput = None")
    write_notebook("radar/fig10_fit", "data = None\noutput = None")
    write_notebook("sonar/fig1_wave", "output = None")
    write_notebook("lessons/1_why", "seed = 0")
    write_notebook("radar/.ipynb_checkpoints/fig1_law-checkpoint", "output = None")
    write_notebook(".ipynb_checkpoints/report-checkpoint", "output = None")
    write_notebook("report", "output = None")
    return tmp_path / "notebooks"


@pytest.mark.parametrize(
    ("names", "stems"),
    [
        ([], {"fig1_law", "fig10_fit", "fig1_wave"}),
        (["fig1"], {"fig1_law", "fig1_wave"}),
        (["radar/fig1"], {"fig1_law"}),
        (["notebooks/radar/fig1_law.ipynb"], {"fig1_law"}),
        (["sonar/", "lessons"], {"fig1_wave", "1_why"}),
    ],
)
def test_names_pick_notebooks(notebooks, names, stems):
    assert {path.stem for path in discover(notebooks, names)} == stems


def test_an_unknown_name_is_refused(notebooks):
    with pytest.raises(ValueError, match=r"no notebook is named 'fig2'.*radar"):
        discover(notebooks, ["fig2"])


def test_only_a_notebook_with_a_data_parameter_also_runs_on_recordings(notebooks, tmp_path):
    jobs = plan(discover(notebooks), tmp_path / "out", tmp_path, {"seed": 1})
    assert {job.name: job.parameters for job in jobs} == {
        "radar/fig1_law": {"seed": 1},
        "radar/fig10_fit": {},
        "measured/fig10_fit": {"data": str(tmp_path)},
        "sonar/fig1_wave": {},
    }


@pytest.mark.parametrize("name", ["sead", "output", "data"])
def test_a_parameter_that_cannot_be_set_is_refused(notebooks, tmp_path, name):
    with pytest.raises(ValueError, match=f"'{name}' is not a parameter.*seed"):
        plan(discover(notebooks), tmp_path / "out", parameters={name: 1})


def test_a_file_is_found_from_the_working_folder(write_notebook, tmp_path, monkeypatch):
    path = write_notebook("radar/a", "file = None")
    monkeypatch.chdir(tmp_path)
    (own := tmp_path / "own.npy").touch()
    for given, found in [
        ("own.npy", str(own)),
        ({"path": "own.npy", "iq": True}, {"path": str(own), "iq": True}),
    ]:
        (job,) = plan([path], tmp_path / "out", parameters={"file": given})
        assert job.parameters == {"file": found}
    with pytest.raises(ValueError, match=r"no file other\.npy"):
        plan([path], tmp_path / "out", parameters={"file": "other.npy"})


def test_copies_never_land_on_the_notebooks_themselves(notebooks):
    with pytest.raises(ValueError, match="holds the notebooks themselves"):
        plan(discover(notebooks), notebooks, parameters={"seed": 1})
