"""A date column's cell as days since 1970: NULL for a blank, and an error for what the query cannot read.

Stored dates are read from their text too. That holds the offset of a time with a zone, which engines drop
when they cast it to a time without one.
"""

from tabsense.model.sql.reading.cell import DIGITS, Cell, without_end
from tabsense.model.sql.reading.clock import clock_seconds, split_clock, zone_seconds
from tabsense.table.cells import SECONDS_A_DAY
from tabsense.table.columns import FIRST_SHORT_YEAR

_WEEKDAYS = "'mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'"
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {name: month for month, name in enumerate(_MONTH_NAMES.split(), 1)}
_MONTHS |= {"q1": 1, "q2": 4, "q3": 7, "q4": 10}


def read_date(cell: Cell) -> str:
    column, engine = cell.column, cell.engine
    text = cell.read("text", cell.tidied(cell.text))
    start, clock = split_clock(cell, text)
    day = f"CASE WHEN {start} = {text} THEN {text} ELSE {cell.trim_end(start, ' t,')} END"
    day = cell.let("day", day)
    if column.is_spelt:
        day = _iso_day(cell, day)
    zoned = cell.let("zoned", cell.replaced(clock, {"utc": "", "gmt": "", "z": ""}))
    zone = cell.let("zone", cell.trim_start(zoned, f"{DIGITS}:.apm"))
    time = clock_seconds(cell, cell.let("local", without_end(zoned, zone)))

    days = f"CASE WHEN {day} LIKE '____-__-__' THEN {engine.days_or_null.format(day)} END"
    a_day = engine.double(SECONDS_A_DAY)
    value = f"({days} * {a_day} + FLOOR({time}) - {zone_seconds(cell, zone)}) / {a_day}"
    value = f"COALESCE({value}, {cell.failure(text, 'is no date that this query can read.')})"
    if engine.guesses_types and column.first_short_year and column.date_order:
        complaint = "is stored as a date, and 31/01/24 may have been loaded as 2031-01-24. Give it as text."
        value = cell.unless_typed(value, text, complaint)
    return cell.let("x", f"CASE WHEN {cell.is_filled(text)} THEN {value} END")


def _iso_day(cell: Cell, day: str) -> str:
    """31/01/24, Wed 31 Jan 2024, 20240131 or Jan-2024 as 2024-01-31 or 2024-01-01."""
    is_compact = f"LENGTH({day}) = 8 AND {cell.trim_start(day, DIGITS)} = ''"
    divided = f"SUBSTR({day}, 1, 4) || ' ' || SUBSTR({day}, 5, 2) || ' ' || SUBSTR({day}, 7)"
    no_weekday = f"CASE WHEN SUBSTR({day}, 1, 3) IN ({_WEEKDAYS}) THEN {cell.after(day, ' ')} ELSE {day} END"
    spaced = cell.replaced(no_weekday, {**dict.fromkeys("-/.,", " "), "  ": " "})
    words = cell.let("words", f"CASE WHEN {is_compact} THEN {divided} ELSE TRIM({spaced}) END")
    first, rest = cell.let("first", cell.before(words, " ")), cell.let("rest", cell.after(words, " "))
    second, third = cell.let("second", cell.before(rest, " ")), cell.let("third", cell.after(rest, " "))

    def is_word(part: str) -> str:
        return f"{cell.trim_start(part, DIGITS)} = {part}"

    # Which of the parts are the year, the month and the day. The first test that holds decides.
    day_first, month_first = (third, second, first), (third, first, second)
    orders = {
        f"LENGTH({first}) = 4 AND {cell.trim_start(first, DIGITS)} = ''": (
            first,
            second,
            f"COALESCE(NULLIF({third}, ''), '1')",
        ),
        f"{third} = ''": (second, first, "'1'"),
        is_word(first): month_first,
        f"{is_word(second)} OR {day} LIKE '%.%' OR {first} = {second}": day_first,
    }
    if cell.column.date_order:
        orders["1 = 1"] = day_first if cell.column.date_order == "dmy" else month_first
    year, month, day_of_month = (
        cell.let(
            name, f"CASE {' '.join(f'WHEN {test} THEN {parts[at]}' for test, parts in orders.items())} END"
        )
        for at, name in enumerate(("year", "month", "dayofmonth"))
    )
    by_name = " ".join(f"WHEN '{name}' THEN '{number:02}'" for name, number in _MONTHS.items())
    return cell.let(
        "iso",
        f"{_full_year(year, cell.column.first_short_year or FIRST_SHORT_YEAR)} || '-' || "
        f"CASE SUBSTR({month}, 1, 3) {by_name} ELSE {_two_digits(month)} END || '-' || "
        f"{_two_digits(cell.trim_end(day_of_month, 'stndrh'))}",
    )


def _full_year(year: str, first_short_year: int) -> str:
    century, earliest = divmod(first_short_year, 100)
    return (
        f"CASE WHEN LENGTH({year}) <> 2 THEN '' WHEN {year} >= '{earliest:02}' THEN '{century}' "
        f"ELSE '{century + 1}' END || {year}"
    )


def _two_digits(number: str) -> str:
    return f"CASE LENGTH({number}) WHEN 1 THEN '0' ELSE '' END || {number}"
