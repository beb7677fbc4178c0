"""A prior as a model file keeps it, so that a later fit can use it without asking again."""

import warnings
from typing import Self

import msgspec
from msgspec.structs import replace

from tabsense.errors import TabSenseWarning
from tabsense.prior.parts import Consultation, Prior, Question, WeightedRule
from tabsense.rules.syntax import Condition, columns_of
from tabsense.table.columns import Table
from tabsense.words import listed


class SavedPrior(msgspec.Struct, frozen=True, omit_defaults=True):
    """The fields of ``Prior``, with the classes that its positions stand for and the kinds of its columns."""

    classes: tuple[str, ...]
    kinds: dict[str, str]
    rule_sets: tuple[tuple[WeightedRule, ...], ...] = ()
    shares: tuple[float, ...] = ()
    is_questioned: bool = False
    described_share: float = 0.0
    pinned: tuple[WeightedRule, ...] = ()
    forbidden: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, prior: Prior, question: Question, table: Table) -> Self:
        conditions = [*(rule.condition for rule in (*prior.rules, *prior.pinned)), *prior.forbidden]
        named = {name for condition in conditions for name in columns_of(condition)}
        kinds: dict[str, str] = {name: table.columns[name].kind for name in sorted(named)}
        return cls(
            question.classes, kinds, **{name: getattr(prior, name) for name in cls.__struct_fields__[2:]}
        )

    @property
    def rules(self) -> list[WeightedRule]:
        return [rule for rules in (*self.rule_sets, self.pinned) for rule in rules]

    def suited_to(self, table: Table, question: Question, consultation: Consultation) -> Prior:
        """Without the rules on a column or a class that this table lacks."""
        lost = [
            name for name, kind in self.kinds.items() if getattr(table.columns.get(name), "kind", "") != kind
        ]
        if lost:
            names = listed(list(map(repr, lost)))
            message = f"The saved rules on {names} are dropped: that is now missing or of another type."
            warnings.warn(message, TabSenseWarning, stacklevel=6)
        places = {
            at: question.classes.index(name)
            for at, name in enumerate(self.classes)
            if name in question.classes
        }

        def is_usable(condition: Condition) -> bool:
            return set(lost).isdisjoint(columns_of(condition))

        def kept(rules: tuple[WeightedRule, ...]) -> tuple[WeightedRule, ...]:
            usable = (rule for rule in rules if rule.class_index in places and is_usable(rule.condition))
            return tuple(replace(rule, class_index=places[rule.class_index]) for rule in usable)

        return Prior(
            tuple(filter(None, map(kept, self.rule_sets))),
            replace(consultation, n_requests=0, n_cached=0, input_tokens=0, output_tokens=0),
            self.shares if self.classes == question.classes else (),
            self.is_questioned,
            self.described_share,
            pinned=kept(self.pinned),
            forbidden=tuple(filter(is_usable, self.forbidden)),
        )
