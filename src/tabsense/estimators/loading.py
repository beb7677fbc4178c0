"""A saved model as an estimator again."""

from tabsense.errors import ModelFileError
from tabsense.estimators.base import ModelEstimator
from tabsense.estimators.classifier import TabSenseClassifier
from tabsense.estimators.featllm import FeatLLMClassifier
from tabsense.estimators.regressor import TabSenseRegressor
from tabsense.files import PathLike
from tabsense.model.store import load_model

_ESTIMATORS = {kind.__name__: kind for kind in (TabSenseClassifier, TabSenseRegressor, FeatLLMClassifier)}


def load(path: PathLike) -> ModelEstimator:
    """Open a saved model. No language model, key or network is needed.

    Parameters
    ----------
    path : str or Path
        A file written by ``save`` or by ``tabsense fit``.

    Returns
    -------
    TabSenseClassifier, TabSenseRegressor or FeatLLMClassifier
        The fitted estimator.

    Examples
    --------
    >>> from tabsense import TabSenseClassifier, load
    >>> TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"]).save("model.json")
    >>> load("model.json").predict([[3]]).tolist()
    ['yes']
    """
    model = load_model(path)
    kind = _ESTIMATORS.get(model.estimator)
    if kind is None or (kind is TabSenseRegressor) != (model.response is not None):
        raise ModelFileError(f"{path} is damaged (it names the wrong estimator). Fit the model again.")
    return kind._from_model(model)
