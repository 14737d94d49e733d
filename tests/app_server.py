"""The app, served from a thread of the tests' own process."""

import threading
import time

import pytest

pytest.importorskip("shiny")

from costructure.app.server import application, listen, server_of  # noqa: E402

UPLOAD_LIMIT = 2 * 10**6
PATIENCE = 180  # Seconds. Nothing waits this long unless it has failed.


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def address():
    server = server_of(application(UPLOAD_LIMIT))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started)
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join(PATIENCE)
