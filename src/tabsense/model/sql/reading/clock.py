"""Times of day, zones and durations, in seconds. Text that is none of these gives NULL."""

from tabsense.model.sql.reading.cell import DIGITS, LETTERS, Cell, without_end, without_start
from tabsense.table.parsing.durations import read_durations

_HALF_DAY = 43_200
_MOST_UNITS = 4  # as in 1d 2h 3m 4s
_UNIT_WORDS = (
    "ms s sec secs second seconds m min mins minute minutes h hr hrs hour hours d day days w week weeks"
)


def split_clock(cell: Cell, text: str) -> tuple[str, str]:
    """What stands before the hours, and the rest without its spaces. With no colon, the rest is empty."""
    before_hours = cell.trim_end(cell.before(text, ":"), DIGITS)
    start = cell.let("start", f"CASE WHEN {text} LIKE '%:%' THEN {before_hours} ELSE {text} END")
    return start, cell.let("clock", cell.replaced(without_start(text, start), {" ": "", ",": "."}))


def clock_seconds(cell: Cell, clock: str, is_minutes_first: str = "") -> str:
    """9:30, 09:30:00.5 or 9:30pm. Where the test ``is_minutes_first`` holds, 9:30 is minutes and seconds."""
    bare = cell.let(
        "bare", f"CASE WHEN {clock} LIKE '%_m' THEN {cell.trim_end(clock, 'apm')} ELSE {clock} END"
    )
    whole, digits = cell.before(bare, "."), cell.replaced(bare, {":": ""})
    is_complete = f"{whole} LIKE '%_:__:__'"
    if is_minutes_first:
        is_complete += f" OR {whole} LIKE '%_:__' AND {bare} = {clock} AND ({is_minutes_first})"
    padded = cell.let(
        "padded",
        f"CASE WHEN {clock} = '' THEN '0' WHEN {is_complete} THEN {digits} "
        f"WHEN {bare} LIKE '%_:__' THEN {digits} || '00' END",
    )
    seconds = cell.let("time", _in_seconds(cell.let("hhmmss", cell.number(padded))))
    return (
        f"({seconds} + CASE WHEN {clock} LIKE '%pm' AND {seconds} < {_HALF_DAY} THEN {_HALF_DAY} "
        f"WHEN {clock} LIKE '%am' AND {seconds} >= {_HALF_DAY} THEN -{_HALF_DAY} ELSE 0 END)"
    )


def zone_seconds(cell: Cell, zone: str) -> str:
    """+02, -05:30, +0530 or nothing."""
    digits = cell.let("zonedigits", cell.replaced(zone, {":": ""}))
    padded = f"SUBSTR({digits} || '000000', 1, 7)"
    offset = cell.let("offset", f"CASE WHEN LENGTH({digits}) IN (0, 3, 5, 7) THEN {cell.number(padded)} END")
    return f"SIGN({offset}) * {_in_seconds(f'ABS({offset})')}"


def duration_seconds(cell: Cell, text: str) -> str:
    """A clock, amounts with units, or both: 1:02:03, 2h 30m, 1 day 02:00:00."""
    start, clock = split_clock(cell, text)
    is_minutes_first = f"{start} IN ('', '-')"
    if not cell.column.has_minutes_first:
        is_minutes_first += f" AND {clock} LIKE '%.%'"
    time = clock_seconds(cell, clock, is_minutes_first)
    total = cell.let("sum", f"CASE WHEN {start} LIKE '%-' THEN -1 ELSE 1 END * {time}")

    words = _UNIT_WORDS.split()
    lengths = read_durations([f"1 {word}" for word in words])
    cases = " ".join(
        f"WHEN '{word}' THEN {cell.engine.double(length)}"
        for word, length in zip(words, lengths, strict=True)
    )
    joined = cell.replaced(cell.trim_end(start, " ,+-"), {", ": "", " and ": "", " ": ""})
    rest = cell.let("units", joined)
    for letter in LETTERS[:_MOST_UNITS]:
        from_unit = cell.let(f"unit_{letter}", cell.trim_start(rest, f"{DIGITS}.-"))
        following = cell.trim_start(from_unit, LETTERS)
        amount, unit = without_end(rest, from_unit), without_end(from_unit, following)
        part = f"{cell.number(amount)} * CASE {unit} {cases} END"
        # A minus before several units would apply to them all.
        is_plain = f"{rest} NOT LIKE '-%' OR {following} = ''"
        total = cell.let(
            f"sum_{letter}", f"{total} + CASE WHEN {rest} = '' THEN 0 WHEN {is_plain} THEN {part} END"
        )
        rest = cell.let(f"units_{letter}", following)
    return f"CASE WHEN {rest} = '' THEN ROUND({total} * 1000000) / 1000000 END"


def _in_seconds(hhmmss: str) -> str:
    """The number HHMMSS in seconds. It overstates each 100 by 40, and each 10,000 by a further 2,400."""
    return f"({hhmmss} - 40 * FLOOR({hhmmss} / 100) - 2400 * FLOOR({hhmmss} / 10000))"
