"""A number column's cell as a double: NULL for a blank, and an error for text that the query cannot read."""

import sys

from tabsense.model.sql.reading.cell import LETTERS, Cell, without_end, without_start
from tabsense.model.sql.reading.clock import duration_seconds
from tabsense.table.parsing.durations import seconds_in
from tabsense.table.parsing.numbers import MAGNITUDES, is_symbol

_TYPOGRAPHY = {"−": "-", "–": "-", "’": "'", "\u202f": " "}


def read_number(cell: Cell) -> str:
    column, engine = cell.column, cell.engine
    unit_seconds = seconds_in(column.unit)
    stored = cell.peek("stored", engine.stored_number.format(cell.source))
    # Text is slow to take apart, and a stored number is spared that.
    is_unread = f"{engine.stored_number.format(cell.source)} IS NULL"
    text = cell.read("text", f"CASE WHEN {is_unread} THEN {cell.tidied(cell.text)} END")

    readings = [cell.number(_bare_digits(cell, text) if column.is_spelt else text)]
    if unit_seconds:
        readings.append(f"{_duration(cell, text)} / {engine.double(unit_seconds)}")
    readings.append(f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 END")
    readings.append(cell.failure(text, "is no number that this query can read."))
    written = f"CASE WHEN {cell.is_filled(text)} THEN COALESCE({', '.join(readings)}) END"
    number = cell.let("number", f"COALESCE({stored}, {written})")
    # In every engine, NaN fails this test.
    return cell.let("x", f"CASE WHEN ABS({number}) <= {engine.number(sys.float_info.max)} THEN {number} END")


def _duration(cell: Cell, text: str) -> str:
    seconds = duration_seconds(cell, text)
    if not cell.column.has_minutes_first:
        return seconds
    # An engine that loads 3:45 as a time takes it for hours and minutes.
    complaint = "is stored as hours and minutes, but may be minutes and seconds. Give it as text or seconds."
    return cell.unless_typed(seconds, text, complaint)


def _bare_digits(cell: Cell, text: str) -> str:
    """-$1,200.5K as -1200.5e3."""
    column = cell.column
    plain = cell.let("plain", cell.replaced(text, _TYPOGRAPHY))
    signed = cell.let("signed", _without_unit(cell, plain))
    amount, exponent = cell.let("amount", cell.trim(signed, " +-()")), ""
    if column.has_magnitudes or (is_symbol(column.unit) and column.unit != "%"):
        mantissa = cell.let("mantissa", cell.trim_end(amount, f"{LETTERS} "))
        powers = " ".join(f"WHEN '{suffix}' THEN 'e{power}'" for suffix, power in MAGNITUDES.items())
        exponent = f" || CASE TRIM({without_start(amount, mantissa)}) WHEN '' THEN '' {powers} END"
        amount = mantissa
    decimal, thousands = (",", ".") if column.decimal == "," else (".", ",")
    marks = {thousands: "'", " ": "'"} | ({decimal: "."} if decimal != "." else {})
    grouped = cell.let("grouped", cell.replaced(amount, marks))

    # The marks must be checked before they are dropped, or 1,5 would be read as 15.
    whole, mark = cell.before(grouped, "."), cell.engine.text("'")
    is_grouped = (
        f"{cell.position(grouped, mark)} = 0 OR {whole} LIKE '%_' || {mark} || '___' "
        f"AND {whole} NOT LIKE '0%' AND {cell.position(cell.after(grouped, '.'), mark)} = 0"
    )
    is_negative = f"{signed} LIKE '-%' OR {signed} LIKE '%-' OR {signed} LIKE '(%)'"
    digits = f"CASE WHEN {is_negative} THEN '-' ELSE '' END || REPLACE({grouped}, {mark}, ''){exponent}"
    return cell.let("digits", f"CASE WHEN {is_grouped} THEN {digits} END")


def _without_unit(cell: Cell, text: str) -> str:
    unit = cell.column.unit.lower()
    if not unit:
        return text
    if is_symbol(cell.column.unit):
        return f"TRIM({cell.replaced(text, {unit: ''})})"
    word = cell.engine.text(unit)
    return f"CASE WHEN {text} LIKE '%' || {word} THEN TRIM({without_end(text, word)}) ELSE {text} END"
