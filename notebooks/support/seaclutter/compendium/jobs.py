"""Finding the notebooks, and deciding which runs of them are wanted and where they go."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .parameters import defaults, file_in, passable, takes_recordings
from .places import MEASURED


@dataclass(frozen=True)
class Job:
    """One run of a notebook. Its results go into ``folder``, and it is kept as ``executed``."""

    notebook: Path
    folder: Path
    executed: Path
    parameters: dict[str, Any]

    @property
    def name(self) -> str:
        """Such as ``clutter/fig01_density`` or ``measured/false_alarms``."""
        return f"{self.folder.name}/{self.notebook.stem}"


def discover(notebooks: Path, names: Sequence[str] = ()) -> list[Path]:
    """The notebooks that ``names`` pick or, without names, all that have results to save.

    A name is a file, a folder (``clutter``), or the start of a stem with or without its folder
    (``fig09_rrmse``, ``clutter/fig09``).
    """
    found = sorted(notebooks.glob("[!.]*/*.ipynb"))
    if not names:
        return [path for path in found if "output" in defaults(path)]
    picked = []
    for name in names:
        if name.endswith(".ipynb") and Path(name).is_file():
            picked.append(Path(name).resolve())
            continue
        start = Path(name).as_posix().removeprefix("notebooks/").removesuffix(".ipynb")
        whole_words = re.compile(rf"(^|/){re.escape(start)}[/_.]")
        matches = [path for path in found if whole_words.search(f"{path.parent.name}/{path.name}")]
        if not matches:
            folders = ", ".join(dict.fromkeys(path.parent.name for path in found))
            raise ValueError(
                f"no notebook is named {name!r}; give a folder ({folders}), "
                "or a notebook as in clutter/fig09"
            )
        picked += matches
    return list(dict.fromkeys(picked))


def plan(
    notebooks: Sequence[Path],
    output: Path,
    data: Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    *,
    in_place: bool = False,
) -> list[Job]:
    """A job for each notebook, and a second on the recordings if it has a ``data`` parameter.

    Parameters
    ----------
    notebooks : list of Path
    output : Path
        Results go into a folder under it that is named as the notebook's, or ``measured``.
    data : Path, optional
        The folder of recordings.
    parameters : dict, optional
        Each goes to the notebooks that have it, and one that none has is refused.
    in_place : bool
        Refresh the notebooks themselves instead of keeping executed copies beside the results.
    """
    parameters = {name: passable(name, value) for name, value in (parameters or {}).items()}
    known = {path: defaults(path) for path in notebooks}
    settable = {name for names in known.values() for name in names} - {"data", "output"}
    if unknown := parameters.keys() - settable:
        raise ValueError(
            f"{min(unknown)!r} is not a parameter of the chosen notebooks; "
            f"there are: {', '.join(sorted(settable)) or 'none'}"
        )
    if file := file_in(parameters):  # a kernel starts in an empty folder
        if not file.is_file():
            raise ValueError(f"there is no file {file}")
        given, whole = parameters["file"], str(file.resolve())
        parameters["file"] = given | {"path": whole} if isinstance(given, dict) else whole
    jobs = []
    for path, names in known.items():
        own = {name: value for name, value in parameters.items() if name in names}
        folder = output.resolve() / path.parent.name
        executed = path if in_place else folder / path.name
        if not in_place and executed == path.resolve():
            raise ValueError(f"{output} holds the notebooks themselves; choose another folder")
        jobs.append(Job(path, folder, executed, own))
        if data is not None and takes_recordings(path):
            folder = folder.with_name(MEASURED)
            jobs.append(Job(path, folder, folder / path.name, own | {"data": str(data.resolve())}))
    return jobs
