"""A notebook's parameters, and the paper's settings among them.

JupyterLab saves an edited parameters cell within minutes, so the cell cannot say what the paper's
settings were. A copy of them is kept in the notebook's metadata.
"""

import ast
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .places import NOTEBOOKS

FREE = {"seed", "output", "data", "width"}
"""Parameters that no claim depends on."""


def defaults(path: Path) -> dict[str, Any]:
    """The names and values in a notebook's parameters cell, which must hold only literals."""
    found = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if "parameters" not in cell["metadata"].get("tags", ()):
            continue
        for statement in ast.parse("".join(cell["source"])).body:
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    with suppress(ValueError):
                        found[name] = ast.literal_eval(value)
                        continue
            # A value derived there would keep its default when a parameter changes.
            raise ValueError(
                f"{path.name}: `{ast.unparse(statement)}` in the parameters cell is no literal"
            )
    return found


def passable(name: str, value: Any) -> Any:
    """A value as a notebook receives it, which is as JSON gives it back."""
    try:
        return json.loads(json.dumps(value))
    except TypeError:
        raise ValueError(
            f"{name} cannot be {value!r}: a parameter is a real number, text, True, False, None, "
            "or a list or dict of those"
        ) from None


def takes_recordings(path: Path) -> bool:
    """Whether a notebook is run a second time, on the folder of recordings."""
    return {"data", "output"} <= defaults(path).keys()


def paper_settings(path: Path) -> dict[str, Any]:
    """Each parameter's value in the metadata or, if that lacks it, in the parameters cell."""
    metadata = json.loads(path.read_bytes())["metadata"]
    kept = metadata.get("paper_settings", {}).get(path.stem, {})  # a renamed copy starts afresh
    return {
        name: ast.literal_eval(kept[name]) if name in kept else value
        for name, value in defaults(path).items()
        if name not in FREE
    }


def file_in(parameters: Mapping[str, Any]) -> Path | None:
    """The path that the ``file`` parameter gives, alone or within a dict."""
    given = parameters.get("file")
    path = given.get("path") if isinstance(given, dict) else given
    return None if path is None else Path(str(path)).expanduser()


def as_metadata(path: Path, settings: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Settings in the form that `paper_settings` reads."""
    return {path.stem: {name: repr(value) for name, value in settings.items() if name not in FREE}}


def changed_settings(stem: str, variables: Mapping[str, object]) -> str:
    """Words such as "a = 2.5, not 3.5" on each parameter that differs in the running notebook."""
    # JupyterLab and the runner both tell a kernel which notebook it serves.
    running = Path(os.environ.get("JPY_SESSION_NAME", ""))
    path = next(NOTEBOOKS.glob(f"[!.]*/{stem}.ipynb"), running)
    if path.stem != stem or not path.is_file():
        return ""
    return "; ".join(
        f"{name} = {variables[name]!r}, not {value!r}"
        for name, value in paper_settings(path).items()
        if _plain(variables.get(name, value)) != _plain(value)
    )


def _plain(value: Any) -> Any:
    """Tuples and arrays as lists, so that equal numbers compare equal."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple | range) else value
