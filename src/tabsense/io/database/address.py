"""A database's URL, held so that no message can show its password. Nothing heavy is imported here."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from tabsense.errors import SettingError
from tabsense.files import PathLike

_URL = re.compile(r"(?:jdbc:)?(?P<scheme>[a-z][a-z\d]+)(?:\+\w+)?://(?P<rest>.*)", re.DOTALL | re.IGNORECASE)
# A path keeps one slash of the two.
_BEFORE_HOST = re.compile(r"(?<=\w\w:/)/?[^:/\s]*:(?P<secret>.*)@", re.DOTALL)
_PARAMETER = re.compile(r"(?:password|pwd)\s*=\s*(?P<secret>'[^']*'|[^&]+)", re.IGNORECASE)
_HIDDEN = "***"


class ServerAddress(os.PathLike[str]):
    """A PostgreSQL URL. As text, and as a path, it has neither its password nor its parameters."""

    def __init__(self, after_scheme: str) -> None:
        self.url = f"postgresql://{after_scheme}"
        before_host = _BEFORE_HOST.search(self.url)
        if before_host and not set("@/").isdisjoint(before_host["secret"]):
            # The driver would take part of the password for the host, and look that name up.
            raise SettingError(
                "In a URL's password or parameters, write @ as %40 and / as %2F. Or leave the password out, "
                "and set PGPASSWORD."
            )

    def __fspath__(self) -> str:
        return without_passwords(self.url).replace(f":{_HIDDEN}@", "@").partition("?")[0]

    __str__ = __repr__ = __fspath__

    def hiding_password(self, message: str) -> str:
        """A driver quotes the parts of a URL that it cannot parse."""
        for secret in (
            found["secret"] for kind in (_BEFORE_HOST, _PARAMETER) for found in kind.finditer(self.url)
        ):
            for spelling in filter(None, (secret, unquote(secret))):
                message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", _HIDDEN, message)
        return message


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def locate(table: PathLike) -> PathLike:
    """A URL as a server's address, or as the file that it names. Any other path is returned as it is."""
    if not isinstance(table, str):
        return table
    if not (url := _URL.match(table)):
        if _PARAMETER.search(table) and not Path(table).exists():
            raise SettingError("Give the database as a URL, such as postgresql://user@host/name.")
        return table
    match url["scheme"].lower():
        case "postgresql" | "postgres":
            return ServerAddress(url["rest"])
        case "sqlite" | "duckdb":  # as in SQLAlchemy, a third slash ends the empty host
            return Path(url["rest"].removeprefix("/"))
    raise SettingError(
        f"A {url['scheme']}:// address cannot be read. Name a file, a folder of Parquet files, a DuckDB or "
        "SQLite file, or a postgresql:// URL."
    )


def without_passwords(text: str) -> str:
    for pattern in (_BEFORE_HOST, _PARAMETER):
        for found in reversed(list(pattern.finditer(text))):
            text = text[: found.start("secret")] + _HIDDEN + text[found.end("secret") :]
    return text
