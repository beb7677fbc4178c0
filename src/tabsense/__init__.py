"""Learn from a table with any number of labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabsense.errors import (
    LabelError,
    LanguageModelError,
    MissingExtraError,
    ModelFileError,
    RuleError,
    SettingError,
    TableError,
    TabSenseError,
    TabSenseWarning,
)

if TYPE_CHECKING:
    from tabsense.estimators import (
        FeatLLMClassifier,
        RuleFeatures,
        TabSenseClassifier,
        TabSenseRegressor,
        load,
    )
    from tabsense.table.read import read_table

    __version__: str

__all__ = [
    "FeatLLMClassifier",
    "LabelError",
    "LanguageModelError",
    "MissingExtraError",
    "ModelFileError",
    "RuleError",
    "RuleFeatures",
    "SettingError",
    "TabSenseClassifier",
    "TabSenseError",
    "TabSenseRegressor",
    "TabSenseWarning",
    "TableError",
    "__version__",
    "load",
    "read_table",
]


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes most of a second, which `--help` and `predict` need not pay.
    if name == "__version__":
        return import_module("importlib.metadata").version("tabsense")
    if name in __all__:
        return getattr(
            import_module("tabsense.table.read" if name == "read_table" else "tabsense.estimators"), name
        )
    raise AttributeError(f"module 'tabsense' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
