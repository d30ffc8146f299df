"""`seaclutter data`, against a server of our own on loopback."""

import hashlib
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from seaclutter.cli import main
from seaclutter.compendium import downloads as module

CONTENT = b"1 2\n3 4\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves tmp_path/served, and stands in for the whole list of recordings."""
    served = tmp_path / "served"
    served.mkdir()
    for name in ("a.txt", "b.txt"):
        (served / name).write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        address, sha256 = (
            f"http://127.0.0.1:{http.server_port}",
            hashlib.sha256(CONTENT).hexdigest(),
        )
        listed = {
            name: module.Download(f"radar/{name}", "The owner", sha256, f"{address}/{name}")
            for name in ("a.txt", "b.txt")
        }
        monkeypatch.setattr(module, "downloads", lambda: listed)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield http
        http.shutdown()


def fetch(tmp_path):
    return main(["data", "--data", str(tmp_path / "data")])


def fetched(tmp_path):
    return {path.name: path.read_bytes() for path in tmp_path.glob("data/radar/*")}


def test_only_missing_or_damaged_files_are_fetched(server, tmp_path, capsys):
    assert fetch(tmp_path) == 0
    (tmp_path / "data/radar/a.txt").write_text("cut")
    (tmp_path / "served/b.txt").unlink()
    assert fetch(tmp_path) == 0
    assert fetched(tmp_path) == {"a.txt": CONTENT, "b.txt": CONTENT}
    assert "present  radar/b.txt" in capsys.readouterr().out


def test_a_download_has_the_permissions_of_any_new_file(server, tmp_path):
    fetch(tmp_path)
    usual = (tmp_path / "served/a.txt").stat().st_mode
    assert (tmp_path / "data/radar/a.txt").stat().st_mode == usual


@pytest.mark.parametrize(("content", "cause"), [(b"other", "wrong hash"), (None, "404")])
def test_a_bad_download_leaves_no_file(server, tmp_path, capsys, content, cause):
    served = tmp_path / "served/a.txt"
    served.write_bytes(content) if content else served.unlink()
    assert fetch(tmp_path) == 1
    assert fetched(tmp_path) == {"b.txt": CONTENT}
    assert re.search(rf"a\.txt\n  \(.*{cause}", capsys.readouterr().err)


def test_offline_it_says_what_to_fetch_and_where_to_put_it(server, tmp_path, capsys):
    server.shutdown()
    server.server_close()
    assert fetch(tmp_path) == 1
    message = capsys.readouterr().err
    for name in ("a.txt", "b.txt"):
        assert f"{server.server_port}/{name}\n  as {tmp_path / 'data/radar' / name}" in message


def test_every_address_is_pinned_to_a_commit_and_ends_in_its_file():
    for file, download in module.downloads().items():
        name = re.escape(file.partition("/")[2])
        assert re.fullmatch(rf"https://.+/[0-9a-f]{{40}}/(.+/)?{name}", download.url)
