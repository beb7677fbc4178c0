import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from sql_databases import open_database
from sql_models import assert_agrees, compare, model_of

from tabsense import FeatLLMClassifier, TabSenseClassifier, TabSenseRegressor
from tabsense.cli import main
from tabsense.errors import SettingError
from tabsense.model.parts import Response, Scorecard, Term, Tree
from tabsense.model.sql.export import to_sql
from tabsense.model.store import load_model, save_model
from tabsense.rules.syntax import Abs, And, Arithmetic, Compare, InSet, Missing, Number, Or, Ref
from tabsense.table.columns import Column

DIALECTS = ("duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake")
AWKWARD = (
    "O'Neil",
    'say "hi"',
    "back\\slash\\",
    "a -- b",
    "/* c",
    "`tick`; DROP",
    "100%s {0} $$",
    "two\nlines",
)


def test_numbers_on_and_beside_a_cut(database):
    cuts = [0.1, 0.1 + 0.2, -2.5, 0.0, 1e-7, 123456789.123, 1e22, 0.002877]
    rules = [compare("x", sign, cut) for cut in cuts for sign in ("<", "<=", ">", ">=", "==", "!=")]
    beside = [np.nextafter(cut, side) for cut in cuts for side in (-np.inf, np.inf)]
    values = [*cuts, *beside, -0.0, None, np.nan, np.inf, -np.inf, 1e308]
    model = model_of([Column("x", "number")], [*rules, Missing("x")])
    assert_agrees(database, model, {"x": values})
    assert_agrees(database, model, {"x": pa.array([0.1, 0.002877, -2.5, None], pa.float32())})
    assert_agrees(database, model, {"x": pa.array(map(Decimal, ["0.10", "0.30"]), pa.decimal128(9, 2))})


def test_arithmetic_on_whole_numbers_is_that_of_doubles(database):
    a, b = Ref("a"), Ref("b")
    rules = [
        Compare(Arithmetic(a, "/", b), ">", Number(0.4)),
        Compare(Arithmetic(a, "/", b), "!=", Number(2)),
        Compare(Arithmetic(a, "%", b), "==", Number(1)),
        Compare(Arithmetic(a, "*", a), ">", Number(1e19)),
        Compare(Arithmetic(a, "/", Number(0)), "<", Number(1)),
        Compare(Abs(Arithmetic(a, "-", Number(-1))), "<=", b),
        Compare(Arithmetic(Number(0.1), "+", Number(0.2)), "==", Number(0.3)),
    ]
    cells = {"a": [1, -7, 7, 5, None, 4, 2**40], "b": [2, 2, -2, 0, 3, None, 3]}
    assert_agrees(database, model_of([Column("a", "number"), Column("b", "number")], rules), cells)


def test_levels_in_any_case_and_spacing(database):
    levels = ("Gold", "New York", "Élan", "москва сити", "ΟΔΟΣ", "İzmir", "izmir", "straße", "NA", "rare")
    rules = [InSet("c", (level,)) for level in levels[:-1]]
    rules += [InSet("c", ("Gold", "absent"), negated=True), InSet("c", ("absent",)), Missing("c")]
    cells = [
        *levels,
        " GOLD\t",
        "\xa0gold\u3000",
        "new\xa0york",
        "ÉLAN",
        "élan ",
        "E\u0301lan",
        "МОСКВА СИТИ",
    ]
    cells += ["Москва Сити", "мОсква сиТи", "οδος", "STRASSE", "na", "", "  ", None, "unseen", "Elan"]
    assert_agrees(database, model_of([Column("c", "category", levels)], rules), {"c": cells})


@pytest.mark.parametrize(
    "cells",
    [
        [1, 2, 10, 7, None],
        [1.0, 2.0, 10.0, 2.5, np.nan, np.inf],
        ["1", "2.0", " 10", "01", ""],
        pa.array(map(Decimal, ["1.00", "10.00", "2.50"]), pa.decimal128(9, 2)),
    ],
)
def test_categories_coded_as_numbers(database, cells):
    rules = [InSet("c", ("1",)), InSet("c", ("2", "10")), Missing("c")]
    assert_agrees(database, model_of([Column("c", "category", ("1", "2", "10"))], rules), {"c": cells})


