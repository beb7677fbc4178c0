"""FeatLLM (Han et al. 2024) as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from tabsense.errors import LabelError, SettingError, TableError
from tabsense.estimators.base import ModelClassifier, draw_seed
from tabsense.estimators.labels import UNLABELLED, read_classes
from tabsense.estimators.question import make_question
from tabsense.learn.featllm.scorecards import fit_scorecards
from tabsense.learn.training_set import with_named_levels
from tabsense.llm.spec import open_writer, parse_spec
from tabsense.model.parts import Model, Record
from tabsense.prior.featllm.ensemble import Recipe, ask_ensemble


class FeatLLMClassifier(ModelClassifier):
    """An ensemble of rule sets, each written by a language model that was shown some labelled rows.

    Unlike ``TabSenseClassifier``, this sends labelled rows to the language model. The defaults are the
    paper's.

    Parameters
    ----------
    task : str
        The question that the label answers. Only "replies:FILE" does without it.
    descriptions : dict, optional
        What each column means, by name.
    llm : str
        "local", "local:NAME_OR_FOLDER", "openai:MODEL" or "replies:FILE".
    base_url : str, optional
        The endpoint's address for "openai:MODEL"; by default OPENAI_BASE_URL.
    exclude : list of str, optional
        Columns to keep out of both the requests and the model.
    n_members : int
        Requests to make. From a file, at most this many replies are used.
    n_rules : int
        Rules to ask for, for each class.
    temperature : float or None
        None leaves it to the model.
    max_tokens : int or None
        The longest reply. None leaves it to the model.
    max_examples : int
        With more labelled rows than this, each member is shown its own draw. The heads train on all.
    max_columns : int, optional
        Columns shown to each member; by default all, or 10 if the table has 19 or more.
    use_tuning, use_ensemble, use_descriptions, use_reasoning : bool
        The paper's ablations. False means, in turn: every rule counts 1; there is one member; the
        descriptions are not sent; the model is not asked to reason about the columns first.
    random_state : int, RandomState or None
        Seeds the draws of rows and columns, and the folds.
    """

    def __init__(
        self,
        task: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        *,
        llm: str = "local",
        base_url: str | None = None,
        exclude: Iterable[str] | None = None,
        n_members: int = 20,
        n_rules: int = 10,
        temperature: float | None = 0.5,
        max_tokens: int | None = 1500,
        max_examples: int = 16,
        max_columns: int | None = None,
        use_tuning: bool = True,
        use_ensemble: bool = True,
        use_descriptions: bool = True,
        use_reasoning: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.task = task
        self.descriptions = descriptions
        self.llm = llm
        self.base_url = base_url
        self.exclude = exclude
        self.n_members = n_members
        self.n_rules = n_rules
        self.temperature = temperature
        self.max_tokens = max_tokens
        self.max_examples = max_examples
        self.max_columns = max_columns
        self.use_tuning = use_tuning
        self.use_ensemble = use_ensemble
        self.use_descriptions = use_descriptions
        self.use_reasoning = use_reasoning
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Ask for rules and weigh them. None or NaN in ``y`` marks an unlabelled row, which is not sent."""
        recipe = self._recipe()
        writer = open_writer(parse_spec(self.llm), base_url=self.base_url)
        if writer.is_live and not (isinstance(self.task, str) and self.task.strip()):
            raise SettingError("FeatLLM needs a task: the question that the label answers, in words.")
        table = self._read(X, self.exclude)
        classes = read_classes(y, table.n_rows)
        if len(classes.labels) < 2:
            found = f"Only one class, {classes.labels[0]!r}, is" if classes.labels else "No row is"
            raise LabelError(f"{found} labelled. Label a row of at least two classes.")
        if not table.columns:
            raise TableError(f"No column is left to write rules about: {dict(table.left_out)}.")

        question = make_question(self.task, self.descriptions, table, y, classes.labels)
        rows = np.flatnonzero(classes.codes != UNLABELLED)
        labels = classes.codes[rows]
        # Two streams, so that the folds are the same however many prompts were drawn.
        for_prompts, for_folds = np.random.default_rng(draw_seed(self.random_state)).spawn(2)
        prior = ask_ensemble(table, rows, labels, question, writer, recipe, for_prompts)
        model = Model(
            estimator=type(self).__name__,
            target=question.target,
            classes=classes.labels,
            columns=tuple(with_named_levels(table.columns, prior).values()),
            inputs=(),
            named_inputs=False,
            scorecards=fit_scorecards(
                prior, table, rows, labels, len(classes.labels), for_folds, tune=self.use_tuning
            ),
            record=Record(
                task=question.task,
                descriptions=dict(question.descriptions),
                n_labelled=len(rows),
                label_counts=tuple(classes.counts.tolist()),
                consultation=prior.consultation,
            ),
        )
        self._finish(model, X, table)
        return self

    def _recipe(self) -> Recipe:
        temperature = self.temperature
        if not (temperature is None or (isinstance(temperature, Real) and 0 <= temperature <= 2)):
            raise SettingError(f"temperature must be from 0 to 2, or None, not {temperature!r}.")
        return Recipe(
            n_members=self._count("n_members") if self.use_ensemble else 1,
            n_rules=self._count("n_rules"),
            temperature=None if temperature is None else float(temperature),
            max_tokens=None if self.max_tokens is None else self._count("max_tokens"),
            max_examples=self._count("max_examples"),
            max_columns=None if self.max_columns is None else self._count("max_columns"),
            use_descriptions=self.use_descriptions,
            use_reasoning=self.use_reasoning,
        )

    def _count(self, name: str) -> int:
        value = getattr(self, name)
        if not isinstance(value, Integral) or int(value) < 1:
            raise SettingError(f"{name} must be a whole number of at least 1, not {value!r}.")
        return int(value)
