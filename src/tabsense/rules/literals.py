"""How names, text, numbers, dates and truth values are written in a rule, and how they are read."""

import math
import re
from datetime import datetime, timedelta

from tabsense.table.cells import SECONDS_A_DAY
from tabsense.table.levels import TRUTH_WORDS

_EPOCH = datetime(1970, 1, 1)

NUMBER = r"[$€£]?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"
QUOTED = "|".join(
    [
        r'"(?:[^"\\]|\\.)*"',
        r"`(?:[^`\\]|\\.)*`",
        r"'(?:[^'\\]|\\.|'(?=\w))*'",  # an apostrophe, as in 'O'Neil', does not end the text
        r"[“”„][^“”]*[“”]",
        r"[‘’](?:[^‘’]|’(?=\w))*’",
    ]
)

_PLAIN_NAME = re.compile(r"[^\W\d]\w*(?:[ .-]\w+)*")
_RESERVED = re.compile(r"\b(?:and|or|not|is|in|missing|abs|true|false)\b", re.IGNORECASE)


def is_plain(name: str) -> bool:
    """Whether a column's name can stand in a rule without being taken for anything else."""
    return bool(_PLAIN_NAME.fullmatch(name)) and not _RESERVED.search(name)


def name_text(name: str) -> str:
    return name if is_plain(name) else quote(name, "`")


def quote(text: str, mark: str = '"') -> str:
    escaped = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    # Control characters and line separators would split the line, or act on a terminal.
    visible = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", escaped)
    return f"{mark}{visible}{mark}"


def unquote(quoted: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return found["mark"] or chr(int(found["code"], 16))

    # Surrogates are left as they are written: alone, they cannot be saved as UTF-8.
    escape = r"""\\(?:(?P<mark>[\\"'`])|u(?![dD][89a-fA-F])(?P<code>[0-9a-fA-F]{4}))"""
    return re.sub(escape, unescape, quoted[1:-1])


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly ``value``."""
    return repr(float(value) + 0.0).removesuffix(".0")  # adding zero turns -0.0 into 0.0


def read_number(text: str) -> float | None:
    if not re.fullmatch(rf"[-+−]?{NUMBER}", text.strip()):
        return None
    value = float(re.sub("[$€£,]", "", text).replace("−", "-").strip())
    return value if math.isfinite(value) else None


def date_text(days: float) -> str:
    """A date, with its time unless that is midnight; the number of days if no such text would be exact."""
    try:
        moment = _EPOCH + timedelta(seconds=round(days * SECONDS_A_DAY))
    except OverflowError:
        return number_text(days)
    text = moment.isoformat(" ").removesuffix(" 00:00:00")
    return text if read_date(text) == days else number_text(days)


def read_date(text: str) -> float | None:
    if not re.fullmatch(DATE, text.strip()):
        return None
    try:
        return (datetime.fromisoformat(text.strip()) - _EPOCH).total_seconds() / SECONDS_A_DAY
    except ValueError:
        return None


def read_truth(text: str) -> bool | None:
    return TRUTH_WORDS.get(text.strip().lower())