@pytest.mark.parametrize(
    "cells", [[True, False, None], [1, 0, None], ["TRUE", "no", "Y", "n/a", "", "maybe"]]
)
def test_booleans(database, cells):
    rules = [InSet("b", ("true",)), InSet("b", ("false",), negated=True), Missing("b")]
    model = model_of([Column("b", "boolean", ("false", "true"))], rules, classes=(False, True))
    assert_agrees(database, model, {"b": cells})


@pytest.mark.parametrize(
    "cells",
    [
        [dt.date(2024, 3, 9), dt.date(2024, 3, 10), dt.date(1969, 12, 31), None],
        [dt.datetime(2024, 3, 10, 2, 30, 0, 600_000), dt.datetime(1969, 12, 31, 23, 59, 59, 500_000), None],
        ["2024-03-10", "2024-03-10 02:30:00", None],
    ],
)
def test_dates(database, cells):
    cuts = (19792, (19792 * 86400 + 9000) / 86400, -1, 0)
    rules = [compare("d", sign, cut) for cut in cuts for sign in ("<", "==")]
    assert_agrees(database, model_of([Column("d", "date")], [*rules, Missing("d")]), {"d": cells})


def test_awkward_text_stays_text(database):
    texts = (*AWKWARD, "${env:HOME}")
    names = (*AWKWARD, "order", "fee, net (€)", "_x0", "value")
    columns = [Column(name, "category", texts) for name in names]
    rules = [InSet(name, (text,)) for name, text in zip(names, texts * 2, strict=False)]
    cells = {name: np.roll(texts, shift).tolist() for shift, name in enumerate(names)}
    assert_agrees(database, model_of(columns, rules, classes=AWKWARD), cells, 'sales."order"')


@pytest.mark.parametrize("classes", [(0, 1), (-1.0, 2.0, 3.0)])
def test_points_beyond_the_range_of_exp(database, classes):
    model = model_of([Column("x", "number")], [], classes)
    huge = tuple(5000.0 * position for position in range(len(classes)))
    terms = (Term(compare("x", ">", 0), huge, 0.5), Term(compare("x", "<", 0), huge[::-1], 0.5))
    model = replace(model, scorecards=(Scorecard((0.0,) * len(classes), terms),))
    assert_agrees(database, model, {"x": [-1, 0, 1]})  # at 0 the classes tie, and the first wins


@pytest.mark.parametrize(("rules", "n_classes"), [([], 2), ([Missing("x")], 130)])
def test_no_rule_and_many_classes(database, rules, n_classes):
    assert_agrees(database, model_of([Column("x", "number")], rules, range(n_classes)), {"x": [1, None]})


def grown_tree(random, columns, n_leaves, output, is_chain=False):
    nodes = [[-1, 0.0, False, 0, 0]]
    levels = {}
    for _ in range(n_leaves - 1):
        leaves = [index for index, node in enumerate(nodes) if node[0] < 0]
        at = int(random.choice(leaves[-2:]) if is_chain else leaves[0])
        position = int(random.integers(len(columns)))
        nodes[at] = [
            position,
            float(random.integers(-4, 5) / 10),
            random.random() < 0.5,
            len(nodes),
            len(nodes) + 1,
        ]
        if columns[position].has_levels:
            levels[at] = tuple(np.flatnonzero(random.random(len(columns[position].levels)) < 0.5).tolist())
        nodes += [[-1, 0.0, False, 0, 0], [-1, 0.0, False, 0, 0]]
    points = tuple(random.normal(0, 0.1, len(nodes)).round(6).tolist())
    return Tree(output, *zip(*nodes, strict=True), points, levels)


COLUMNS = (Column("a", "number"), Column("b", "number"), Column("c", "category", ("p", "q", "r")))


