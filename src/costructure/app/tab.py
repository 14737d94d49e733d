"""What the steps of one browser tab share. Nothing is shared between tabs."""

import secrets
import tempfile
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from shiny import Session, reactive, render, ui
from shiny.types import SilentException
from starlette.requests import Request as WebRequest
from starlette.responses import JSONResponse, Response

from costructure.errors import Cancelled
from costructure.plots import offline
from costructure.report import CAPTIONS

from .jobs import Jobs, Worker, message_of
from .state.mistakes import Mistake
from .state.plan import Plan
from .state.request import Request, request_of
from .state.results import Result, Screened
from .state.table import Table
from .state.workspace import Workspace

Subject = TypeVar("Subject")


class Tab:
    def __init__(self, session: Session) -> None:
        self.session, self.input = session, session.input
        self._folder = tempfile.TemporaryDirectory(
            prefix="costructure-app-", ignore_cleanup_errors=True
        )
        self.folder = Path(self._folder.name)
        self._uploads: dict[str, Path] = {}
        self.analyses, self.readings, self._drawing = Jobs(), Jobs(), Worker()

        self.workspace = reactive.value(Workspace())
        self.table: reactive.Value[Table | None] = reactive.value(None)
        self.tuned: reactive.Value[Result | None] = reactive.value(None)
        self.shown: reactive.Value[Result | None] = reactive.value(None)  # Or picked by eye.
        self.screened: reactive.Value[Screened | None] = reactive.value(None)
        self._mistakes: dict[str, reactive.Value[str]] = {}
        self._raised: list[str] = []
        self.refusals = reactive.value(0)  # A control that was refused is drawn afresh.

        @reactive.calc
        def request() -> Request | Mistake:
            table = self.table()
            try:
                if table is None:
                    raise Mistake("data", "There are no data yet. Start at step 1.")
                return request_of(table, self.plan)
            except Mistake as mistake:
                return mistake

        self.request = request

    def close(self) -> None:
        for worker in (self.analyses, self.readings, self._drawing):
            worker.close()
        self._folder.cleanup()

    @property
    def plan(self) -> Plan:
        return self.workspace().plan

    def edit(self, plan: Plan) -> None:
        self.workspace.set(self.workspace().with_plan(plan))

    def ready_request(self) -> Request:
        """The current request, or its mistake beside the button that asked for it."""
        if isinstance(request := self.request(), Mistake):
            raise Mistake("", str(request))
        return request

    def is_current(self, request: Request) -> bool:
        current = self.request()
        return isinstance(current, Request) and request.matches(current)

    def go_to(self, step: str) -> None:
        ui.update_navset("step", step, self.session)

    def on(self, action: str) -> Callable[[Callable[..., object]], None]:
        """Handle a control of `controls`, with its keys and then its value as the arguments.

        A mistake is shown beside the control that it names, or else beside this one.
        """

        def register(handle: Callable[..., object]) -> None:
            @reactive.effect
            @reactive.event(self.input[action])
            def react() -> None:
                while self._raised:
                    self.mistake(self._raised.pop()).set("")
                try:
                    handle(*self.input[action]()["arguments"])
                except SilentException:  # The control belongs to something that has since gone.
                    pass
                except Exception as error:  # Shiny would end the session, and lose the work.
                    self._raised.append(self.complain(error, action))
                    self.refusals.set(self.refusals() + 1)

        return register

    def mistake(self, control: str) -> reactive.Value[str]:
        """The text of `controls.mistake(control)`."""
        if control not in self._mistakes:
            text = self._mistakes[control] = reactive.value("")

            @self.session.output(id=f"mistake_{control}", suspend_when_hidden=False)
            @render.text
            def message() -> str:
                return text()

        return self._mistakes[control]

    def complain(self, error: Exception, control: str) -> str:
        control = getattr(error, "control", "") or control
        self.mistake(control).set(message_of(error).replace(str(self.folder), "…"))
        return control

    def analyse(
        self, title: str, control: str, work: Callable[[], Any], done: Callable[[Any], object]
    ) -> None:
        """Start long work, which shows its progress and can be cancelled."""
        if self.analyses.busy:
            raise Mistake(control, "Other work is running. Wait for it, or cancel it.")
        self.mistake(control).set("")
        self.analyses.start(title, work, done, lambda error: self.complain(error, control))

    def ticket_for(self, path: Path) -> str:
        """The browser refers to its upload by a ticket, and never by a path."""
        self._uploads[ticket := secrets.token_hex(8)] = path
        return ticket

    def uploaded(self, ticket: str, refusal: str) -> Path:
        if ticket not in self._uploads:
            raise Mistake("", refusal or "The file did not arrive. Choose it again.")
        return self._uploads.pop(ticket)

    def figure(self, kind: str, draw: Callable[[], Any], place: str = "") -> ui.Tag:
        """A figure that the page fetches. It is drawn in a thread, while the page goes on."""

        async def answer(_: WebRequest) -> Response:
            try:
                spec = await self._drawing.do(lambda: offline.spec_json(draw()))
            except Cancelled:
                return Response(status_code=204)
            except Exception as error:
                return JSONResponse({"refusal": message_of(error)})
            return Response(spec, media_type="application/json")

        address = self.session.dynamic_route(place or kind, answer)  # type: ignore[arg-type]
        return ui.tags.figure(
            ui.div("Drawing…", class_="drawing", data_figure=address),
            ui.tags.figcaption(CAPTIONS[kind]),
            id=f"figure_{place or kind}",
        )

    def download(
        self,
        id: str,
        name: str | Callable[[], str],
        subject: Callable[[], Subject],
        make: Callable[[Subject], str | bytes],
    ) -> None:
        """`subject` reads the tab's state at the click, and `make` then runs in a thread."""

        @self.session.output(id=id)
        @render.download_button(filename=name)
        async def send() -> AsyncIterator[str | bytes]:
            yield await self._drawing.do(partial(make, subject()))


def present(value: Subject | None) -> Subject:
    """The value. While it is None, the output that asks stays empty."""
    if value is None:
        raise SilentException
    return value
