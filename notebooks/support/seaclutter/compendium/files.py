"""Writing a file whole or not at all."""

from pathlib import Path
from uuid import uuid4


def write_whole(path: str | Path, content: str | bytes) -> None:
    """Write a file so that an interruption leaves the earlier version, never a part of the new.

    Parameters
    ----------
    path : str or Path
        The file to write. Missing folders are made.
    content : str or bytes
        Text is written as UTF-8, with its line ends as given.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from seaclutter.compendium.files import write_whole
    >>> path = pathlib.Path(tempfile.mkdtemp(), "new", "note.txt")
    >>> write_whole(path, "whole")
    >>> path.read_text()
    'whole'
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The draft lies beside its target: a rename is atomic only within one file system, and a file
    # made in a private folder can keep that folder's permissions.
    draft = path.with_name(f".draft-{uuid4().hex}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
