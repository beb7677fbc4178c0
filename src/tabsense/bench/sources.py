"""Where a benchmark's tables come from: data folders, or OpenML."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from sklearn.datasets import fetch_openml

from tabsense.bench.data import Dataset, make_dataset
from tabsense.bench.suites import SUITES
from tabsense.errors import SettingError, TableError, did_you_mean
from tabsense.files import PathLike
from tabsense.table.read import read_file
from tabsense.table.target.read import Kind

_TASK_FILE = "task.json"


class _TaskFile(msgspec.Struct):
    target: str
    kind: Kind | None = None
    task: str = ""
    descriptions: dict[str, str] = {}


@dataclass(frozen=True)
class _Entry:
    name: str
    load: Callable[[], Dataset]


def load_tables(sources: Iterable[str], only: Sequence[str] = ()) -> list[Dataset]:
    """A source is a data folder, a folder of those, a suite or "all". ``only`` picks tables by name."""
    entries = [entry for source in sources for entry in _entries(source)]
    names = [entry.name for entry in entries]
    require_tables(only, names)
    datasets = [entry.load() for entry in entries if not only or entry.name in only]
    refuse_namesakes([dataset.name for dataset in datasets])
    return datasets


def require_tables(wanted: Sequence[str], names: Sequence[str]) -> None:
    for name in set(wanted).difference(names):
        raise SettingError(f"There is no table {name!r}.{did_you_mean(name, names)}")


def refuse_namesakes(names: Sequence[str]) -> None:
    for name in (name for name in names if names.count(name) > 1):
        raise SettingError(f"Two of the tables are named {name!r}. Rename one, or run them apart.")


def read_data_folder(path: PathLike) -> Dataset:
    """A folder with ``task.json`` and one table named ``data``, such as ``data.csv.gz``."""
    folder = Path(path)
    try:
        task = msgspec.json.decode((folder / _TASK_FILE).read_bytes(), type=_TaskFile)
    except msgspec.DecodeError as error:
        raise TableError(f"{folder / _TASK_FILE} cannot be read: {error}.") from error
    files = sorted(folder.glob("data.*"))
    if len(files) != 1:
        raise TableError(f"{folder} must hold one table named like data.csv, and holds {len(files)}.")
    return make_dataset(
        read_file(files[0]),
        task.target,
        name=folder.resolve().name,
        kind=task.kind,
        question=task.task,
        descriptions=task.descriptions,
        keep_numbered=True,
    )


def data_folders(path: Path) -> list[Path]:
    """Those of ``path`` and the folders in it that are data folders."""
    folders = [file.parent for file in [*path.glob(_TASK_FILE), *sorted(path.glob(f"*/{_TASK_FILE}"))]]
    if not folders:
        raise TableError(f"Neither {path} nor any folder in it has a {_TASK_FILE}.")
    return folders


def _entries(source: str) -> list[_Entry]:
    if Path(source).is_dir():
        folders = data_folders(Path(source))
        return [_Entry(folder.resolve().name, partial(read_data_folder, folder)) for folder in folders]
    if source != "all" and source not in SUITES:
        raise SettingError(f"{source} is neither a folder nor one of the suites: {', '.join(SUITES)}, all.")
    return [
        _Entry(
            name,
            partial(_from_openml, name, data_id, "regression" if "regression" in suite else "classification"),
        )
        for suite in (SUITES if source == "all" else [source])
        for name, data_id in SUITES[suite].items()
    ]


def _from_openml(name: str, data_id: int, kind: Kind) -> Dataset:
    """scikit-learn keeps what it downloads, so each table is fetched once."""
    try:
        # With pandas 3.1, the faster parser fails on a nominal column whose levels are numbers.
        fetched = fetch_openml(data_id=data_id, as_frame=True, parser="liac-arff")
    except (OSError, ValueError) as error:
        raise TableError(
            f"Cannot fetch {name} (id {data_id}) from OpenML: {error}. Check the network, or give a folder."
        ) from error
    # A table can be in several suites, with different columns or another target.
    return make_dataset(
        fetched.frame, fetched.target_names[0], name=f"{name}-{data_id}", kind=kind, keep_numbered=True
    )
