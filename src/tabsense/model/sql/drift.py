"""The drift check as one SELECT, which gives a row for each column that has changed."""

from msgspec.structs import replace

from tabsense.errors import SettingError
from tabsense.model.drift import bins
from tabsense.model.drift.monitor import require_profile
from tabsense.model.parts import Model, Scorecard, Term
from tabsense.model.record.profile import Histogram
from tabsense.model.sql.conditions import RuleWriter
from tabsense.model.sql.engines import Engine, find_engine
from tabsense.model.sql.inputs import input_steps
from tabsense.model.sql.limits import check_limits
from tabsense.model.sql.query import Step, select
from tabsense.rules.syntax import Condition, InSet, Missing
from tabsense.table.columns import UNSEEN

_FIELDS = ("h", "bin", "fitted", "pull", "least_gap", "is_range", "is_date", "name", "kind")
# The tests of `bins.evidence`: each bin alone, and all the ranges up to each edge.
_COMPARISON = """
_counts AS (
  SELECT h, bin, COUNT(*) AS n FROM (SELECT h, CASE h {choices} END AS bin
  FROM _binned CROSS JOIN (SELECT DISTINCT h FROM _fit) AS _each) AS _long GROUP BY h, bin
), _sized AS (
  SELECT _fit.*, COALESCE(n, 0) * 1e0 AS seen, SUM(COALESCE(n, 0) * 1e0) OVER (PARTITION BY _fit.h) AS n_seen,
    SUM(fitted * 1e0) OVER (PARTITION BY _fit.h) AS n_fit
  FROM _fit LEFT JOIN _counts ON _counts.h = _fit.h AND _counts.bin = _fit.bin
), _tests AS (
  SELECT _sized.*, pooled, CASE WHEN n_seen > {most} THEN {most} ELSE n_seen END AS n_new,
    SUM(seen) OVER (PARTITION BY h, pooled, CASE WHEN pooled * is_range * bin > 0 THEN -1 ELSE bin END
      ORDER BY bin) / n_seen AS p,
    SUM(fitted) OVER (PARTITION BY h, pooled, CASE WHEN pooled * is_range * bin > 0 THEN -1 ELSE bin END
      ORDER BY bin) / n_fit AS q
  FROM _sized CROSS JOIN (SELECT 0 AS pooled UNION ALL SELECT 1) AS _ways WHERE n_seen > 0
), _mixed AS (
  SELECT _tests.*, (p * n_new + q * n_fit) / (n_new + n_fit) AS m FROM _tests
), _judged AS (
  SELECT name, kind, SUM((1 - pooled) * ABS(p - q) * pull) AS effect,
    MAX(CASE WHEN ABS(p - q) >= least_gap THEN {evidence} ELSE 0 END) AS evidence,
    MAX(CASE WHEN bin = 0 THEN ABS(p - q) ELSE 0 END) - SUM((1 - pooled) * ABS(p - q)) / 4 AS blanks,
    MAX(is_date * pooled * (q - p)) - MAX(is_date * pooled * (p - q)) AS later
  FROM _mixed GROUP BY h, name, kind
)
SELECT name AS column_name, MIN(CASE WHEN blanks >= 0 THEN 'blanks' ELSE kind END) AS kind_of_change,
  MAX(effect) AS effect
FROM _judged WHERE evidence > {needed} AND effect >= {least} AND (blanks >= 0 OR later <= 0)
GROUP BY name ORDER BY 3 DESC"""


