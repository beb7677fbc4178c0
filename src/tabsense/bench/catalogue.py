"""The built-in models and their search spaces.

The first eight have the spaces of Grinsztajn et al. (2022), in its revised version. A tree model's default is
its library's own; its random draws grow up to 1,000 trees and stop early.
"""

from tabsense.bench.spaces import (
    Choice,
    LogNormal,
    LogUniform,
    Normal,
    Rounded,
    Space,
    Uniform,
    fixed,
    integers,
)
from tabsense.bench.spec import ModelSpec

_MODULE = "tabsense.bench.models."
_YES_OR_NO = Choice((True, False))
_TARGET = {"gaussian_target": _YES_OR_NO}
_BOOSTING_RATE = LogNormal(median=0.01, factor=10, most=1)
_LEAVES: Space = {
    "min_samples_split": Choice((2, 3), (0.95, 0.05)),
    "min_samples_leaf": Rounded(LogUniform(1.5, 50.5)),
    "min_impurity_decrease": Choice((0.0, 0.01, 0.02, 0.05), (0.85, 0.05, 0.05, 0.05)),
}
_STOP_EARLY = {"n_estimators": fixed(1000), "early_stopping_rounds": fixed(20)}

_RTDL = ("torch", "rtdl_revisiting_models")
_DROPOUT = Uniform(0, 0.5)
_TRAINING = {"max_epochs": 300, "patience": 40, "batch_size": 512, "scheduler": True, "gaussian_target": True}
_TRAINING_SPACE = {"batch_size": Choice((256, 512, 1024)), "scheduler": _YES_OR_NO}

RANDOM_FOREST = ModelSpec(
    "random-forest",
    "tree",
    _MODULE + "scikit:fit_random_forest",
    space={
        "n_estimators": fixed(250),
        "max_features": Choice(("sqrt", "sqrt", "log2", None, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)),
        "max_depth": Choice((None, 2, 3, 4), (0.7, 0.1, 0.1, 0.1)),
        "bootstrap": _YES_OR_NO,
        **_LEAVES,
    },
    classification_space={"criterion": Choice(("gini", "entropy"))},
    regression_space={"criterion": Choice(("squared_error", "absolute_error")), **_TARGET},
    cost=3,
)

# The paper also searches `criterion`, which scikit-learn has dropped because both values gave the same trees.
GRADIENT_BOOSTING = ModelSpec(
    "gradient-boosting",
    "tree",
    _MODULE + "scikit:fit_gradient_boosting",
    space={
        "n_estimators": fixed(1000),
        "n_iter_no_change": fixed(20),
        "validation_fraction": fixed(0.2),
        "learning_rate": _BOOSTING_RATE,
        "subsample": Uniform(0.5, 1),
        "max_depth": Choice((None, 2, 3, 4, 5), (0.1, 0.1, 0.6, 0.1, 0.1)),
        "max_leaf_nodes": Choice((None, 5, 10, 15), (0.85, 0.05, 0.05, 0.05)),
        **_LEAVES,
    },
    classification_space={"loss": Choice(("log_loss", "exponential"))},
    regression_space={"loss": Choice(("squared_error", "absolute_error", "huber")), **_TARGET},
    cost=4,
)

HIST_GRADIENT_BOOSTING = ModelSpec(
    "hist-gradient-boosting",
    "tree",
    _MODULE + "scikit:fit_hist_gradient_boosting",
    space={
        "max_iter": fixed(1000),
        "early_stopping": fixed(True),
        "n_iter_no_change": fixed(20),
        "learning_rate": _BOOSTING_RATE,
        "max_leaf_nodes": Rounded(Normal(31, 5)),
        "min_samples_leaf": Rounded(Normal(20, 2)),
        "max_depth": Choice((None, 2, 3, 4), (0.1, 0.1, 0.7, 0.1)),
    },
    regression_space={"loss": Choice(("squared_error", "absolute_error")), **_TARGET},
    cost=0.3,
)

