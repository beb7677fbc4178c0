"""What must be true of a model from a stranger's file before it is scored or exported."""

from itertools import chain, pairwise

from tabsense.io.limits import MAX_COLUMNS
from tabsense.model.parts import Model, Response, TextScores, Tree
from tabsense.model.record.profile import Profile
from tabsense.prior.saved import SavedPrior
from tabsense.rules.syntax import (
    And,
    Condition,
    Contains,
    DatePart,
    Expression,
    InSet,
    Missing,
    Or,
    Ref,
    children,
    columns_of,
    walk,
)
from tabsense.table.columns import Column
from tabsense.table.limits import MAX_CLASSES
from tabsense.table.text.words import split_words

_MAX_RULE_DEPTH = 100
MAX_TREE_DEPTH = 64
# Scoring tables are dense, so a small file must not be able to describe huge ones.
_MAX_TABLE_BYTES = 2**31
_LETTER_BYTES = 500  # in the trie that finds the phrases
_MAX_POINTS = 1e300
_MAX_EXACT_SUM = 2**53  # of whole numbers held as doubles


def check_model(model: Model) -> None:
    """Raise ValueError at the first thing that is wrong."""
    columns = model.columns_by_name
    _require(len(columns) == len(model.columns) <= MAX_COLUMNS, "repeated or too many columns")
    _require(columns.keys() <= set(model.inputs), "a column that is not among the inputs")
    _require(all(len(c.code_by_key) == len(c.levels) for c in model.columns), "a repeated level")
    _require(
        all(c.levels == ("false", "true") for c in model.columns if c.kind == "boolean"), "a bad boolean"
    )
    _require(len(set(model.classes)) == len(model.classes) <= MAX_CLASSES, "repeated or too many classes")
    _require(len({isinstance(label, str) for label in model.classes}) <= 1, "classes of mixed types")
    _require(len(model.record.label_counts) in (0, len(model.classes)), "label counts of the wrong length")
    if model.response is None:
        _require(len(model.classes) > 1, "fewer than two classes")
    else:
        _require(not model.classes and len(model.response.errors) > 1, "a bad regression")
        _check_response(model.response, columns)
    is_plain_classifier = model.response is None and not model.trees
    _require(len(model.scorecards) == 1 or (bool(model.scorecards) and is_plain_classifier), "bad scorecards")

    terms = [term for card in model.scorecards for term in card.terms]
    points = [*(card.base for card in model.scorecards), *(term.points for term in terms)]
    notes = [part for term in terms for part in (term.prior_points, term.prior_strengths) if part]
    _require(all(len(part) == model.n_outputs for part in points + notes), "points of the wrong length")
    every_point = chain(*points, *(tree.points for tree in model.trees))
    _require(sum(map(abs, every_point)) < _MAX_POINTS, "points out of range")
    for term in terms:
        _check_rule(term.condition, columns, 0)
    _check_record(model)
    n_derived = len(model.derived) + sum(len(text.points) for text in model.text_scores)
    _require(n_derived <= MAX_COLUMNS, "too many derived columns")
    for expression in model.derived:
        _check_rule(expression, columns, 0)
        _require(bool(columns_of(expression)), "a derived column that reads no column")
    for text in model.text_scores:
        _check_text_scores(text, columns)
    has_levels = [*(column.has_levels for column in model.columns), *[False] * n_derived]
    for tree in model.trees:
        _check_tree(tree, model, has_levels)
    if model.profile:
        _check_profile(model.profile, model)
    if model.record.saved_prior:
        _check_prior(model.record.saved_prior, columns)
    _require(_table_bytes(model) <= _MAX_TABLE_BYTES, "more rules than can be scored")


