"""Sending requests for rules, reading the replies and accounting for whatever could not be used."""

import warnings
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from tabsense.errors import LanguageModelError, TabSenseWarning
from tabsense.llm.writer import Reply, Request, Writer
from tabsense.prior.marks import read_marks, without_marks
from tabsense.prior.parts import Consultation, Prior, WeightedRule
from tabsense.prior.rule_file import FITTED_MARK
from tabsense.prior.stated_shares import mean_shares, take_shares
from tabsense.rules.headings import heading_text
from tabsense.rules.reply import ParsedReply, read_reply
from tabsense.table.columns import Table


def collect_rules(writer: Writer, requests: Sequence[Request], table: Table, classes: Sequence[str]) -> Prior:
    """One rule set for each usable reply. If there is none, the error gives the commonest cause."""
    replies = writer.write(requests)
    marks = []
    if not writer.is_live:
        marks = [read_marks(reply.text, table, classes) for reply in replies]
        replies = [replace(reply, text=without_marks(reply.text)) for reply in replies]
    parsed_replies = [_read(reply, table, classes) for reply in replies]
    if not any(parsed.rules for parsed in parsed_replies) and any(reply.is_cached for reply in replies):
        # Otherwise one useless answer would fail every later fit as well.
        replies = writer.write(requests, refresh=True)
        parsed_replies = [_read(reply, table, classes) for reply in replies]
    failures = {
        number: reply.failure or _why_no_rules(parsed, classes)
        for number, (reply, parsed) in enumerate(zip(replies, parsed_replies, strict=True), start=1)
        if not parsed.rules
    }
    if failures:
        cause = Counter(failures.values()).most_common(1)[0][0]
        if len(failures) == len(replies):
            raise LanguageModelError(f"{writer.name} gave no usable rules. {cause}")
        _warn(f"{len(failures)} of {len(replies)} replies from {writer.name} were unusable. {cause}")

    dropped = tuple(dict.fromkeys(line for parsed in parsed_replies for line in parsed.dropped))
    if dropped:
        line, reason = dropped[0]
        _warn(f"Dropped {len(dropped)} of the lines from {writer.name}, such as {line!r}. {reason}")

    fresh = [reply for reply in replies if not reply.is_cached] if writer.is_live else []
    consultation = Consultation(
        llm=writer.name,
        recipient=writer.recipient,
        prompts=tuple(dict.fromkeys(request.prompt for request in requests)),
        saw_labels=any(FITTED_MARK in reply.text for reply in replies),
        n_requests=len(fresh),
        n_cached=sum(reply.is_cached for reply in replies),
        input_tokens=sum(reply.input_tokens for reply in fresh),
        output_tokens=sum(reply.output_tokens for reply in fresh),
        dropped=dropped,
        notes=(
            *dict.fromkeys(note for reply in replies for note in reply.notes),
            *(f"Reply {number} was unusable. {failure}" for number, failure in failures.items()),
        ),
    )
    rule_sets = tuple(
        tuple(WeightedRule(*rule) for rule in parsed.rules) for parsed in parsed_replies if parsed.rules
    )
    stated = (take_shares(reply.text, classes)[1] for reply in replies)
    shares = mean_shares([some for some, parsed in zip(stated, parsed_replies, strict=True) if parsed.rules])
    pinned = tuple(rule for some, _ in marks for rule in some)
    forbidden = tuple(rule for _, some in marks for rule in some)
    return Prior(rule_sets, consultation, shares, pinned=pinned, forbidden=forbidden)


def _read(reply: Reply, table: Table, classes: Sequence[str]) -> ParsedReply:
    text = take_shares(reply.text, classes)[0]
    if not reply.is_cut_off:
        return read_reply(text, table.columns, classes, table.left_out)
    # "age > 6" still parses when it was going to be "age > 65".
    whole_lines, _, last_line = text.rpartition("\n")
    parsed = read_reply(whole_lines, table.columns, classes, table.left_out)
    reason = "The token limit cut the reply off here."
    if unserved := set(range(len(classes))) - {rule.class_index for rule in parsed.rules}:
        # The remaining rules would favour the classes that came first.
        parsed = read_reply("", table.columns, classes, table.left_out)
        reason += (
            f" The class {classes[min(unserved)]!r} has no rule, so the reply is not used."
            " Raise the server's token limit or context, or FeatLLM's `max_tokens=`."
        )
    parsed.drop(last_line or "(the rest)", reason)
    return parsed


def _why_no_rules(parsed: ParsedReply, classes: Sequence[str]) -> str:
    if parsed.dropped:
        line, reason = parsed.dropped[0]
        return f"Every line was dropped, such as {line!r}. {reason}"
    return f"The reply has no rules under a heading such as {heading_text(classes[0])!r}."


def _warn(message: str) -> None:
    warnings.warn(message, TabSenseWarning, stacklevel=3)
