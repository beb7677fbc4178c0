"""How each engine spells things, and where its limits lie. sqlglot does the quoting and the translating."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

import sqlglot
from sqlglot import exp

from tabsense.errors import SettingError, did_you_mean
from tabsense.table.columns import Label

_NAME_PART = re.compile(r'"(?P<quoted>(?:[^"]|"")+)"|`(?P<ticked>[^`]+)`|(?P<bare>[^.]+)')
_POSTGRES_NUMBERS = "int2 int4 int8 numeric float4 float8"
# BigQuery's format %T gives a value's literal, and only a string's starts with a quote.
_IS_NO_STRING = r"NOT REGEXP_CONTAINS(FORMAT('%T', {0}), '^[\x22\x27]')"


@dataclass(frozen=True)
class Engine:
    title: str
    dialect: str  # sqlglot's name for it
    # Expressions, with their operand at the braces.
    is_typed: str  # whether a cell is stored as a number, boolean, date or time
    stored_number: str  # a cell that is stored as a number, as a double; NULL for any other
    days_or_null: str  # text such as 2024-01-31 as days since 1970
    failure: str  # a double whose evaluation stops the query with this message
    number_or_null: str = "TRY_CAST({0} AS DOUBLE)"  # of text
    in_code_order: str = "{0}"  # text that compares by code point
    guesses_types: bool = False  # its CSV reader decides alone what 01/02/24 or 1.200 means
    may_lower_only_ascii: bool = False
    sees_row_throughout: bool = False  # the steps are a subquery beside the table's row
    has_decimal_literals: bool = False  # even with an exponent, a literal is not a double
    max_columns: float = math.inf
    max_characters: float = math.inf
    max_name_bytes: int | None = None  # longer names are cut short
    max_name_characters: int | None = None  # the engine refuses longer names, so the export cuts them
    allows_in_names: Callable[[str], bool] = bool  # a test of one character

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
        function = "CHAR" if self.dialect == "sqlite" else "CHR"
        return " || ".join(f"{function}({ord(character)})" for character in characters)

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

    def integer(self, value: str) -> str:
        return self.translate("CAST({} AS INTEGER)", value)

    def _name_part(self, part: re.Match[str]) -> str:
        if not part["bare"]:
            return part["ticked"] or part["quoted"].replace('""', '"')
        if self.dialect not in ("postgres", "snowflake"):
            return part["bare"]
        folding = sqlglot.Dialect.get_or_raise(self.dialect)
        return folding.normalize_identifier(exp.to_identifier(part["bare"])).name


def _has_postgres_type(names: str) -> str:
    return "PG_TYPEOF({0}) IN (" + ", ".join(f"'{name}'::regtype" for name in names.split()) + ")"


def _is_in_flexible_names(character: str) -> bool:
    """See https://cloud.google.com/bigquery/docs/schemas#flexible-column-names."""
    is_listed = character in "&%=+:'<>#| \t\n"
    return is_listed or unicodedata.category(character).startswith(("L", "N", "M", "Pc", "Pd"))


_ENGINES = (
    Engine(
        "DuckDB",
        "duckdb",
        is_typed="REGEXP_MATCHES(TYPEOF({0}), '^(U?[A-Z]*INT|DOUBLE|FLOAT|DECIMAL|BOOL|DATE|TIME)')",
        # A FLOAT goes by way of text, which gives back the decimal that it was loaded from.
        stored_number="CASE WHEN REGEXP_MATCHES(TYPEOF({0}), '^(U?[A-Z]*INT|DOUBLE|DECIMAL)') "
        "THEN TRY_CAST({0} AS DOUBLE) "
        "WHEN TYPEOF({0}) = 'FLOAT' THEN TRY_CAST(CAST({0} AS TEXT) AS DOUBLE) END",
        days_or_null="(TRY_CAST({0} AS DATE) - DATE '1970-01-01')",
        failure="CAST(ERROR({0}) AS DOUBLE)",
        guesses_types=True,
    ),
    Engine(
        "SQLite",
        "sqlite",
        is_typed="TYPEOF({0}) IN ('integer', 'real')",
        stored_number="CASE WHEN TYPEOF({0}) IN ('integer', 'real') THEN CAST({0} AS REAL) END",
        number_or_null="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",  # a word casts to 0
        days_or_null="CASE WHEN DATE({0}, '+0 days') = {0} THEN JULIANDAY({0}) - 2440587.5 END",
        failure="JSON_EXTRACT('0', {0})",  # the error quotes a bad path; RAISE works only in triggers
        may_lower_only_ascii=True,
        sees_row_throughout=True,
        max_columns=2000,
    ),
    Engine(
        "PostgreSQL",
        "postgres",
        is_typed=_has_postgres_type(f"{_POSTGRES_NUMBERS} bool date time timestamp timestamptz interval"),
        stored_number=f"CASE WHEN {_has_postgres_type(_POSTGRES_NUMBERS)} "
        "THEN CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION) END",
        number_or_null="CASE WHEN {0} ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$' "
        "THEN CAST({0} AS DOUBLE PRECISION) END",
        days_or_null="(CAST({0} AS DATE) - DATE '1970-01-01')",
        failure="CAST({0} AS DOUBLE PRECISION)",
        in_code_order='{0} COLLATE "C"',
        may_lower_only_ascii=True,
        sees_row_throughout=True,
        has_decimal_literals=True,
        max_columns=1664,
        max_name_bytes=63,
    ),
    Engine(
        "Spark",
        "spark",
        is_typed="TYPEOF({0}) NOT RLIKE 'string|char'",
        stored_number="CASE WHEN TYPEOF({0}) RLIKE 'int$|double|float|decimal' "
        "THEN TRY_CAST(CAST({0} AS STRING) AS DOUBLE) END",
        days_or_null="UNIX_DATE(TRY_CAST({0} AS DATE))",
        failure="CAST(RAISE_ERROR({0}) AS DOUBLE)",
    ),
    Engine(
        "BigQuery",
        "bigquery",
        is_typed=_IS_NO_STRING,
        stored_number=f"CASE WHEN {_IS_NO_STRING} THEN SAFE_CAST(CAST({{0}} AS STRING) AS FLOAT64) END",
        number_or_null="SAFE_CAST({0} AS FLOAT64)",
        days_or_null="UNIX_DATE(SAFE_CAST({0} AS DATE))",
        failure="CAST(ERROR({0}) AS FLOAT64)",
        max_columns=10_000,
        max_characters=1_024_000,
        max_name_characters=300,
        allows_in_names=_is_in_flexible_names,
    ),
    Engine(
        "Snowflake",
        "snowflake",
        is_typed="NOT IS_VARCHAR(TO_VARIANT({0}))",
        stored_number="AS_DOUBLE(TO_VARIANT({0}))",
        days_or_null="DATEDIFF(day, DATE '1970-01-01', TRY_TO_DATE({0}, 'YYYY-MM-DD'))",
        failure="CAST({0} AS DOUBLE)",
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