XGBOOST = ModelSpec(
    "xgboost",
    "tree",
    _MODULE + "xgb:fit",
    space={
        **_STOP_EARLY,
        "max_depth": integers(1, 11),
        "min_child_weight": Rounded(LogUniform(1, 100)),
        "learning_rate": LogUniform(1e-5, 0.7),
        "gamma": LogUniform(1e-8, 7),
        "subsample": Uniform(0.5, 1),
        "colsample_bytree": Uniform(0.5, 1),
        "colsample_bylevel": Uniform(0.5, 1),
        "reg_alpha": LogUniform(1e-8, 100),
        "reg_lambda": LogUniform(1, 4),
    },
    regression_space=_TARGET,
    requires=("xgboost",),
    cost=0.3,
)

# The paper's first version lists dropout as searched; its code fixes it at 0.
MLP = ModelSpec(
    "mlp",
    "network",
    _MODULE + "networks:fit_mlp",
    defaults={
        **_TRAINING,
        "n_layers": 4,
        "width": 256,
        "dropout": 0.0,
        "learning_rate": 1e-3,
        "weight_decay": 0.01,
        "embedding_width": 128,
    },
    space={
        **_TRAINING_SPACE,
        "n_layers": integers(1, 8),
        "width": integers(16, 1024),
        "learning_rate": LogUniform(1e-5, 1e-2),
        "embedding_width": integers(64, 512),
    },
    regression_space=_TARGET,
    requires=_RTDL,
    cost=5,
)

# The paper's default is batch normalisation. It leaves an outlying row large, and each ReGLU then squares it,
# so the loss on unseen rows can explode. Layer normalisation rescales every row.
RESNET = ModelSpec(
    "resnet",
    "network",
    _MODULE + "networks:fit_resnet",
    defaults={
        **_TRAINING,
        "n_layers": 8,
        "width": 256,
        "hidden_factor": 2,
        "hidden_dropout": 0.2,
        "residual_dropout": 0.2,
        "normalisation": "layer",
        "learning_rate": 1e-3,
        "weight_decay": 1e-7,
        "embedding_width": 128,
    },
    space={
        **_TRAINING_SPACE,
        "n_layers": integers(1, 16),
        "width": integers(64, 1024),
        "hidden_factor": Uniform(1, 4),
        "hidden_dropout": _DROPOUT,
        "residual_dropout": _DROPOUT,
        "normalisation": Choice(("batch", "layer")),
        "learning_rate": LogUniform(1e-5, 1e-2),
        "weight_decay": LogUniform(1e-8, 1e-3),
        "embedding_width": integers(64, 512),
    },
    regression_space=_TARGET,
    requires=_RTDL,
    cost=30,
)

# In the paper's code, "compression" keeps every token. Here it halves them, and the default has none.
FT_TRANSFORMER = ModelSpec(
    "ft-transformer",
    "network",
    _MODULE + "networks:fit_ft_transformer",
    defaults={
        **_TRAINING,
        "scheduler": False,
        "n_layers": 3,
        "width": 192,
        "hidden_factor": 4 / 3,
        "attention_dropout": 0.2,
        "hidden_dropout": 0.1,
        "residual_dropout": 0.0,
        "kv_compression": None,
        "learning_rate": 1e-4,
        "weight_decay": 1e-5,
    },
    space={
        **_TRAINING_SPACE,
        "n_layers": integers(1, 6),
        "width": integers(64, 512, step=8),
        "hidden_factor": Uniform(2 / 3, 8 / 3),
        "attention_dropout": _DROPOUT,
        "hidden_dropout": _DROPOUT,
        "residual_dropout": _DROPOUT,
        "kv_compression": Choice((None, 0.5)),
        "kv_sharing": Choice(("headwise", "key-value")),
        "learning_rate": LogUniform(1e-5, 1e-3),
        "weight_decay": LogUniform(1e-6, 1e-3),
    },
    regression_space=_TARGET,
    requires=_RTDL,
    cost=200,
)