def drift_sql(model: Model, table: str, dialect: str = "duckdb") -> str:
    """The scores themselves are not checked, so the query's size does not depend on the trees'."""
    engine, every = find_engine(dialect), require_profile(model).histograms
    histograms = [histogram for histogram in every if histogram.column]
    if not histograms:
        raise SettingError("No column moves this model's scores, so there is nothing to check.")
    mark = "_"
    while any(name.startswith(mark) for name in model.inputs):
        mark += "_"
    # A model whose rules read just what the histograms need.
    terms = tuple(Term(rule, (), 0) for histogram in histograms for rule in _rules_needed(histogram, model))
    reader = replace(model, scorecards=(Scorecard((), terms),), trees=(), text_scores=())
    steps, writer = input_steps(reader, engine, mark)
    places = {
        f"{mark}bin{h}": _bin(one, writer) for h, one in enumerate(histograms) if one.quantity != "length"
    }
    steps.append(Step("_bins", places))
    scored = select(engine.table(table), steps, {f"{name}_": name for name in places}, engine)
    choices = [
        f"WHEN {h} THEN {_length_bin(one, engine) if one.quantity == 'length' else f'{mark}bin{h}_'}"
        for h, one in enumerate(histograms)
    ]
    divergences = (
        f"CASE WHEN {share} > 1e-12 THEN {size} * {share} * LN({share} / {mixed}) ELSE 0 END"
        for size, own in (("n_new", "p"), ("n_fit", "q"))
        for share, mixed in ((own, "m"), (f"(1 - {own})", "(1 - m)"))
    )
    comparison = _COMPARISON.format(
        choices=" ".join(choices),
        most=bins.MOST_ROWS,
        evidence=" + ".join(divergences),
        needed=bins.needed_evidence(every),
        least=bins.LEAST_EFFECT,
    )
    query = f"WITH _binned AS (\n{scored}\n), {_fit_table(histograms, model, engine)},{comparison}"
    check_limits(query, steps, engine)
    return query


def _rules_needed(histogram: Histogram, model: Model) -> list[Condition]:
    name, levels = histogram.column, model.columns_by_name[histogram.column].levels
    return [Missing(name), *histogram.rules, *([InSet(name, levels)] if levels else [])]


def _bin(histogram: Histogram, writer: RuleWriter) -> str:
    value = writer.aliases[histogram.column]
    if histogram.codes is not None:
        codes = {UNSEEN: bins.NEW_LEVELS} | {
            code: at for at, code in enumerate(histogram.codes, bins.FIRST_LEVEL)
        }
        cases = " ".join(f"WHEN {code} THEN {at}" for code, at in codes.items())
        return (
            f"CASE WHEN {value} IS NULL THEN 0 ELSE CASE {value} {cases} ELSE {bins.UNCOMMON_LEVELS} END END"
        )
    hits = " + ".join(f"CASE WHEN {writer.condition(rule)} THEN 1 ELSE 0 END" for rule in histogram.rules)
    return _range_bin(histogram, f"{value} IS NULL", f"({hits})" if hits else value, writer.engine)


def _length_bin(histogram: Histogram, engine: Engine) -> str:
    text = engine.translate("CAST({} AS TEXT)", engine.name(histogram.column))
    return _range_bin(histogram, f"COALESCE(TRIM({text}), '') = ''", f"LENGTH({text})", engine)


def _range_bin(histogram: Histogram, is_blank: str, value: str, engine: Engine) -> str:
    cases = (f"WHEN {value} < {engine.number(edge)} THEN {at}" for at, edge in enumerate(histogram.edges, 1))
    return f"CASE WHEN {is_blank} THEN 0 {' '.join(cases)} ELSE {len(histogram.edges) + 1} END"


def _fit_table(histograms: list[Histogram], model: Model, engine: Engine) -> str:
    rows = []
    for h, one in enumerate(histograms):
        is_range, is_date = one.codes is None, model.columns_by_name[one.column].kind == "date"
        kind = "words" if one.quantity != "values" else "range" if is_range else "levels"
        shared = (
            bins.LEAST_GAP[one.quantity],
            int(is_range),
            int(is_date),
            engine.text(one.column),
            f"'{kind}'",
        )
        rows += [(h, at, *pair, *shared) for at, pair in enumerate(zip(one.counts, one.pulls, strict=True))]
    lines = [", ".join(map(str, row)) for row in rows]
    if engine.dialect == "bigquery":  # it has no VALUES, and the first struct names the fields
        lines[0] = ", ".join(f"{value} AS {name}" for value, name in zip(rows[0], _FIELDS, strict=True))
        return "_fit AS (SELECT * FROM UNNEST([\n  STRUCT({})\n]))".format("),\n  STRUCT(".join(lines))
    return "_fit ({}) AS (SELECT * FROM (VALUES\n  ({})\n) AS _rows)".format(
        ", ".join(_FIELDS), "),\n  (".join(lines)
    )
