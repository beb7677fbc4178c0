"""Reading the files of Stata, SPSS and SAS."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyreadstat

from tabsense.errors import TableError
from tabsense.io.formats import Format
from tabsense.io.limits import check_unpacked, check_width
from tabsense.io.unpack import Content
from tabsense.io.values import column_array

_READERS: dict[Format, tuple[str, Callable[..., Any]]] = {
    Format.STATA: ("Stata", pyreadstat.read_dta),
    Format.SPSS: ("SPSS", pyreadstat.read_sav),
    Format.SPSS_PORTABLE: ("SPSS", pyreadstat.read_por),
    Format.SAS: ("SAS", pyreadstat.read_sas7bdat),
    Format.SAS_TRANSPORT: ("SAS", pyreadstat.read_xport),
}


def read_variables(content: Content, encoding: str | None) -> tuple[pa.RecordBatch, dict[str, str]]:
    """The rows, with each labelled value as its label; and the variables' labels."""
    program, read = _READERS[content.format]
    settings = {"encoding": encoding} if encoding and content.format is not Format.SPSS_PORTABLE else {}
    try:
        _, about = read(str(content.path), metadataonly=True, output_format="dict", **settings)
        check_width(about.number_columns)
        row_bytes = sum(max(width, 8) for width in about.variable_storage_width.values())
        check_unpacked((about.number_rows or 0) * row_bytes, content.file_size)
        variables, about = read(str(content.path), output_format="dict", **settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise TableError(f"It cannot be read as a file of {program} ({error}). Export it as CSV.") from error
    columns = []
    for name, values in variables.items():
        labels = about.variable_value_labels.get(name, {})
        columns.append(column_array(labels.get(value, value) for value in values))
    descriptions = {name: label for name, label in about.column_names_to_labels.items() if label}
    return pa.record_batch(columns, names=list(variables)), descriptions
