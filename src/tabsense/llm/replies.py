"""Replies pasted from a chat, or rules that a person wrote."""

import re
from collections.abc import Sequence
from pathlib import Path

from tabsense.errors import LanguageModelError, SettingError
from tabsense.files import read_text
from tabsense.llm.writer import Reply, Request, reply_from

DIVIDER = "====="


class RepliesFile:
    recipient = ""
    is_live = False

    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser()
        self.name = f"replies:{path}"

    def write(self, requests: Sequence[Request], *, refresh: bool = False) -> list[Reply]:
        parts = re.split(rf"^[ \t]*{DIVIDER}=*[ \t]*$", read_pasted(self._path), flags=re.MULTILINE)
        replies = [reply_from(part) for part in parts if part.strip()]
        if not replies:
            raise LanguageModelError(f"{self._path} is empty. Paste the model's whole answer into it.")
        return replies


def read_pasted(path: Path) -> str:
    try:
        return re.sub(r"\r\n?", "\n", read_text(path))
    except OSError as error:
        raise SettingError(f"Cannot read the replies in {path}: {error.strerror}.") from error
