"""Serve the app on this computer alone."""

import os
import socket
import webbrowser
from pathlib import Path

import uvicorn
from shiny import App, Inputs, Outputs, Session
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from costructure.errors import InputError
from costructure.plots import offline

from . import page
from .guard import only_local
from .state.uploads import UPLOAD_LIMIT_MB, place_for
from .tab import Tab

HOST = "127.0.0.1"
DEFAULT_PORT = 8765


def serve(port: int | None = None, browser: bool = True) -> None:
    """Run until Ctrl+C."""
    with listen(port) as listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        server = server_of(application())
        print(f"The app is at {address}\nLeave this window open. Ctrl+C stops it.", flush=True)
        if browser:
            webbrowser.open(address)
        server.run([listener])


def listen(port: int | None) -> socket.socket:
    """Port 0 is any that is free."""
    try:
        return socket.create_server((HOST, DEFAULT_PORT if port is None else port))
    except OverflowError:
        raise InputError(f"--port must lie between 0 and 65535, not {port}.") from None
    except OSError as error:
        if port is None:
            return listen(0)
        raise InputError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). "
            "Give another --port, or leave it out to get a free one."
        ) from error


def server_of(app: ASGIApp) -> uvicorn.Server:
    # With no deadline for pings, a tab keeps its work while the computer sleeps.
    config = uvicorn.Config(
        app, log_level="warning", ws_ping_timeout=None, timeout_graceful_shutdown=5
    )
    return uvicorn.Server(config)


def application(upload_limit: int = UPLOAD_LIMIT_MB * 10**6) -> ASGIApp:
    tabs: dict[str, Tab] = {}

    def start(input: Inputs, output: Outputs, session: Session) -> None:
        tabs[session.id] = tab = Tab(session)
        session.on_ended(lambda: tabs.pop(session.id).close())
        page.connect(tab)

    async def upload(request: Request) -> Response:
        """Shiny's own upload has no limit, and lets the browser name the path to read."""
        if (tab := tabs.get(request.path_params["session"])) is None:
            return PlainTextResponse("This page has lost its session. Reload it.", 404)
        path = place_for(request.query_params.get("name", ""), tab.folder)
        if await _stored(request, path, upload_limit):
            return PlainTextResponse(tab.ticket_for(path))
        path.unlink(missing_ok=True)
        return PlainTextResponse(f"A file may have at most {upload_limit / 10**6:g} MB.", 413)

    shiny = App(page.layout(), start, static_assets={"/static": Path(__file__).parent / "static"})
    routes = [
        Route("/upload/{session}", upload, methods=["POST"]),
        Route("/session/{session}/upload/{job:path}", Response(status_code=404)),
        Route("/figures.js", Response(offline.script(), media_type="text/javascript")),
        Mount("/", shiny),
    ]
    return only_local(Starlette(routes=routes))


async def _stored(request: Request, path: Path, limit: int) -> bool:
    """The bytes are counted as they come, since a stated length may be false or absent."""
    try:
        with path.open("wb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > limit:
                    return False
                file.write(chunk)
    except ClientDisconnect:
        return False
    return True
