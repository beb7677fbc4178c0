"""The page's addresses, and who may use them."""

import logging
import signal
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import msgspec
from flask import Flask, Response, abort, request, send_from_directory
from msgspec.structs import replace
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from tabsense.errors import SettingError, TabSenseError
from tabsense.files import MAX_TEXT_BYTES
from tabsense.label import views
from tabsense.label.finish import REPORT
from tabsense.label.journal import JournalError
from tabsense.label.session import Conflict, Session
from tabsense.label.setup import Pin, Setup
from tabsense.table.target.read import Kind

LOOPBACK = "127.0.0.1"
SESSION_HEADER = "X-Tabsense-Session"

_LONGEST_WAIT = 10  # seconds for which a request for news is held open
_N_THREADS = 16  # each visible tab keeps one waiting for news
_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

Body = TypeVar("Body")


class Answer(msgspec.Struct, forbid_unknown_fields=True):
    row: int
    label: str | None  # None skips the row
    seen: str | None = None


class Undo(msgspec.Struct, forbid_unknown_fields=True):
    decision: int


class Finish(msgspec.Struct, forbid_unknown_fields=True):
    table: str = "data"
    dialect: str = "duckdb"


class Change(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    """Only what the user has just changed, so that two tabs cannot undo each other's set-up."""

    task: str | None = None
    kind: Kind | None = None
    reply: str | None = None
    is_started: bool | None = None
    add_class: str | None = None
    remove_class: str | None = None
    rule: str | None = None
    correction: Pin | Literal["forbid", "free"] = "free"
    column: str | None = None  # the subject of the fields below
    direction: str | None = None
    meaning: str | None = None
    use: Literal["exclude", "include", "judge"] | None = None

    def applied_to(self, setup: Setup) -> Setup:
        texts = {"task": self.task and self.task.strip(), "reply": self.reply and self.reply.strip()}
        plain = texts | {"kind": self.kind, "is_started": self.is_started}
        setup = replace(setup, **{name: value for name, value in plain.items() if value is not None})
        if self.add_class is not None:
            setup = setup.with_class(self.add_class)
        if self.remove_class is not None:
            setup = setup.without_class(self.remove_class)
        if self.column is not None and self.meaning is not None:
            setup = setup.with_meaning(self.column, self.meaning)
        if self.rule is not None:
            setup = setup.with_correction(self.rule.strip(), self.correction)
        if self.column is not None and self.direction is not None:
            setup = setup.with_direction(self.column, self.direction)
        if self.column is not None and self.use is not None:
            setup = setup.with_use(self.column, self.use)
        return setup


def listen(session: Session, port: int = 0) -> tuple[str, Callable[[], None]]:
    """The page's address, and a function that serves it until the process is interrupted."""
    server = create_server(
        make_app(session), host=LOOPBACK, port=port, threads=_N_THREADS, max_request_body_size=MAX_TEXT_BYTES
    )
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait

    def stop(*_: object) -> None:
        session.close()  # waitress would wait for the requests that are waiting for news
        raise KeyboardInterrupt

    def serve() -> None:
        signal.signal(signal.SIGINT, stop)
        server.run()

    return f"http://{LOOPBACK}:{server.effective_port}/", serve


def make_app(session: Session) -> Flask:
    app = Flask(__name__)
    app.before_request(lambda: _refuse_strangers(session))
    app.after_request(_with_safe_headers)
    app.register_error_handler(TabSenseError, _explain)
    app.register_error_handler(HTTPException, _explain)

    def with_row(position: int | None, **more: Any) -> Response:
        return _json({"row": views.row(session, position), "state": views.state(session), **more})

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/state")
    def state() -> Response:
        session.wait_for_news(request.args.get("after", -1, int), _LONGEST_WAIT)
        return _json({"state": views.state(session)})

    @app.get("/api/row")
    def row() -> Response:
        if (position := request.args.get("position", type=int)) is None:
            return with_row(session.next_row())
        session.check_row(position)
        return with_row(position)

    @app.post("/api/label")
    def label() -> Response:
        answer = _body(Answer)
        session.check_row(answer.row)
        guess = views.guess(session, answer.row) if answer.label is not None else None
        session.decide(answer.row, answer.label, answer.seen)
        return with_row(session.next_row(), guess=guess)

    @app.post("/api/undo")
    def undo() -> Response:
        return with_row(session.undo(_body(Undo).decision))

    @app.get("/api/labels")
    def past_labels() -> Response:
        words, only = request.args.get("words", "").strip(), request.args.get("only", "")
        return _json(views.past_labels(session, words, only, request.args.get("pages", 1, int)))

    @app.get("/api/setup")
    def setup() -> Response:
        return _json(views.setup(session))

    @app.post("/api/setup")
    def change_setup() -> Response:
        change = _body(Change)
        if change.column is not None and change.column not in session.sheet.X.names:
            raise SettingError(f"The table has no column {change.column!r}.")
        session.set_up(change.applied_to)
        added = change.add_class and session.labels.setup.class_named(change.add_class)
        return _json({"state": views.state(session), "addedClass": added})

    @app.get("/api/request")
    def request_for_rules() -> Response:
        return _json({"request": session.request()})

    @app.post("/api/finish")
    def finish() -> Response:
        wanted = _body(Finish)
        session.finish(wanted.table, wanted.dialect)
        return _json({"state": views.state(session)})

    @app.get("/files/<name>")
    def download(name: str) -> Response:
        outcome = session.finisher.outcome
        if not outcome or name not in outcome.files:
            abort(404, "That file has not been made.")
        response = send_from_directory(session.finisher.folder.absolute(), name, as_attachment=name != REPORT)
        response.headers["Content-Security-Policy"] = _REPORT_POLICY
        return response

    return app


def _refuse_strangers(session: Session) -> None:
    """Any site that the user visits can make the browser send requests here, or point its own name here."""
    port = request.environ["SERVER_PORT"]
    if request.headers.get("Host") not in (f"{LOOPBACK}:{port}", f"localhost:{port}"):
        abort(403, f"This page is served only at http://{LOOPBACK}:{port}/.")
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
    if origin not in (None, f"http://{request.host}") or site not in (None, "same-origin", "none"):
        abort(403, "Requests from other sites are refused. Paste this address into the address bar.")
    # A form on another site cannot add this header, and a page from before a restart has the wrong one.
    if request.headers.get(SESSION_HEADER, None if request.method == "POST" else session.id) != session.id:
        abort(410, "The labelling page was restarted. Reload it.")


def _with_safe_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["Cache-Control"] = "no-store"
    if request.path.endswith(".js"):  # Windows may have registered another type, which no module can have
        response.mimetype = "text/javascript"
    return response


def _explain(error: Exception) -> tuple[Response, int]:
    if isinstance(error, HTTPException):
        return _json({"error": error.description}), error.code or 500
    status = 409 if isinstance(error, Conflict) else 507 if isinstance(error, JournalError) else 400
    return _json({"error": views.in_page_words(str(error))}), status


def _body(kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        abort(400, f"The request is malformed: {error}")


def _json(content: object) -> Response:
    return Response(
        msgspec.json.encode(content, enc_hook=lambda value: value.item()), mimetype="application/json"
    )
