"""FeatLLM (Han et al. 2024) as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

from tabsense.errors import LabelError, SettingError
from tabsense.estimators.model_classifier import ModelClassifier
from tabsense.estimators.question import make_question
from tabsense.estimators.settings import draw_seed, provenance_of
from tabsense.estimators.shortlist import ShortlistMixin
from tabsense.llm.spec import open_writer, parse_spec
from tabsense.table.target.read import read_target

if TYPE_CHECKING:
    from tabsense.prior.featllm.ensemble import Recipe


class FeatLLMClassifier(ModelClassifier, ShortlistMixin):
    r"""An ensemble of rule sets, each written by a language model that was shown some labelled rows.

    Unlike ``TabSenseClassifier``, this sends labelled rows to the language model. The defaults are the
    paper's.

    Parameters
    ----------
    task : str
        The question that the label answers. Only "replies:FILE" does without it.
    descriptions : dict, optional
        What each column means, by name.
    llm : str
        "local", "local:NAME_OR_FOLDER", "openai:MODEL", "replies:FILE" or "batch:FOLDER".
    base_url : str, optional
        The endpoint's address for "openai:MODEL"; by default OPENAI_BASE_URL.
    classes : list, optional
        Every class, if some are spelt so alike that they would be merged or taken for slips.
    exclude : list of str, optional
        Columns to keep out of both the request and the model.
    include : list of str, optional
        Columns to use even if they look like identifiers.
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

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    rules_ : DataFrame
        The rules, with the columns rule, class, points, coverage and origin; the most influential first.
    left_out_ : dict
        The columns that the model does not use, each with the reason.
    model_ : Model
        The fitted model as plain data, which ``save`` writes.
    n_features_in_ : int
        The number of columns given to ``fit``.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` was a frame.

    Examples
    --------
    >>> from pathlib import Path
    >>> import pandas as pd
    >>> from tabsense import FeatLLMClassifier
    >>> _ = Path("reply.txt").write_text("Class yes:\n- tenure < 12\nClass no:\n- tenure >= 12")
    >>> X = pd.DataFrame({"tenure": [2, 5, 40, 60]})
    >>> model = FeatLLMClassifier(llm="replies:reply.txt").fit(X, ["yes", "yes", "no", "no"])
    >>> model.predict(pd.DataFrame({"tenure": [3, 50]})).tolist()
    ['yes', 'no']
    """

    def __init__(
        self,
        task: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        *,
        llm: str = "local",
        base_url: str | None = None,
        classes: Iterable[Any] | None = None,
        exclude: Iterable[str] | None = None,
        include: Iterable[str] | None = None,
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
        self.classes = classes
        self.exclude = exclude
        self.include = include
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
        r"""Ask for rules, and weigh them by the labels.

        Parameters
        ----------
        X : table
            A pandas or polars frame, an Arrow table or a 2-D array.
        y : array-like
            A class for each row. None or NaN marks an unlabelled row, which is never sent.

        Returns
        -------
        self

        Examples
        --------
        >>> from pathlib import Path
        >>> from tabsense import FeatLLMClassifier
        >>> _ = Path("reply.txt").write_text("Class yes:\n- x0 < 12\nClass no:\n- x0 >= 12")
        >>> model = FeatLLMClassifier(llm="replies:reply.txt").fit([[2], [5], [40]], ["yes", None, "no"])
        >>> sorted(model.rules_["rule"])
        ['x0 < 12', 'x0 >= 12']
        """
        from tabsense.learn.featllm.build import build_featllm

        recipe = self._recipe()
        writer = open_writer(parse_spec(self.llm), base_url=self.base_url)
        if writer.is_live and not (isinstance(self.task, str) and self.task.strip()):
            raise SettingError("FeatLLM needs a task: the question that the label answers, in words.")
        inputs = self._read(X)
        target = read_target(y, inputs.rows, "classification", self.classes)
        labelled = [label for label, count in zip(target.classes, target.counts(), strict=True) if count]
        if len(labelled) < max(2, len(target.classes)):
            found = f"Only one class, {labelled[0]!r}, is" if len(labelled) == 1 else "Not every class is"
            raise LabelError(
                f"{found if labelled else 'No row is'} labelled. Label a row of each of two or more."
            )
        question = make_question(self.task, self.descriptions, inputs, target)
        tune, seed = self.use_tuning, draw_seed(self.random_state)
        self._adopt(
            build_featllm(inputs, target, question, writer, recipe, provenance_of(self), tune=tune, seed=seed)
        )
        return self

    def _recipe(self) -> "Recipe":
        from tabsense.prior.featllm.ensemble import Recipe

        temperature = self.temperature
        if not (temperature is None or (isinstance(temperature, Real) and 0 <= temperature <= 2)):
            raise SettingError(f"`temperature=` must be from 0 to 2, or None, not {temperature!r}.")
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
            raise SettingError(f"`{name}=` must be a whole number of at least 1, not {value!r}.")
        return int(value)
