"""The part of a fit that needs no label: column types, bands, words, the prior and the scorecard's design."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as replace_fields
from numpy.typing import NDArray

from tabsense.learn.design.calendar import Calendar
from tabsense.learn.design.features import Design, build_design
from tabsense.learn.hashes import lowest_rows, row_hashes
from tabsense.learn.preparation.full_rules import FullRules
from tabsense.learn.preparation.inputs import Inputs
from tabsense.learn.preparation.pool import Pool
from tabsense.learn.structure.plan import Structure
from tabsense.learn.text.lexicon import Lexicon, build_lexicon
from tabsense.learn.text.zero_shot import word_rules
from tabsense.prior.consult import PriorSource
from tabsense.prior.parts import Prior, Question
from tabsense.rules.bands import Bands, Subject, bands_of
from tabsense.rules.syntax import Condition, columns_of
from tabsense.table.columns import Table
from tabsense.table.frames import positions_of

ENTITY_KEY = "key of the entity, of no use for new ones"
_SAMPLE_ROWS = 5000  # enough to tell how rules and columns go together
_SAMPLE_CELLS = 30_000_000
_MOST_BANDS = 1000  # of each kind, which keeps the head quick


class Resolution(NamedTuple):
    """How many bands a column may have."""

    n_ranges: int
    n_levels: int


def resolution_for(table: Table, n_labelled: int, is_regression: bool) -> Resolution:
    """Finer bands need more labels. A regression's labels say more than classes do, so it needs fewer."""
    sizes = [len(column.levels) for column in table.columns.values() if column.has_levels]
    n_ranges = int(np.interp(n_labelled, [256, 4096], [20 if is_regression else 10, 24]))
    n_levels = max(20, min(50 + n_labelled // 20, _MOST_BANDS // max(len(sizes), 1)))
    return Resolution(
        max(4, min(n_ranges, _MOST_BANDS // max(len(table.columns), 1))), min(n_levels, max(sizes, default=0))
    )


def candidate_bands(table: Table, resolution: Resolution) -> dict[str, Bands]:
    return {name: bands_of(table, name, *resolution) for name in sorted(table.columns)}


@dataclass(frozen=True, repr=False)
class PreparedTable:
    """A table that is ready for any labels. ``fit`` takes it in place of ``X``; see ``prepare``."""

    inputs: Inputs  # as they were given
    question: Question
    source: PriorSource
    prior: Prior
    resolution: Resolution
    table: Table  # with its columns in alphabetical order, and the levels that the prior names
    row_keys: NDArray  # a number for each row that depends on its cells alone
    sample: NDArray  # some rows, at random
    bands: dict[Subject, Bands]
    design: Design
    lexicon: Lexicon | None  # the words of its text
    whole: "PreparedTable | None" = None  # the same with its entity's key, if that has been taken out
    free_rules: tuple[Condition, ...] = ()
    calendar: Calendar = field(default_factory=Calendar)
    _without_keys: dict[str, "PreparedTable"] = field(default_factory=dict, init=False)
    _with_free: dict[tuple[Condition, ...], "PreparedTable"] = field(default_factory=dict, init=False)

    @cached_property
    def structure(self) -> Structure:
        return Structure.of(self.inputs.keys, self.table, self.row_keys)

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.table, self.design)

    @cached_property
    def full_rules(self) -> FullRules:
        return FullRules.of(self.design, self.bands, self.prior, self.table.take(self.sample))

    def with_free_rules(self, rules: tuple[Condition, ...]) -> "PreparedTable":
        """A copy in which each rule is a free feature, so that none of its effect goes to the bands."""
        if rules and rules not in self._with_free:
            if len(self._with_free) > 1:  # a fit needs two: with its pins, and without
                self._with_free.clear()
            self._with_free[rules] = replace(self, free_rules=rules)._redesigned()
        return self._with_free[rules] if rules else self

    def with_calendar(self, calendar: Calendar) -> "PreparedTable":
        """The same, with bands for what is derived from its dates."""
        bands = calendar.added_to(self.bands, self.table, self.resolution.n_ranges)
        return replace(self, bands=bands, calendar=calendar)._redesigned()

    def _redesigned(self) -> "PreparedTable":
        sample = self.table.take(self.sample)
        design = build_design(sample, self.bands, self.prior, self.question.n_outputs, self.free_rules)
        if self.lexicon:
            design = design.with_derived(word_rules(self.lexicon, self.question))
        return replace(self, design=design)

    def without_key(self, name: str, n_labelled: int) -> "PreparedTable":
        """A copy without that column, and without the rules on it.

        The column stays if the user included it, if written rules name it, or if it is the only one.
        """
        names = self.inputs.names
        included = [names[n] for n in positions_of([str(one) for one in self.inputs.choices.include], names)]
        written = () if self.prior.is_questioned else self.prior.rules
        is_wanted = name in included or any(name in columns_of(rule.condition) for rule in written)
        if name not in self.table.columns or is_wanted or len(self.table.columns) == 1:
            return self
        if name not in self._without_keys:
            rule_sets = tuple(
                tuple(rule for rule in rules if name not in columns_of(rule.condition))
                for rules in self.prior.rule_sets
            )
            prior = replace(self.prior, rule_sets=tuple(filter(None, rule_sets)))
            inputs = self.inputs.without(name, ENTITY_KEY)
            part = prepare_table(inputs, self.question, self.source, n_labelled, prior)
            self._without_keys[name] = replace(part, whole=self)
        return self._without_keys[name]

    def __repr__(self) -> str:
        return f"PreparedTable({self.table.n_rows:,} rows, {len(self.table.columns):,} columns)"

    def suited_to(self, question: Question, source: PriorSource, n_labelled: int) -> "PreparedTable":
        """Itself, unless the question has changed or the labels have outgrown its bands."""
        if (question, source) != (self.question, self.source):
            lexicon = self.lexicon if source.uses_encoder == self.source.uses_encoder else None
            return prepare_table(self.inputs, question, source, n_labelled, lexicon=lexicon)
        if resolution_for(self.inputs.table, n_labelled, question.is_regression) == self.resolution:
            return self
        # The embedded model's rules are the bands themselves; its answers are in the cache.
        kept = None if self.prior.is_questioned else self.prior
        return prepare_table(self.inputs, question, source, n_labelled, kept, self.lexicon)


def prepare_table(
    inputs: Inputs,
    question: Question,
    source: PriorSource,
    n_labelled: int,
    prior: Prior | None = None,
    lexicon: Lexicon | None = None,
) -> PreparedTable:
    """The result does not depend on the order of the rows or of the columns."""
    resolution = resolution_for(inputs.table, n_labelled, question.is_regression)
    bands = candidate_bands(inputs.table, resolution)
    prior = prior or source.consult(inputs.table, bands, question)
    table = inputs.with_levels_of(prior).table
    table = replace(table, columns=dict(sorted(table.columns.items())))
    keys = row_hashes(table)
    n_sampled = min(_SAMPLE_ROWS, _SAMPLE_CELLS // (1 + sum(len(b.conditions) for b in bands.values())))
    sample = lowest_rows(keys, n_sampled)
    design = build_design(table.take(sample), bands, prior, question.n_outputs)
    if lexicon := lexicon or build_lexicon(inputs.table, keys, source.uses_encoder):
        design = design.with_derived(word_rules(lexicon, question))
        if lexicon.encoder:
            prior = replace(
                prior, consultation=replace_fields(prior.consultation, encoder=lexicon.encoder.name)
            )
    return PreparedTable(
        inputs, question, source, prior, resolution, table, keys, sample, dict(bands.items()), design, lexicon
    )
