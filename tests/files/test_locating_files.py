"""Paths and URLs."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pipeline.files import download, fetch
from pipeline.portable.errors import DataError

BODY = b"a,b\n1,2\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if "absent" in self.path else 200)
        self.send_header("Content-Length", str(len(BODY) + 100 * ("cut" in self.path)))
        self.end_headers()
        self.wfile.write(BODY)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_keeps_its_name(site):
    path = fetch(f"{site}/data/café sales.csv?raw=1")
    assert (path.name, path.read_bytes()) == ("café sales.csv", BODY)


@pytest.mark.parametrize(("name", "message"), [("cut.csv", "cut off"), ("absent.csv", "404")])
def test_a_failed_download_leaves_no_file(site, tmp_path, name, message):
    with pytest.raises(DataError, match=message):
        fetch(f"{site}/{name}")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_checksum_is_checked(site, tmp_path):
    with pytest.raises(DataError, match="checksum"):
        download(f"{site}/a.csv", tmp_path / "a.csv", "0" * 64)
    assert not list(tmp_path.iterdir())
    download(f"{site}/a.csv", tmp_path / "a.csv", hashlib.sha256(BODY).hexdigest())
    assert (tmp_path / "a.csv").read_bytes() == BODY


def test_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.csv").write_bytes(BODY)
    assert fetch("~/a.csv") == tmp_path / "a.csv"
    for location, message in [("~/b.csv", "no file"), ("~", "folder"), ("s3://a/b", "http")]:
        with pytest.raises(DataError, match=message):
            fetch(location)
