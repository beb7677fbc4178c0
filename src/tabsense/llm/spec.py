"""The value of ``llm=``."""

from dataclasses import dataclass
from typing import Literal

from tabsense.errors import SettingError
from tabsense.llm.embedded.weights import DEFAULT_MODEL
from tabsense.llm.writer import Writer


@dataclass(frozen=True)
class Spec:
    kind: Literal["local", "openai", "replies", "batch", "none"]
    name: str = ""  # a model's name, or a path

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}" if self.name else self.kind


def parse_spec(text: str) -> Spec:
    # Only the first colon divides: Ollama's tags and Windows paths hold more.
    match text.strip().split(":", 1) if isinstance(text, str) else None:
        case ["none"]:
            return Spec("none")
        case ["local"]:
            return Spec("local", DEFAULT_MODEL)
        case [("local" | "openai" | "replies" | "batch") as kind, name] if name.strip():
            return Spec(kind, name.strip())
    raise SettingError(
        "`llm=` must be local, local:NAME_OR_FOLDER, openai:MODEL, replies:FILE, batch:FOLDER or none, "
        f"not {text!r}."
    )


def open_writer(spec: Spec, *, base_url: str | None = None) -> Writer:
    """The writer that ``spec`` names. Nothing is loaded or contacted until it is asked to write."""
    # Each import waits for its branch, so that no back end needs another's libraries.
    match spec.kind:
        case "replies":
            from tabsense.llm.replies import RepliesFile

            return RepliesFile(spec.name)
        case "batch":
            from tabsense.llm.batch import BatchFolder

            return BatchFolder(spec.name)
        case "openai":
            from tabsense.llm.endpoint.client import Endpoint

            return Endpoint(spec.name, base_url=base_url)
        case "local":
            from tabsense.llm.embedded.generation import EmbeddedWriter

            return EmbeddedWriter(spec.name)
    raise SettingError("This needs a language model. Set `llm=` to local, openai:MODEL or replies:FILE.")
