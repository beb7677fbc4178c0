"""The tables of a few-shot run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabsense.bench.data import Dataset
from tabsense.bench.fewshot.protocol import without_blanks
from tabsense.bench.fewshot.synthetic import GENERATORS
from tabsense.bench.sources import data_folders, read_data_folder, refuse_namesakes, require_tables
from tabsense.errors import SettingError

_GENERATED = "generated"


@dataclass(frozen=True)
class Source:
    dataset: Dataset
    folder: Path | None = None  # where its replies are
    group: str = ""  # means are taken over the tables of one group


def load_sources(given: Iterable[str], only: Sequence[str] = ()) -> list[Source]:
    """Each of ``given`` is a data folder, a folder of those or a generator. ``only`` picks tables by name."""
    places = [place for text in dict.fromkeys(given) for place in _places(text)]
    names = [name for name, _ in places]
    require_tables(only, names)
    refuse_namesakes(names)
    return [_load(name, folder) for name, folder in places if not only or name in only]


def _places(text: str) -> list[tuple[str, Path | None]]:
    if Path(text).is_dir():
        return [(folder.name, folder) for folder in data_folders(Path(text).resolve())]
    if text not in GENERATORS:
        raise SettingError(f"{text} is neither a folder nor a generated task: {', '.join(GENERATORS)}.")
    return [(text, None)]


def _load(name: str, folder: Path | None) -> Source:
    if folder is None:
        return Source(GENERATORS[name](), group=_GENERATED)
    return Source(without_blanks(read_data_folder(folder)), folder, folder.parent.name)
