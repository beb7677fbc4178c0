import numpy as np
import pandas as pd
import pytest

from tabsense import TabSenseClassifier
from tabsense.errors import RuleError
from tabsense.rules.calendar import part_of
from tabsense.rules.evaluate import holds
from tabsense.rules.parse import parse_rule
from tabsense.rules.text import to_text
from tabsense.table.infer import infer_table

STAYS = pd.DataFrame(
    {
        "arrival": pd.to_datetime(["2024-07-06 17:00", "2024-12-31 00:00", "1969-08-04 23:59", None]),
        "month": [1, 2, 7, 8],
    }
)
TABLE = infer_table(STAYS)


def test_parts_agree_with_pandas():
    seconds = np.random.default_rng(0).integers(-(4 * 10**9), 8 * 10**9, 3000) // 1800 * 1800
    dates = pd.Series(pd.to_datetime(seconds, unit="s")).dt
    expected = {
        "month": dates.month,
        "weekday": dates.day_of_week + 1,
        "hour": dates.hour,
        "dayofyear": dates.day_of_year,
    }
    for part, values in expected.items():
        np.testing.assert_array_equal(part_of(part, np.r_[seconds / 86_400, np.nan]), [*values, np.nan])


@pytest.mark.parametrize(
    ("written", "printed", "rows"),
    [
        ("month(arrival) is in [7, 8]", "month(arrival) is in [7, 8]", [0, 2]),
        ("MONTH(Arrival) in [Jul, 'December']", "month(arrival) is in [7, 12]", [0, 1]),
        ("month(arrival) is not 7", "month(arrival) != 7", [1, 2]),
        ("weekday(arrival) is in [6, 7]", 'weekday(arrival) is in ["Saturday", "Sunday"]', [0]),
        ("weekday(arrival) <= 5", 'weekday(arrival) <= "Friday"', [1, 2]),
        ("9 <= hour(arrival) <= 17", "9 <= hour(arrival) <= 17", [0]),
        ("day_of_year(arrival) = 366", "dayofyear(arrival) = 366", [1]),
        ("month > 2 and month(arrival) in [7, 8]", "month > 2 and month(arrival) is in [7, 8]", [2]),
    ],
)
def test_a_rule_on_a_part_holds_and_reads_back(written, printed, rows):
    rule = parse_rule(written, TABLE.columns)
    assert np.flatnonzero(holds(rule, TABLE)).tolist() == rows
    assert to_text(rule, TABLE.columns) == printed
    assert parse_rule(printed, TABLE.columns) == rule


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ("month(month) = 7", "needs a column of dates"),
        ("weekday(arrival) is in [0, 6]", r"from 1 \(Monday\) to 7, and is never 0"),
        ('month(arrival) is "summer"', "never summer"),
    ],
)
def test_a_part_that_cannot_be_is_refused(written, complaint):
    with pytest.raises(RuleError, match=complaint):
        parse_rule(written, TABLE.columns)


def test_the_request_offers_parts_only_for_dates():
    model = TabSenseClassifier("Will they cancel?", classes=["no", "yes"])
    assert "A date (arrival) has the parts" in model.prompt(STAYS)
    assert "weekday" not in model.prompt(STAYS[["month"]])
