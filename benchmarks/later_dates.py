"""R-squared on the latest rows of a table, against CatBoost with the parts of its date.

python benchmarks/later_dates.py panel/hotel-rates
"""

import sys
from pathlib import Path

import pandas as pd
from catboost import CatBoostRegressor
from folders import read_folder
from sklearn.metrics import r2_score

from tabsense import TabSenseRegressor


def catboost_scores(X, y, name, is_late):
    """With the date and its parts, and with the parts alone."""
    dates = X[name].dt
    X = X.assign(month=dates.month, weekday=dates.day_of_week, day=dates.day_of_year)
    X[name] = (X[name] - X[name].min()).dt.days
    levels = list(X.select_dtypes(exclude="number"))
    X[levels] = X[levels].fillna("").astype(str)
    for rows in (X, X.drop(columns=name)):
        model = CatBoostRegressor(
            500, cat_features=levels, verbose=0, allow_writing_files=False, thread_count=1
        )
        yield r2_score(y[is_late], model.fit(rows[~is_late], y[~is_late]).predict(rows[is_late]))


if __name__ == "__main__":
    folder = read_folder(Path(sys.argv[1]))
    name, y = folder.about["time"], folder.y
    X = folder.X.assign(**{name: pd.to_datetime(folder.X[name])})
    for share in (0.7, 0.8, 0.9):
        is_late = X[name] > X[name].quantile(share)
        model = TabSenseRegressor(llm="none", n_jobs=1).fit(X, y.mask(is_late))
        predicted, (low, high) = model.predict(X[is_late]), model.predict_interval(X[is_late]).T
        holds = y[is_late].between(low, high)
        dearest = holds[predicted >= pd.Series(predicted).quantile(0.9)]
        with_date, without = catboost_scores(X, y, name, is_late)
        print(
            f"{share:.0%} known: tabsense {r2_score(y[is_late], predicted):.2f}, CatBoost {with_date:.2f}, "
            f"without the date {without:.2f}. Coverage {holds.mean():.0%}, top tenth {dearest.mean():.0%}"
        )
