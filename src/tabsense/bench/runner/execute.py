"""Run one trial in this process."""

import time
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tabsense.bench.encodings import gaussianiser
from tabsense.bench.fold import Fold, Part, Training, fold_of
from tabsense.bench.metrics import jackknife, score
from tabsense.bench.spec import Context, Fit, NotRunError, Predict, Settings
from tabsense.bench.trial import Trial
from tabsense.errors import MissingExtraError
from tabsense.prior.sentences import one_line
from tabsense.results.records import Limits, Outcome

_LONGEST_MESSAGE = 300


@dataclass(frozen=True)
class Resources:
    """What each trial is given.

    Parameters
    ----------
    limits : Limits, optional
        How long a trial may take. By default there is no limit.
    device : {"cpu", "cuda"}, default "cpu"
        Where the networks, XGBoost and CatBoost run.
    n_threads : int, default 1
        Threads for each trial.

    Examples
    --------
    >>> from tabsense.bench import Limits, Resources
    >>> Resources(Limits(trial_seconds=60), n_threads=2).limits.trial_seconds
    60
    """

    limits: Limits = Limits()  # noqa: RUF009
    device: str = "cpu"
    n_threads: int = 1


def execute(trial: Trial, resources: Resources) -> Outcome:
    """Whatever goes wrong in the trial becomes its outcome."""
    try:
        return _fit_and_score(trial, resources)
    except (NotRunError, MissingExtraError) as error:
        return Outcome("not-run", _shortened(str(error)))
    except Exception as error:
        return Outcome("failed", _shortened(f"{type(error).__name__}: {error}"))


def _fit_and_score(trial: Trial, resources: Resources) -> Outcome:
    fit, fold, metric = trial.model.load(), fold_of(trial.dataset, trial.split), trial.split.metric
    if fold.task.is_regression and not trial.model.regresses:
        return Outcome("not-run", f"{trial.model.name} predicts classes, not amounts.")
    if fold.training.n_classes == 1:
        return Outcome("failed", "The training rows have only one class.")
    seed = trial.seed + trial.split.fold
    context = Context(seed, resources.device, resources.n_threads, resources.limits.fit_seconds)

    cpu_started, started = time.process_time(), time.perf_counter()
    predict = _fit(fit, fold.training, dict(trial.settings), context)
    fitted = time.perf_counter()
    predicted = _predictions(predict, fold, fold.test)
    finished = time.perf_counter()
    context.measures |= trial.split.measures(fold, predict, predicted)
    validation, validation_score = fold.validation, None
    if validation is not None:
        validation_score = score(metric, validation.y, _predictions(predict, fold, validation))
    return Outcome(
        "ok",
        cpu_seconds=round(time.process_time() - cpu_started, 4),
        fit_seconds=round(fitted - started, 6),
        predict_seconds=round(finished - fitted, 6),
        validation_score=validation_score,
        test_score=score(metric, fold.test.y, predicted),
        test_jackknife=jackknife(metric, fold.test.y, predicted, fold.test_units),
        n_train=len(fold.train.y),
        n_validation=0 if validation is None else len(validation.y),
        n_test=len(fold.test.y),
        constant=bool(np.all(predicted == predicted[0])),
        cut_short=context.cut_short,
        measures={name: float(value) for name, value in context.measures.items() if np.isfinite(value)},
    )


def _fit(fit: Fit, training: Training, settings: Settings, context: Context) -> Predict:
    if not settings.pop("gaussian_target", False):
        return fit(training, settings, context)
    amounts = training.y[:, None]
    transformer = training.shared("gaussianiser", lambda: gaussianiser(len(amounts)).fit(amounts))
    transformed = training.shared(
        "gaussian", lambda: replace(training, y=transformer.transform(amounts)[:, 0])
    )
    predict = fit(transformed, settings, context)
    return lambda rows: transformer.inverse_transform(predict(rows).astype(np.float64)[:, None])[:, 0]


def _predictions(predict: Predict, fold: Fold, part: Part) -> NDArray:
    predicted = np.asarray(predict(fold.rows_of(part)), dtype=np.float64)
    if not np.isfinite(predicted).all():
        raise FloatingPointError("the predictions are not finite")
    if fold.task.is_regression:
        return predicted.reshape(len(part.y))
    probabilities = np.zeros((len(part.y), len(fold.task.classes)))
    probabilities[:, fold.known_classes] = predicted
    return probabilities


def _shortened(message: str) -> str:
    return one_line(message)[:_LONGEST_MESSAGE]