def random_cells(random, n_rows=60):
    numbers = [None, *(np.arange(-5, 6) / 10).tolist()]
    choices = {"a": numbers, "b": numbers, "c": ["p", " Q", "r", "new", "", None]}
    return {name: random.choice(np.array(some, object), n_rows).tolist() for name, some in choices.items()}


def test_many_trees_and_deep_ones(database):
    random = np.random.default_rng(0)
    trees = [grown_tree(random, COLUMNS, n_leaves, 1) for n_leaves in (1, 128, *[2] * 1100)]
    trees.append(grown_tree(random, COLUMNS, 64, 1, is_chain=True))
    assert_agrees(database, model_of(COLUMNS, [], trees=tuple(trees)), random_cells(random))


constants = st.integers(-4, 4).map(lambda tenths: Number(tenths / 10))
references = st.sampled_from([Ref("a"), Ref("b")])
expressions = st.recursive(
    references | constants,
    lambda inner: st.builds(Arithmetic, inner, st.sampled_from("+-*/%"), inner) | st.builds(Abs, inner),
    max_leaves=4,
)
comparators = st.sampled_from(["<", "<=", ">", ">=", "==", "!="])
conditions = st.recursive(
    st.builds(Compare, references, comparators, constants)
    | st.builds(Compare, expressions, comparators, expressions)
    | st.builds(InSet, st.just("c"), st.tuples(st.sampled_from("pqz"), st.sampled_from("qrz")), st.booleans())
    | st.builds(Missing, st.sampled_from("abc"), st.booleans()),
    lambda inner: st.builds(And, st.tuples(inner, inner)) | st.builds(Or, st.tuples(inner, inner)),
    max_leaves=4,
)


@settings(max_examples=25)
@given(st.lists(conditions, max_size=12), st.integers(1, 4), st.integers(0, 3), st.integers(0, 99))
def test_python_the_saved_file_and_sql_agree(database, tmp_path_factory, rules, n_outputs, n_trees, seed):
    random = np.random.default_rng(seed)
    trees = tuple(grown_tree(random, COLUMNS, 6, int(random.integers(n_outputs))) for _ in range(n_trees))
    if n_outputs > 1:
        model = model_of(COLUMNS, rules, range(n_outputs), trees=trees)
    else:
        response = Response("log" if seed % 2 else "identity", (-1.0, 1.0), 0.5)
        model = model_of(COLUMNS, rules, (), trees=trees, response=response)
    path = tmp_path_factory.mktemp("saved") / "model.json"
    save_model(model, path)
    assert to_sql(load_model(path), "t") == to_sql(model, "t")
    assert_agrees(database, load_model(path), random_cells(random))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": random.integers(18, 80, 150), "plan": random.choice(["Gold", "O'Neil", None], 150)}
    )
    X["fee"] = np.where(random.random(150) < 0.1, np.nan, random.normal(50, 9, 150).round(1))
    signal = (X.age > 45) ^ (X.fee > 50)
    y = np.where(X.plan == "Gold", "gold", np.where(signal, "leaves", "stays"))
    replies = tmp_path_factory.mktemp("replies") / "replies.txt"
    reply = "Class gold:\n- plan is Gold\nClass leaves:\n- age > {0} and fee < 50\n"
    reply += "Class stays:\n- age / fee < 0.{0}"
    replies.write_text("\n=====\n".join(map(reply.format, (40, 50, 60))))
    estimators = [
        TabSenseClassifier(llm="none", n_jobs=1).fit(X, y),
        TabSenseRegressor(llm="none", n_jobs=1).fit(X, 1e4 * np.exp(X.age / 10 + signal)),
        FeatLLMClassifier(llm=f"replies:{replies}").fit(X[:24], y[:24]),
    ]
    assert estimators[0].model_.trees and len(estimators[2].model_.scorecards) == 3
    return X, estimators


