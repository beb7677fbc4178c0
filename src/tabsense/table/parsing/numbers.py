"""Numbers as people write them: 1,234.5 and 1.234,5, $12 and 12 %, $537K, (5) and 5- for -5."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabsense.io.options import DecimalMark
from tabsense.table.blanks import BLANK_MARKERS
from tabsense.table.cells import without_infinities
from tabsense.table.parsing.ambiguity import Parses

# Powers of ten, by their suffix in lower case.
MAGNITUDES = {
    suffix: power
    for suffixes, power in [
        ("k k€ k$ k£ thousand tsd", 3),
        ("lakh lakhs", 5),
        ("m m€ m$ m£ mm mn mil mln mio million millions", 6),
        ("crore crores", 7),
        ("b bn bln mrd billion billions", 9),
        ("t tn trn trillion trillions", 12),
    ]
    for suffix in suffixes.split()
}
MAGNITUDE_WORDS = "|".join(filter(str.isalpha, MAGNITUDES))
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫₦฿]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY)"
_SYMBOL = re.compile(f"{_CURRENCY}|%")
_UNIT = r"(?:°|(?:sq|square|cu|cubic|fl)\.? )?[^\W\d_]{1,12}(?:/[^\W\d_]{1,6})?[23]?"
_PARTS = re.compile(
    rf"(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner_sign>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<last_sign>-)?"
    # Only beside a currency is a suffix surely a magnitude. Elsewhere it is a unit until the column decides.
    rf"(?: ?(?!(?:{_CURRENCY})$)(?P<magnitude>(?ai:{MAGNITUDE_WORDS}))\b\.?"
    rf"(?(before)|(?= ?(?:{_CURRENCY})$)))?"
    rf" ?(?P<after>{_CURRENCY}|%|{_UNIT})?"
)
_BRACKETED = re.compile(rf"({_CURRENCY})? ?\((.+)\)")
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_MARKERS = sorted({cased for word in BLANK_MARKERS for cased in (word, word.upper(), word.title())})
_N_TRIED_FIRST = 64


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}([{thousands}' ])(?:\d{{3}}\1|\d\d\1)*\d{{3}}"  # pairs as in India's 1,23,456
    return re.compile(rf"(?:{grouped}|\d*)(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?")


_WITH_POINT, _WITH_COMMA = _grammar(".", ","), _grammar(",", ".")
_PLAIN_FROM_POINT, _PLAIN_FROM_COMMA = str.maketrans("", "", ",' "), str.maketrans(",", ".", ".' ")
_NO_NUMBER = (math.nan, math.nan, "")


def read_numbers(spellings: Sequence[str]) -> tuple[Parses[DecimalMark], NDArray[np.object_]]:
    """Each spelling's value under either decimal mark, and the unit written beside it."""
    parsed = np.array([_read_number(text) for text in spellings], dtype=object).reshape(-1, 3)
    return Parses((".", ","), without_infinities(parsed[:, :2].astype(np.float64))), parsed[:, 2]


def plain_numbers(
    strings: pa.Array, decimal: DecimalMark | None = None, doubted_marks: str = ""
) -> NDArray[np.float64] | None:
    """The quick way, for a column of nothing but bare numbers and blanks; None for any other."""
    if pa.types.is_dictionary(strings.type):
        return None
    if (decimal == "," or ("." in doubted_marks and not decimal)) and contains(strings, "."):
        return None
    if decimal == ",":
        strings = pc.replace_substring(strings, ",", ".")
    # A cast that fails is slow, as it goes on to the end of the column. So a few cells go first.
    if _cast(strings[:_N_TRIED_FIRST]) is None and _cast(_blanked(strings[:_N_TRIED_FIRST])) is None:
        return None
    numbers = _cast(strings)
    if numbers is None and (numbers := _cast(_blanked(strings))) is None:
        return None
    return without_infinities(numbers.to_numpy(zero_copy_only=False))


def magnified(value: float, suffix: str) -> float:
    """By moving the decimal point: 1.1 times 1,000 is not quite 1,100 in floats."""
    return float(Decimal(str(value)).scaleb(MAGNITUDES[suffix.lower()]))


def contains(strings: pa.Array, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(strings, mark)).as_py())


def is_symbol(unit: str) -> bool:
    """Whether a unit is a currency or percent sign, as against a word."""
    return _SYMBOL.fullmatch(unit) is not None


def _cast(strings: pa.Array) -> pa.Array | None:
    try:
        return strings.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _blanked(strings: pa.Array) -> pa.Array:
    trimmed = pc.ascii_trim_whitespace(strings)
    return pc.if_else(pc.is_in(trimmed, pa.array(_MARKERS, strings.type)), None, trimmed)


def _read_number(text: str) -> tuple[float, float, str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = text.strip()
    if bracketed := _BRACKETED.fullmatch(text):
        text = f"-{bracketed[1] or ''}{bracketed[2]}"
    parts = _PARTS.fullmatch(text)
    if parts is None:
        return _NO_NUMBER
    signs = "".join(filter(None, parts.group("sign", "inner_sign", "last_sign")))
    if len(signs) > 1 or (parts["before"] and parts["after"]):
        return _NO_NUMBER
    digits = parts["digits"]
    by_point = (
        float(signs + digits.translate(_PLAIN_FROM_POINT)) if _WITH_POINT.fullmatch(digits) else math.nan
    )
    by_comma = (
        float(signs + digits.translate(_PLAIN_FROM_COMMA)) if _WITH_COMMA.fullmatch(digits) else math.nan
    )
    if suffix := parts["magnitude"]:
        by_point, by_comma = magnified(by_point, suffix), magnified(by_comma, suffix)
    return by_point, by_comma, parts["before"] or parts["after"] or ""
