"""TabPFN and TabICL, through their own packages. Without their weights they are recorded as not run."""

import os
from pathlib import Path

from tabsense.bench.encodings import coded, coded_positions, filled
from tabsense.bench.fold import Training
from tabsense.bench.models.scikit import predictor
from tabsense.bench.spec import Context, NotRunError, Predict, Settings

_TABICL_REPOSITORY = "jingang/TabICL"


def fit_tabpfn(training: Training, settings: Settings, context: Context) -> Predict:
    os.environ["TABPFN_NO_BROWSER"] = "1"  # or it opens a browser to log in for newer weights
    from tabpfn import TabPFNClassifier, TabPFNRegressor
    from tabpfn.constants import ModelVersion
    from tabpfn.model_loading import download_model

    is_regression = training.task.is_regression
    version, weights = ModelVersion(settings.pop("version")), settings.pop("weights")
    model = (TabPFNRegressor if is_regression else TabPFNClassifier).create_default_for_version(
        version,
        categorical_features_indices=coded_positions(training.rows.frame) or None,
        device=context.device,
        random_state=context.seed,
        **settings,
    )
    if weights:
        model.set_params(model_path=_existing(weights))
    elif not (file := Path(model.model_path)).exists():
        which = "regressor" if is_regression else "classifier"
        if (errors := download_model(file, version=version, which=which, model_name=file.name)) != "ok":
            raise NotRunError(f"Cannot fetch the weights of TabPFN {version.value}: {errors[0]}")
    return predictor(model.fit(training.rows.encoded(coded), training.y), coded, training)


def fit_tabicl(training: Training, settings: Settings, context: Context) -> Predict:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tabicl import TabICLClassifier, TabICLRegressor

    is_regression = training.task.is_regression
    checkpoint = f"tabicl-{'regressor' if is_regression else 'classifier'}-{settings.pop('version')}.ckpt"
    weights = settings.pop("weights") or try_to_load_from_cache(_TABICL_REPOSITORY, checkpoint)
    if not isinstance(weights, str):
        try:
            weights = hf_hub_download(_TABICL_REPOSITORY, checkpoint)
        except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
            raise NotRunError(f"Cannot fetch {checkpoint}: {error}") from error
    model = (TabICLRegressor if is_regression else TabICLClassifier)(
        checkpoint_version=checkpoint,
        model_path=_existing(weights),
        allow_auto_download=False,
        device=context.device,
        random_state=context.seed,
        n_jobs=context.n_threads,
        **settings,
    )
    return predictor(model.fit(training.rows.encoded(filled), training.y), filled, training)


def _existing(weights: str) -> Path:
    """Checked here, because both packages download weights to a path that does not exist."""
    file = Path(weights).expanduser()
    if not file.is_file():
        raise NotRunError(f"There are no weights at {file}.")
    return file
