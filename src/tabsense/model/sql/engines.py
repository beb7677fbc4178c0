"""How each engine spells things, and where its limits lie. sqlglot does the quoting and the translating."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

import sqlglot
from sqlglot import exp

from tabsense.errors import SettingError, did_you_mean
from tabsense.model.parts import Label

_NAME_PART = re.compile(r'"(?P<quoted>(?:[^"]|"")+)"|`(?P<ticked>[^`]+)`|(?P<bare>[^.]+)')


@dataclass(frozen=True)
class Engine:
    title: str
    dialect: str  # sqlglot's name for it
    seconds: str  # a date or time, at the braces, as whole seconds since 1970
    has_decimal_literals: bool = False  # even with an exponent, a literal is not a double
    max_columns: float = math.inf
    max_characters: float = math.inf
    max_name_bytes: int | None = None  # longer names are cut short
    not_in_names: str = ""

    def translate(self, template: str, *operands: str) -> str:
        """An expression in DuckDB's dialect, with ``operands``, already in this one, at its braces."""
        return _translated(template, self.dialect).format(*operands)

    def name(self, name: str) -> str:
        if self.dialect == "spark" and "${" in name:
            raise SettingError(f"Spark would read the name {name!r} as a variable. Rename it and fit again.")
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def table(self, name: str) -> str:
        """Dots divide the parts. A plain part takes the letter case that the engine would give it."""
        parts = list(_NAME_PART.finditer(name))
        if not name.strip() or ".".join(part[0] for part in parts) != name:
            raise SettingError(f"{name!r} is not a table's name, such as customers or sales.customers.")
        return ".".join(self.name(self._name_part(part)) for part in parts)

    def text(self, text: str) -> str:
        literal = exp.Literal.string(text).sql(self.dialect)
        # Spark fills in ${variables} before it parses, even between quotes.
        return literal.replace("${", "\\u0024{") if self.dialect == "spark" else literal

    def invisible(self, characters: str) -> str:
        """Text by its code points, so that it survives being copied from a terminal."""
        if self.dialect in ("spark", "bigquery", "snowflake"):
            return "'{}'".format("".join(f"\\u{ord(character):04x}" for character in characters))
        return self.translate(" || ".join(f"CHR({ord(character)})" for character in characters))

    def label(self, label: Label) -> str:
        if isinstance(label, str):
            return self.text(label)
        return self.double(label) if isinstance(label, float) else str(label).upper()

    def number(self, value: float) -> str:
        """A constant that stands beside a double. Without an exponent, most engines would read a decimal."""
        text = repr(float(value))
        if self.dialect == "sqlite" and _is_nearly_halfway(text):
            return f"{value:.17e}"
        return text if "e" in text or self.has_decimal_literals else f"{text.removesuffix('.0')}e0"

    def double(self, value: float) -> str:
        """A constant that is a double wherever it stands."""
        text = self.number(value)
        return self.translate("CAST({} AS DOUBLE)", text) if self.has_decimal_literals else text

    def _name_part(self, part: re.Match[str]) -> str:
        if not part["bare"]:
            return part["ticked"] or part["quoted"].replace('""', '"')
        if self.dialect not in ("postgres", "snowflake"):
            return part["bare"]
        folding = sqlglot.Dialect.get_or_raise(self.dialect)
        return folding.normalize_identifier(exp.to_identifier(part["bare"])).name


_ENGINES = (
    Engine("DuckDB", "duckdb", "FLOOR(EPOCH(CAST({} AS TIMESTAMP)))"),
    Engine("SQLite", "sqlite", "CAST(STRFTIME('%s', {}) AS INTEGER)", max_columns=2000),
    Engine(
        "PostgreSQL",
        "postgres",
        "FLOOR(DATE_PART('epoch', CAST({} AS TIMESTAMP)))",
        has_decimal_literals=True,
        max_columns=1664,
        max_name_bytes=63,
    ),
    # Without the Z, Spark would read a date in the session's time zone.
    Engine(
        "Spark", "spark", "UNIX_SECONDS(CAST(CAST(CAST({} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP))"
    ),
    Engine(
        "BigQuery",
        "bigquery",
        "UNIX_SECONDS(CAST({} AS TIMESTAMP))",
        max_columns=10_000,
        max_characters=1_024_000,
        not_in_names='!"$()*,./;?@[\\]^`{}~',
    ),
    Engine(
        "Snowflake",
        "snowflake",
        "DATE_PART(epoch_second, CAST({} AS TIMESTAMP_NTZ))",
        has_decimal_literals=True,
    ),
)


def find_engine(dialect: str) -> Engine:
    for engine in _ENGINES:
        if str(dialect).lower() in (engine.dialect, engine.title.lower()):
            return engine
    known = [engine.dialect for engine in _ENGINES]
    raise SettingError(
        f"There is no dialect {dialect!r}.{did_you_mean(str(dialect), known)} Choose from {', '.join(known)}."
    )


@cache
def _translated(template: str, dialect: str) -> str:
    source = template.format(*(f"_operand{position}" for position in range(template.count("{}"))))
    return re.sub(r"_operand(\d)", r"{\1}", sqlglot.transpile(source, read="duckdb", write=dialect)[0])


@lru_cache(maxsize=1 << 16)
def _is_nearly_halfway(text: str) -> bool:
    """SQLite rounds twice as it reads a number, so digits midway between two doubles may miss."""
    value = float(text)
    return abs(Fraction(text) - Fraction(value)) > 0.499 * math.ulp(value)