SAINT = ModelSpec(
    "saint",
    "network",
    _MODULE + "saint:fit",
    defaults={
        "max_epochs": 300,
        "patience": 10,
        "batch_size": 128,
        "scheduler": False,
        "n_layers": 3,
        "n_heads": 4,
        "width": 128,
        "dropout": 0.1,
        "learning_rate": 3e-5,
        "weight_decay": 0.01,
    },
    space={
        "batch_size": Choice((128, 256)),
        "n_layers": Choice((1, 2, 3, 6, 12)),
        "n_heads": Choice((2, 4, 8)),
        "width": Choice((32, 64, 128)),
        "dropout": Choice((0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)),
        "learning_rate": LogUniform(1e-5, 1e-3),
    },
    requires=_RTDL,
    cost=500,
)

PAPER_MODELS = (
    RANDOM_FOREST,
    GRADIENT_BOOSTING,
    HIST_GRADIENT_BOOSTING,
    XGBOOST,
    MLP,
    RESNET,
    FT_TRANSFORMER,
    SAINT,
)

LINEAR = ModelSpec(
    "logreg",
    "linear",
    _MODULE + "scikit:fit_linear",
    classification_space={"C": LogUniform(1e-4, 1e3)},
    regression_space={"alpha": LogUniform(1e-3, 1e4), **_TARGET},
    cost=0.05,
)

DECISION_TREE = ModelSpec(
    "decision-tree", "tree", _MODULE + "scikit:fit_decision_tree", space=_LEAVES, cost=0.1
)

LIGHTGBM = ModelSpec(
    "lightgbm",
    "tree",
    _MODULE + "lgbm:fit",
    space={
        **_STOP_EARLY,
        "learning_rate": LogUniform(0.01, 0.3),
        "num_leaves": Rounded(LogUniform(4, 256)),
        "min_child_samples": Rounded(LogUniform(2, 100)),
        "subsample": Uniform(0.5, 1),
        "subsample_freq": fixed(1),
        "colsample_bytree": Uniform(0.5, 1),
        "reg_lambda": LogUniform(1e-4, 10),
    },
    regression_space=_TARGET,
    cost=0.2,
)

CATBOOST = ModelSpec(
    "catboost",
    "tree",
    _MODULE + "cat:fit",
    space={
        **_STOP_EARLY,
        "learning_rate": LogUniform(0.02, 0.3),
        "depth": integers(4, 9),
        "l2_leaf_reg": LogUniform(1, 10),
        "random_strength": LogUniform(0.1, 10),
    },
    regression_space=_TARGET,
    requires=("catboost",),
    cost=4,
)

TABM = ModelSpec(
    "tabm",
    "network",
    _MODULE + "networks:fit_tabm",
    defaults={
        "max_epochs": 300,
        "patience": 16,
        "batch_size": 256,
        "scheduler": False,
        "n_layers": 3,
        "width": 512,
        "dropout": 0.1,
        "learning_rate": 2e-3,
        "weight_decay": 3e-4,
    },
    space={
        "n_layers": integers(1, 5),
        "width": integers(64, 1024, step=16),
        "dropout": _DROPOUT,
        "learning_rate": LogUniform(1e-4, 5e-3),
        "weight_decay": LogUniform(1e-4, 1e-1),
    },
    regression_space=_TARGET,
    requires=(*_RTDL, "tabm"),
    cost=100,
)

# It tunes itself, so it has one trial.
TABSENSE = ModelSpec("tabsense", "other", _MODULE + "own:fit", defaults={"llm": "none"}, cost=5)

MODELS = (LINEAR, DECISION_TREE, *PAPER_MODELS, LIGHTGBM, CATBOOST, TABM, TABSENSE)
