"""The pip and conda stacks must stay in step."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
PIP_NAMES = {"matplotlib-base": "matplotlib", "pysoundfile": "soundfile", "python-build": "build"}
CONDA_ONLY = {"python", "make", "pip", "editables"}


def specifiers(lines):
    parsed = [Requirement(line) for line in lines if not line.startswith(("#", "seaclutter"))]
    return {canonicalize_name(PIP_NAMES.get(r.name, r.name)): r.specifier for r in parsed}


def needed(extras):
    return specifiers(PROJECT["dependencies"] + [line for name in extras for line in EXTRAS[name]])


def test_conda_has_the_same_stack():
    *packages, by_pip = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    assert by_pip == {"pip": ["-e ."]}
    conda = specifiers(packages)
    shared = {name: spec for name, spec in conda.items() if name not in CONDA_ONLY}
    assert shared == needed(set(EXTRAS) - {"bench", "browser", "pins"})


def test_everything_is_pinned_to_a_version_it_allows():
    pins = specifiers((ROOT / "constraints.txt").read_text("utf-8").splitlines())
    for name, allowed in needed(EXTRAS).items():
        (pin,) = pins[name]
        assert pin.operator == "==" and pin.version in allowed, name


def test_no_nbconvert_that_crashes_the_report():
    allowed = needed([])["nbconvert"]
    assert "7.16.4" not in allowed and "7.16.5" in allowed


@pytest.mark.skipif(os.name != "posix" or not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("holds_this_checkout", [True, False])
def test_make_uses_a_conda_environment_only_if_it_holds_this_checkout(
    holds_this_checkout, tmp_path
):
    (tmp_path / "bin").mkdir()
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "conda-meta" / "papermill-2.7.json").touch()
    python = tmp_path / "bin" / "python"
    python.write_text(
        f'#!/bin/sh\nexec {sys.executable} {"" if holds_this_checkout else "-S"} "$@"'
    )
    python.chmod(0o755)
    variables = {"PATH": os.environ["PATH"], "CONDA_PREFIX": str(tmp_path)}
    command = ["make", "--dry-run", "--always-make", "figures"]
    plan = subprocess.check_output(command, cwd=ROOT, env=variables, text=True)
    assert (str(tmp_path) in plan) == holds_this_checkout
    assert ("-m venv" in plan) != holds_this_checkout
