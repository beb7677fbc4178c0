"""A scripted OpenAI-compatible server on loopback. It tests plumbing, never accuracy."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Received:
    path: str
    headers: dict[str, str]  # names in lower case
    body: dict[str, Any]

    @property
    def prompt(self) -> str:
        return self.body["messages"][0]["content"]


@dataclass
class Response:
    body: Any  # JSON data, or bytes to send as they are
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


HANG_UP = Response(None)


def completion(content, *, finish_reason="stop", prompt_tokens=2_000, **message) -> Response:
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Response({"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 50}})


def late_error(body) -> Response:
    """An error that comes with the status 200, as OpenRouter's do once the model has started."""
    return Response(body, 200, {"retry-after-ms": "1"})


def error(status, message, headers=None, **details) -> Response:
    """An error in OpenAI's form. Its default header keeps the SDK's retries quick."""
    return Response({"error": {"message": message, **details}}, status, headers or {"retry-after-ms": "1"})


Answer = str | Response | Callable[[Received], str | Response]


class MockEndpoint:
    """Gives ``answers`` in turn, repeating the last, and keeps what it is sent in ``received``.

    with MockEndpoint("a reply") as server:
        TabSenseClassifier(llm="openai:any", base_url=server.url)
    """

    def __init__(self, *answers: Answer) -> None:
        self.answers = list(answers)
        self.received: list[Received] = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def prompts(self) -> list[str]:
        return [request.prompt for request in self.received]

    def _respond(self, request: Received) -> Response:
        with self._lock:
            self.received.append(request)
            answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        answer = answer(request) if callable(answer) else answer
        return completion(answer) if isinstance(answer, str) else answer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Received(self.path, headers, body))
        if response is HANG_UP:
            return
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        for name, value in (usual | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Keep the tests' output clean."""