def _table_bytes(model: Model) -> int:
    """Roughly what the scoring tables take."""
    conditions = {term.condition for card in model.scorecards for term in card.terms}
    n_letters = sum(
        len(node.phrase) for rule in conditions for node in walk(rule) if isinstance(node, Contains)
    )
    n_letters += sum(len(phrase) for text in model.text_scores for phrase in text.phrases)
    n_joint = sum(isinstance(rule, And | Or) and len(columns_of(rule)) > 1 for rule in conditions)
    n_slots = sum(1 for rule in conditions for _ in walk(rule)) + 32 * n_joint
    n_slots += sum(len(column.levels) + 2 for column in model.columns)
    on_levels = {
        (tree.column[node], codes) for tree in model.trees for node, codes in tree.left_levels.items()
    }
    for_splits = sum(len(model.columns[column].levels) for column, _ in on_levels)
    return (
        n_slots * (8 * len(model.scorecards) * model.n_outputs + n_joint)
        + for_splits
        + _LETTER_BYTES * n_letters
    )


def _check_record(model: Model) -> None:
    record, columns, n_classes = model.record, model.columns_by_name, len(model.classes)
    corrections = record.corrections
    for rule in (*corrections.fixed_rules, *(prior_rule.condition for prior_rule in record.prior_rules)):
        _check_rule(rule, columns, 0)
    by_output = [*(pin.points for pin in corrections.pins), *(one.strengths for one in record.prior_rules)]
    _require(all(len(part) == model.n_outputs for part in by_output), "points of the wrong length")
    are_known = corrections.directions.keys() <= columns.keys() and not (
        corrections.directions and n_classes > 2
    )
    _require(are_known and set(corrections.directions.values()) <= {-1, 1}, "a bad direction")
    by_class = (record.thresholds, record.gains, record.shares.by_class if record.shares else ())
    _require(
        all(len(part) in (0, n_classes) for part in by_class), "a record for the wrong number of classes"
    )
    _require(record.shares is None or n_classes > 0, "shares without classes")
    for cuts in record.gains:
        _require(bool(cuts) and all(0 < cut.flagged <= 1 for cut in cuts), "bad gains")


def _check_profile(profile: Profile, model: Model) -> None:
    columns, prints = model.columns_by_name, profile.labelled
    _require(
        0 < prints.n_bits <= 32 and len(prints.hashes) % 4 == 0 and 0 <= prints.chance <= 1,
        "bad fingerprints",
    )
    _require(len(profile.histograms) <= 3 * len(columns) + 1, "too many histograms")
    for one in profile.histograms:
        column = columns.get(one.column)
        if one.quantity == "scores":
            is_known, n_levels = not one.column, len(model.classes) if len(model.classes) > 2 else None
        else:
            is_known = column is not None and (one.quantity == "values" or column.kind == "text")
            n_levels = (
                len(column.levels) if column and column.has_levels and one.quantity == "values" else None
            )
        _require(is_known and (one.codes is None) == (n_levels is None), "a histogram of the wrong kind")
        _require(
            all(0 <= code < (n_levels or 0) for code in one.codes or ()), "a histogram of an unknown level"
        )
        n_bins = len(one.edges) + 2 if one.codes is None else len(one.codes) + 3
        _require(len(one.counts) == len(one.pulls) == n_bins, "a histogram with ragged lists")
        are_counts = min(one.counts) >= 0 and 0 < sum(one.counts) < 2**53
        _require(
            are_counts and all(low < high for low, high in pairwise(one.edges)), "a histogram with bad bins"
        )
        for rule in one.rules:
            _check_rule(rule, {column.name: column} if column else {}, 0)


def _check_prior(prior: SavedPrior, columns: dict[str, Column]) -> None:
    _require(len(prior.shares) in (0, len(prior.classes)), "a prior's shares of the wrong length")
    _require(
        all(name in columns and columns[name].kind == kind for name, kind in prior.kinds.items()),
        "a bad prior",
    )
    named = {name: columns[name] for name in prior.kinds}
    for condition in (*(rule.condition for rule in prior.rules), *prior.forbidden):
        _check_rule(condition, named, 0)


