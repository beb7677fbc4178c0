"""Get a prior from whichever language model the user chose."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tabsense.llm.spec import Spec, open_writer, parse_spec
from tabsense.prior.parts import Consultation, Prior, Question
from tabsense.prior.saved import SavedPrior
from tabsense.rules.bands import Bands
from tabsense.table.columns import Table


@dataclass(frozen=True)
class PriorSource:
    spec: Spec
    base_url: str | None = field(default=None, repr=False)  # it may hold a password
    uses_encoder: bool = False  # for text; it needs no task
    saved: tuple[SavedPrior, Consultation] | None = None  # an earlier answer, which is then not asked for

    @property
    def is_written(self) -> bool:
        """Whether it gives a strong model's or a person's rules, which need no label to check them."""
        return self.spec.kind in ("openai", "replies", "batch")

    def consult(self, table: Table, bands: Mapping[str, Bands], question: Question) -> Prior:
        if self.saved:
            return self.saved[0].suited_to(table, question, self.saved[1])
        # Each import waits for its branch, so that scoring never loads the parser or the templates.
        if self.is_written:
            from tabsense.prior.written import ask_for_rules

            return ask_for_rules(table, question, open_writer(self.spec, base_url=self.base_url))
        if self.spec.kind == "local":
            from tabsense.prior.questioned import question_model

            return question_model(table, bands, question, self.spec)
        return Prior()


def prior_source(llm: str, task: str | None, base_url: str | None) -> PriorSource:
    """Without a task there is nothing to ask, though a file's rules still count."""
    spec = parse_spec(llm)
    has_task = isinstance(task, str) and bool(task.strip())
    asked = (spec, base_url) if has_task or spec.kind == "replies" else (Spec("none"), None)
    return PriorSource(*asked, uses_encoder=spec.kind == "local")