def test_fitted_estimators(database, fitted):
    X, estimators = fitted
    for estimator in estimators:
        some_trees = estimator.model_.trees[:60]  # DuckDB takes seconds to plan them all
        assert_agrees(database, replace(estimator.model_, trees=some_trees), pa.Table.from_pandas(X))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_one_select_that_reads_only_the_table(fitted, dialect):
    (query,) = sqlglot.parse(fitted[1][2].to_sql("sales.customers", dialect), dialect)
    assert isinstance(query, sqlglot.exp.Select)
    assert query.named_selects[-4:] == ["prediction", "p_gold", "p_leaves", "p_stays"]
    tables = {table.name.lower() for table in query.find_all(sqlglot.exp.Table)}
    assert {name for name in tables if name[:1] not in "_"} == {"customers"}


def test_sqlite_reads_numbers_that_were_imported_as_text():
    model = model_of([Column("x", "number")], [compare("x", "<", 10), Missing("x")])
    with open_database("sqlite") as database:
        assert_agrees(database, model, {"x": ["9", "10.0", "1e2", "", "NA"]})


def test_a_missing_column_is_an_error_and_not_a_score(database):
    database.load(pa.table({"other": [1]}))
    model = model_of([Column("x", "number")], [Missing("x")])
    with pytest.raises(Exception, match=r"(?i)column|name"):
        database.query(to_sql(model, "sales.data", database.dialect))


@pytest.mark.parametrize(
    ("name", "dialect", "quoted"),
    [
        ("Sales.Order", "postgres", '"sales"."order"'),
        ('sales."Order"', "snowflake", '"SALES"."Order"'),
        ("my-project.Sales.t", "bigquery", "`my-project`.`Sales`.`t`"),
        ("t; DROP TABLE t", "sqlite", '"t; DROP TABLE t"'),
    ],
)
def test_table_names(name, dialect, quoted):
    assert f"FROM {quoted} AS" in to_sql(model_of(COLUMNS, []), name, dialect)


def test_refusals():
    plain = model_of(COLUMNS, [])
    wide = [Column(f"x{position}", "number") for position in range(1700)]
    big = model_of(COLUMNS, [], trees=(grown_tree(np.random.default_rng(0), COLUMNS, 128, 1),) * 200)
    nested = Ref("a")
    for _ in range(40):
        nested = Arithmetic(nested, "%", Number(3))
    for model, table, dialect, message in [
        (plain, "t", "sqllite", "Did you mean 'sqlite'"),
        (plain, "a..b", "duckdb", "not a table's name"),
        (plain, "${env:HOME}", "spark", "as a variable"),
        (replace(plain, inputs=(*plain.inputs, "Prediction")), "t", "duckdb", "prefix="),
        (replace(plain, classes=("a" * 70, "a" * 71)), "t", "postgres", "two classes"),
        (replace(plain, classes=("a/b", "a.b")), "t", "bigquery", "p_a_b"),
        (replace(plain, classes=("a", "\0")), "t", "duckdb", "NUL"),
        (model_of(wide, [Missing(column.name) for column in wide]), "t", "postgresql", "allows 1,664"),
        (big, "t", "bigquery", "allows 1,024,000"),
        (model_of(COLUMNS, [Compare(nested, ">", Number(1))]), "t", "duckdb", "nests %"),
    ]:
        with pytest.raises(SettingError, match=message):
            to_sql(model, table, dialect)


def test_bigquery_names_keep_only_the_characters_that_it_allows():
    query = to_sql(model_of(COLUMNS, [], classes=("≥50K €", "<5% é-x", "y" * 400)), "t", "bigquery")
    assert sqlglot.parse_one(query, "bigquery").named_selects[-3:] == [
        "p__50K _",
        "p_<5% é-x",
        "p_" + "y" * 298,
    ]


def test_export_command(fitted, tmp_path):
    estimator, path = fitted[1][0], tmp_path / "model.json"
    estimator.save(path)
    expected = estimator.to_sql("t", "sqlite", prefix="new_") + "\n"
    command = ["export", str(path), "--table", "t", "--dialect", "sqlite", "--prefix", "new_"]
    assert CliRunner().invoke(main, command).stdout == expected
    CliRunner().invoke(main, [*command, "-o", str(tmp_path / "score.sql")])
    assert (tmp_path / "score.sql").read_text() == expected
    assert "would overwrite" in CliRunner().invoke(main, [*command, "-o", str(path)]).stderr
