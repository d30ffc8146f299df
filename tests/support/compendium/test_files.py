from pathlib import Path

import pytest

from seaclutter.compendium.files import write_whole


def test_text_is_utf8_with_its_line_ends(tmp_path):
    write_whole(tmp_path / "a.txt", "σ\r\nμ\n")
    assert (tmp_path / "a.txt").read_bytes() == b"\xcf\x83\r\n\xce\xbc\n"


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path, monkeypatch):
    target = tmp_path / "a.txt"
    target.write_text("earlier")

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError("no space left")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        write_whole(target, "later")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "earlier"


def test_a_file_is_made_in_its_own_folder_with_the_usual_permissions(tmp_path, monkeypatch):
    drafts, rename = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda old, new: drafts.append(old) or rename(old, new))
    write_whole(tmp_path / "ours", "")
    (tmp_path / "plain").touch()
    assert [draft.parent for draft in drafts] == [tmp_path]
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "plain").stat().st_mode
