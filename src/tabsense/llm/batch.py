"""Requests left in a folder, for a chat, a script or a batch API to answer later."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from tabsense.errors import LanguageModelError, SettingError
from tabsense.files import write_file
from tabsense.llm.replies import read_pasted
from tabsense.llm.writer import Reply, Request, reply_from

REQUEST_SUFFIX, REPLY_SUFFIX = ".request.txt", ".reply.txt"


class BatchFolder:
    """A request's name comes from its text, so a reply is never taken for that of another request."""

    recipient = ""
    is_live = True

    def __init__(self, path: str) -> None:
        self._folder = Path(path).expanduser()
        self.name = f"batch:{path}"

    def write(self, requests: Sequence[Request], *, refresh: bool = False) -> list[Reply]:
        names = [_name(request) for request in requests]
        texts = [self._reply_text(name) for name in names]
        waiting = {
            name: request.prompt
            for name, request, text in zip(names, requests, texts, strict=True)
            if not text.strip()
        }
        if not waiting:
            return [reply_from(text) for text in texts]
        self._leave(waiting)
        raise LanguageModelError(
            f"Requests are waiting in {self._folder}. Save a model's answer to each NAME{REQUEST_SUFFIX} "
            f"beside it as NAME{REPLY_SUFFIX}, then run this again."
        )

    def replies(self) -> list[Path]:
        return sorted(self._folder.glob(f"*{REPLY_SUFFIX}"))

    def _reply_text(self, name: str) -> str:
        file = self._folder / f"{name}{REPLY_SUFFIX}"
        return read_pasted(file) if file.exists() else ""

    def _leave(self, prompts: dict[str, str]) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # requests can hold the user's rows
            for name, prompt in prompts.items():
                write_file(self._folder / f"{name}{REQUEST_SUFFIX}", prompt)
        except OSError as error:
            raise SettingError(
                f"Cannot write requests to the folder {self._folder}: {error.strerror}."
            ) from error


def _name(request: Request) -> str:
    return f"{hashlib.sha256(request.prompt.encode()).hexdigest()[:12]}-{request.sample + 1}"