def _check_response(response: Response, columns: dict[str, Column]) -> None:
    lowest, highest = response.lowest, response.highest
    _require(lowest is None or highest is None or lowest <= highest, "bounds in the wrong order")
    n_parts = len(response.widths) + len(response.trends) + len(response.new_levels)
    _require(n_parts <= 2 * len(columns) + 2, "too many parts to an interval")
    is_rising = all(low.points < high.points for low, high in pairwise(response.local_errors))
    _require(is_rising and all(len(local.errors) > 1 for local in response.local_errors), "bad local errors")
    for width in response.widths:
        _require(width.column is None or width.column in columns, "a width on an unknown column")
        is_rising = all(low < high for low, high in pairwise(width.knots))
        _require(is_rising and len(width.knots) == len(width.factors) > 0, "a width with bad knots")
        _require(min(width.factors) > 0, "a width that is not positive")
    for trend in response.trends:
        is_number = trend.column in columns and not columns[trend.column].has_levels
        _require(is_number and trend.low <= trend.high and trend.std >= 0, "a bad trend")
    for levels in response.new_levels:
        n_levels = len(columns[levels.column].levels) if levels.column in columns else 0
        are_known = all(0 <= code < n_levels for code in levels.labelled)
        _require(n_levels > 0 and are_known and levels.std >= 0, "a bad list of labelled levels")


def _check_rule(node: Condition | Expression, columns: dict[str, Column], depth: int) -> None:
    _require(depth <= _MAX_RULE_DEPTH, "a rule nested too deeply")
    if isinstance(node, Ref | InSet | Missing):
        _require(node.column in columns, f"a rule on the unknown column {node.column!r}")
        fits = isinstance(node, Missing) or columns[node.column].has_levels == isinstance(node, InSet)
        _require(fits, f"a rule of the wrong kind for {node.column!r}")
    if isinstance(node, DatePart):
        is_date = node.operand.column in columns and columns[node.operand.column].kind == "date"
        _require(is_date, f"a rule on the {node.part} of {node.operand.column!r}, which is no date")
    if isinstance(node, Contains):
        is_text = node.column in columns and columns[node.column].kind == "text"
        _require(is_text, f"a rule on words in {node.column!r}, which is no column of text")
        _require(bool(split_words(node.phrase)), "a phrase with no word")
    _require(not isinstance(node, And | Or) or bool(node.parts), "an empty rule")
    _require(not isinstance(node, InSet) or bool(node.levels), "an empty set")
    for child in children(node):
        _check_rule(child, columns, depth + 1)


def _check_text_scores(text: TextScores, columns: dict[str, Column]) -> None:
    _require(bool(text.phrases and text.points), "an empty text score")
    for rule in text.rules:
        _check_rule(rule, columns, 0)
    for points in text.points:
        _require(len(points) == len(text.phrases), "a text score with ragged lists")
        _require(sum(map(abs, points)) < _MAX_EXACT_SUM, "a text score out of range")


def _check_tree(tree: Tree, model: Model, has_levels: list[bool]) -> None:
    fields = (tree.column, tree.cut, tree.blank_left, tree.left, tree.right, tree.points)
    size = len(tree.column)
    _require(size > 0 and all(len(field) == size for field in fields), "a tree with ragged lists")
    _require(0 <= tree.output < model.n_outputs, "a tree for an unknown class")
    _require(-1 <= min(tree.column) <= max(tree.column) < len(has_levels), "a split on an unknown column")
    splits = [node for node, column in enumerate(tree.column) if column >= 0]
    reached = sorted(chain.from_iterable((tree.left[node], tree.right[node]) for node in splits))
    _require(bool(model.columns) and reached == list(range(1, size)), "a tree that is not a tree")
    _require(all(0 <= node < size for node in (*tree.left, *tree.right)), "a link out of a tree")
    depths = [0] * size
    for node in splits:
        _require(tree.left[node] > node < tree.right[node], "a tree with a loop")
        depths[tree.left[node]] = depths[tree.right[node]] = depths[node] + 1
    _require(max(depths) <= MAX_TREE_DEPTH, "a tree that is too deep")
    on_levels = [node for node in splits if has_levels[tree.column[node]]]
    _require(tree.left_levels.keys() == set(on_levels), "a split of the wrong kind")
    for node, codes in tree.left_levels.items():
        n_levels = len(model.columns[tree.column[node]].levels)
        _require(all(0 <= code < n_levels for code in codes), "a split on an unknown level")


def _require(is_true: bool, fault: str) -> None:
    if not is_true:
        raise ValueError(fault)
