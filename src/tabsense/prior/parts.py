"""What is asked of a language model, and what it answered, whichever way it was asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from tabsense.rules.syntax import Condition

LOW_AND_HIGH = ("low", "high")


@dataclass(frozen=True)
class Question:
    """The task in the user's words. A regression has the classes ``LOW_AND_HIGH``."""

    task: str
    target: str
    classes: tuple[str, ...]
    descriptions: Mapping[str, str] = field(default_factory=dict)
    is_regression: bool = False

    @property
    def n_outputs(self) -> int:
        return 1 if self.is_regression else len(self.classes)


class WeightedRule(msgspec.Struct, frozen=True):
    """Where ``condition`` holds, the class is more likely; a negative strength means less likely."""

    condition: Condition
    class_index: int
    strength: float = 1.0


class Consultation(msgspec.Struct, frozen=True, omit_defaults=True):
    """Who was asked, what they were sent and what was unusable. Saved with the model; never holds a key."""

    llm: str = "none"
    recipient: str = ""  # the endpoint's host; empty when nothing left the machine
    prompts: tuple[str, ...] = ()
    sent_rows: bool = False
    saw_labels: bool = False  # the rules came from an earlier fit, so its labels cannot check them
    n_requests: int = 0
    n_cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dropped: tuple[tuple[str, str], ...] = ()  # (line, reason)
    notes: tuple[str, ...] = ()  # failed replies, resent requests, columns never offered
    encoder: str = ""  # the sentence encoder that read the text, on this machine


@dataclass(frozen=True)
class Prior:
    """One set of weighted rules for each usable reply."""

    rule_sets: tuple[tuple[WeightedRule, ...], ...] = ()
    consultation: Consultation = field(default_factory=Consultation)
    shares: tuple[float, ...] = ()  # how common the replies expect each class to be
    is_questioned: bool = False  # scored by the embedded model, which earns far less trust than written rules
    described_share: float = 0.0  # of the columns that it was questioned about
    # What a person marked in a file of rules. A language model's reply can bind nothing.
    pinned: tuple[WeightedRule, ...] = ()
    forbidden: tuple[Condition, ...] = ()

    @property
    def rules(self) -> list[WeightedRule]:
        return [rule for rule_set in self.rule_sets for rule in rule_set]
