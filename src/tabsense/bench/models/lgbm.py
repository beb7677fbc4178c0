"""LightGBM, on bins that all the trials of a fold share."""

import lightgbm
import numpy as np
from numpy.typing import NDArray

from tabsense.bench.encodings import coded, coded_positions
from tabsense.bench.fold import Rows, Training
from tabsense.bench.models.leaves import rows_per_leaf
from tabsense.bench.spec import Context, Predict, Settings
from tabsense.learn.trees.portfolio import objective


def fit(training: Training, settings: Settings, context: Context) -> Predict:
    n_rounds = settings.pop("n_estimators", 100)
    settings["min_child_samples"] = rows_per_leaf(settings.get("min_child_samples", 20), len(training.y))
    settings["min_data_per_group"] = rows_per_leaf(100, len(training.y))  # for a split on a category
    stops_early = "early_stopping_rounds" in settings
    train, watched = training.shared(("lightgbm", stops_early), lambda: _datasets(training, stops_early))

    def stop_on_time(state: lightgbm.callback.CallbackEnv) -> None:
        if context.out_of_time():
            raise lightgbm.EarlyStopException(state.iteration, state.evaluation_result_list or [])

    # Left to itself, LightGBM picks its histogram layout by timing both, which is not repeatable.
    conditions = {
        "seed": context.seed,
        "num_threads": context.n_threads,
        "force_col_wise": True,
        "verbose": -1,
    }
    parameters = objective(training.n_classes) | conditions | settings
    booster = lightgbm.train(parameters, train, n_rounds, valid_sets=watched, callbacks=[stop_on_time])
    context.measures["n_trees"] = booster.current_iteration()

    def predict(rows: Rows) -> NDArray:
        predicted = np.asarray(booster.predict(rows.encoded(coded), num_threads=context.n_threads))
        return np.column_stack([1 - predicted, predicted]) if training.n_classes == 2 else predicted

    return predict


def _datasets(training: Training, stops_early: bool) -> tuple[lightgbm.Dataset, list[lightgbm.Dataset]]:
    X, y = training.rows.encoded(coded), training.y
    fit, stop = training.stopping_split if stops_early else (slice(None), None)
    # The pre-filter would tie the bins to one trial's leaf size.
    binning = {"feature_pre_filter": False, "min_data_in_bin": rows_per_leaf(3, len(y)), "verbose": -1}
    categorical = coded_positions(training.rows.frame)
    train = lightgbm.Dataset(
        X[fit], y[fit], categorical_feature=categorical, params=binning, free_raw_data=False
    )
    return train.construct(), [] if stop is None else [train.create_valid(X[stop], y[stop], params=binning)]
