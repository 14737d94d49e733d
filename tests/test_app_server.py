"""Who may talk to the app, what it stores, and how the command starts."""

import json
import sys
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest
from app_server import PATIENCE, UPLOAD_LIMIT, address, eventually  # noqa: F401

from costructure.app import server
from costructure.cli import main

websockets = pytest.importorskip("websockets")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def ask(address, path="/", body=None, **headers):  # noqa: F811
    with closing(HTTPConnection(address, timeout=PATIENCE)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection.getresponse().status


@contextmanager
def session(address, origin=None):  # noqa: F811
    """The id of a session, and its socket."""
    from websockets.sync.client import connect

    with connect(f"ws://{address}/websocket/", origin=origin, proxy=None) as socket:
        id = json.loads(socket.recv(PATIENCE))["config"]["sessionId"]
        socket.send(json.dumps({"method": "init", "data": {}}))
        read_until(socket, '"values"')
        yield id, socket


def read_until(socket, text):
    while text not in socket.recv(PATIENCE):
        pass


def test_only_its_own_page_is_answered(address):  # noqa: F811
    assert ask(address) == ask(address, Origin=f"http://{address}") == 200
    assert ask(address, Host="elsewhere.example") == 403
    assert ask(address, Host="localhost.elsewhere.example") == 403
    assert ask(address, Origin="http://127.0.0.1:1") == 403
    with pytest.raises(websockets.InvalidStatus, match="403"), session(address, "http://a.example"):
        pass


def test_an_upload_is_limited_confined_and_removed(address, scratch):  # noqa: F811
    def stored():
        return [path for path in scratch.rglob("*") if path.is_file()]

    with session(address) as (id, _):
        assert ask(address, f"/upload/{id}?name=big.csv", b"1" * (UPLOAD_LIMIT + 1)) == 413
        assert ask(address, f"/session/{id}/upload/job", b"1") in (404, 405)
        assert ask(address, "/upload/unknown?name=a.csv", b"1") == 404
        assert not stored()
        assert ask(address, f"/upload/{id}?name=../../a.csv", b"1" * UPLOAD_LIMIT) == 200
        [path] = stored()
        assert path.name == "a.csv" and path.parents[1].name.startswith("costructure-app-")
    eventually(lambda: not path.parents[1].exists())


def test_a_path_that_the_browser_names_is_not_opened(address, tmp_path):  # noqa: F811
    (path := tmp_path / "private.csv").write_text("a,b\n1,2\n3,5\n")
    with session(address) as (_, socket):
        action = {"upload": {"arguments": [str(path), ""]}}
        socket.send(json.dumps({"method": "update", "data": action}))
        read_until(socket, "The file did not arrive")


def test_it_listens_on_loopback_and_steps_aside_from_a_busy_port(monkeypatch, capsys):
    with server.listen(0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        assert main(["app", "--port", str(port), "--no-browser"]) == 2
        assert f"Port {port} cannot be used" in capsys.readouterr().err
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with server.listen(None) as other:
            assert other.getsockname()[1] != port


def test_without_shiny_the_error_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "shiny", None)
    assert main(["app"]) == 2
    assert "[app]" in capsys.readouterr().err
