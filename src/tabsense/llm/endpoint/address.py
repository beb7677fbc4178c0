"""Where requests go, and which credentials may go with them."""

import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tabsense.errors import SettingError

OPENAI_URL = "https://api.openai.com/v1"
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, such as "ollama", and may be an ordinary word


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)  # without its query; it may hold a password
    query: dict[str, str] = field(repr=False)
    host: str
    key: str = field(repr=False)
    is_home: bool  # the address that the OPENAI_* variables were set for

    @property
    def is_openai(self) -> bool:
        return self.host.endswith("api.openai.com")

    @property
    def is_azure(self) -> bool:
        return "api-version" in self.query or self.host.endswith(".azure.com")

    @property
    def is_loopback(self) -> bool:
        name = (urlsplit(self.url).hostname or "").removesuffix(".")
        try:
            number = ipaddress.ip_address(name)
        except ValueError:
            return name == "localhost" or name.endswith(".localhost")
        number = getattr(number, "ipv4_mapped", None) or number
        return number.is_loopback or number.is_unspecified  # servers print 0.0.0.0 as their address

    def redact(self, text: str) -> str:
        """Servers quote the key back in their errors."""
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_SECRET else text


def resolve(base_url: str | None) -> Address:
    """``OPENAI_API_KEY`` goes to ``OPENAI_BASE_URL``, or to OpenAI if that is unset, and nowhere else.

    So trying another server through ``base_url`` never hands it the key to a paid account.
    """
    home = os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL
    url, _, query = (base_url or home).strip().partition("?")
    url = url.rstrip("/").removesuffix("/chat/completions")
    origin = _origin(url)
    if origin is None:
        raise SettingError("The endpoint's address must look like http://HOST:PORT/v1 or https://HOST/v1.")
    is_home = origin == _origin(home)
    inherited = os.environ.get("OPENAI_API_KEY") if is_home else None
    key = (os.environ.get("TABSENSE_API_KEY") or inherited or "").strip()
    if not (key.isascii() and key.isprintable()):  # the HTTP library would quote it in its own error
        raise SettingError("The API key holds a line break or other stray character. Copy it again.")
    return Address(url, dict(parse_qsl(query)), origin[1], key, is_home)


def _origin(url: str) -> tuple[str, str] | None:
    try:
        parts = urlsplit(url)
        host = f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        return None
    return (parts.scheme, host) if parts.hostname and host and parts.scheme in ("http", "https") else None
