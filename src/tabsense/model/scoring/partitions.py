"""Scoring a Spark or Dask frame on its own workers, a partition at a time."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import msgspec
import pyarrow as pa

from tabsense.errors import SettingError
from tabsense.model.parts import Model
from tabsense.model.scoring.outputs import output_columns
from tabsense.model.scoring.scorer import Scorer
from tabsense.table.frames import names_by_position, positions_of
from tabsense.table.stream import moved_aside, to_arrow


def score_partitions(model: Model, frame: Any, n_reasons: int, coverage: float | None) -> Any:
    """A lazy frame of the same library. The model travels as JSON, which each worker decodes once."""
    is_spark = hasattr(frame, "mapInArrow")
    if not (is_spark or hasattr(frame, "map_partitions")):
        raise SettingError(f"Expected a Spark or Dask data frame, not {type(frame).__name__}. Use predict.")
    names = list(map(str, frame.columns))
    wanted = [column.name for column in model.columns]
    positions = positions_of(wanted, names_by_position(names, None if model.named_inputs else model.inputs))
    content, options = msgspec.json.encode(model), (n_reasons, coverage)
    added = _scores(content, pa.table({name: pa.nulls(1, pa.string()) for name in wanted}), options)[:0]
    header = [*moved_aside(names, added.schema.names, ignores_case=is_spark), *added.schema.names]
    return (_in_spark if is_spark else _in_dask)(
        frame, content, dict(zip(wanted, positions, strict=True)), options, added, header
    )


def _in_spark(
    frame: Any, content: bytes, places: dict[str, int], options: tuple, added: pa.Table, header: list[str]
) -> Any:
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StructType

    plain = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))  # Spark reads a dot as a path
    schema = StructType([*plain.schema, *from_arrow_schema(added.schema)])
    scored = plain.mapInArrow(partial(_score_batches, content, places, options, schema.names), schema)
    return scored.toDF(*header)


def _score_batches(
    content: bytes,
    places: dict[str, int],
    options: tuple,
    names: list[str],
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        scores = _scores(content, pa.table({name: batch.column(at) for name, at in places.items()}), options)
        yield from pa.table([*batch.columns, *scores.columns], names=names).to_batches()


def _in_dask(
    frame: Any, content: bytes, places: dict[str, int], options: tuple, added: pa.Table, header: list[str]
) -> Any:
    from dask import delayed
    from dask.dataframe.dispatch import make_meta

    meta = _beside(make_meta(frame), added, header)
    return frame.map_partitions(_score_frame, delayed(content), places, options, header, meta=meta)


def _score_frame(rows: Any, content: bytes, places: dict[str, int], options: tuple, header: list[str]) -> Any:
    inputs = rows.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    return _beside(rows, _scores(content, inputs, options), header)


def _beside(rows: Any, scores: pa.Table, header: list[str]) -> Any:
    kept = rows.set_axis(header[: rows.shape[1]], axis=1)
    return kept.assign(**{name: column.array for name, column in scores.to_pandas().items()})


def _scores(content: bytes, rows: Any, options: tuple) -> pa.Table:
    scorer = _scorer_of(content)
    arrays = {
        name: to_arrow(values)
        for name, values in output_columns(scorer, scorer.encode(rows), *options).items()
    }
    return pa.table(
        {
            name: a.dictionary_decode() if isinstance(a, pa.DictionaryArray) else a
            for name, a in arrays.items()
        }
    )


@lru_cache(maxsize=2)
def _scorer_of(content: bytes) -> Scorer:
    return Scorer(msgspec.json.decode(content, type=Model), n_jobs=1)  # the cluster runs a task on each core
