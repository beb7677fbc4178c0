import re

import pytest

from tabsense.llm.embedded import generation
from tabsense.llm.embedded.generation import EmbeddedWriter
from tabsense.llm.writer import Request

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = "What is the capital of France?"


@pytest.fixture
def writer():
    return EmbeddedWriter(MODEL)


def test_a_batch_mixes_free_and_held_replies(writer):
    lines = ("Rome|Paris|Oslo", "[0-9]{2} (?:高|低)€")
    free, held, short = writer.write(
        [
            Request(CAPITAL, temperature=0, max_tokens=14),
            Request(f"Answer in one word. {CAPITAL}", temperature=0, constraint=lines),
            Request("Tell me a long story.", max_tokens=3),
        ]
    )
    assert "Paris" in free.text
    assert re.fullmatch(f"Paris\n{lines[1]}", held.text)
    assert not held.is_cut_off
    assert (short.is_cut_off, short.output_tokens) == (True, 3)


def test_samples_differ_and_are_repeatable(writer):
    requests = [Request("Pick a number.", 1.0, sample, constraint=("[0-9]{4}",)) for sample in range(3)]
    first, cached, redrawn = (
        writer.write(requests),
        writer.write(requests),
        writer.write(requests, refresh=True),
    )
    assert len({reply.text for reply in first}) > 1
    assert [reply.is_cached for reply in cached + redrawn] == [True] * 3 + [False] * 3
    assert [reply.text for reply in cached] == [reply.text for reply in redrawn] == [r.text for r in first]


def test_a_cut_reply_is_cached_only_if_the_request_set_the_limit(writer, monkeypatch):
    monkeypatch.setattr(generation, "DEFAULT_MAX_TOKENS", 3)
    requests = [Request("Tell me a long story."), Request("Tell me a long story.", max_tokens=3)]
    assert [reply.is_cut_off for reply in writer.write(requests)] == [True, True]
    assert [reply.is_cached for reply in writer.write(requests)] == [False, True]


def test_a_prompt_beyond_the_context_fails_without_being_cut(writer):
    (reply,) = writer.write([Request("word " * 9_000)])
    assert "reads 8,192" in reply.failure
