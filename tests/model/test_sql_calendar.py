import numpy as np
import pandas as pd
from sql_models import assert_agrees, model_of

from tabsense.model.parts import Tree
from tabsense.rules.parse import parse_rule
from tabsense.rules.syntax import DatePart, Ref
from tabsense.table.columns import Column

COLUMNS = {name: Column(name, "date") for name in ("booked", "seen")}
RULES = [
    *(f"month(seen) = {month}" for month in range(1, 13)),
    *(f"weekday(seen) = {day}" for day in range(1, 8)),
    *(f"hour(seen) = {hour}" for hour in (0, 7, 13, 23)),
    *(f"dayofyear(seen) = {day}" for day in (1, 59, 60, 61, 365, 366)),
    "seen - booked > 30",
    "seen >= 2000-01-01",
]


def test_sql_finds_the_same_parts_of_a_date(database):
    days = ("01-01", "02-28", "03-01", "12-31")
    edges = [f"{year}-{day} 07:00" for year in (1900, 1969, 2000, 2023, 2024, 2100) for day in days]
    seen = [*pd.to_datetime([*edges, "2024-02-29 13:00"]), *pd.date_range("1965", periods=90, freq="6007h")]
    cells = {"seen": [*map(str, seen), None], "booked": ["1999-06-01"] * (len(seen) + 1)}
    split = Tree(1, (2, -1, -1), (3.5, 0, 0), (True, False, False), (1, 0, 0), (2, 0, 0), (0, -0.3, 0.4))
    rules = [parse_rule(rule, COLUMNS) for rule in RULES]
    model = model_of(COLUMNS.values(), rules, trees=(split,), derived=(DatePart("weekday", Ref("booked")),))
    cells["booked"][:14] = np.arange("1999-06-01", "1999-06-15", dtype="datetime64[D]").astype(str).tolist()
    assert_agrees(database, model, cells)
