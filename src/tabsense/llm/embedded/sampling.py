"""Choosing each next token of one reply, freely or constrained by a pattern for each line."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

_FIRST_LOOK = 64  # a fitting token is nearly always among these, which spares sorting the vocabulary


class Vocabulary:
    """The text that each token adds, decoded when it is first needed."""

    def __init__(self, tokenizer: Any, stop_tokens: Sequence[int]) -> None:
        self.tokenizer = tokenizer
        self.stop_tokens = stop_tokens
        # Decoded alone, a token loses its leading space with some tokenizers.
        self._anchor = self.encode("a")
        special = (token for token, added in tokenizer.added_tokens_decoder.items() if added.special)
        self._pieces: dict[int, str] = dict.fromkeys(special, "")

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def piece(self, token: int) -> str:
        if token not in self._pieces:
            text = self.tokenizer.decode([*self._anchor, token], clean_up_tokenization_spaces=False)
            self._pieces[token] = text.lstrip()[1:]
        return self._pieces[token]


class FreeDraft:
    """A reply being written, with no constraint."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._tokens: list[int] = []
        self.is_finished = False

    def choose(self, scores: NDArray) -> int:
        self._tokens.append(int(scores.argmax()))
        self.is_finished = self._tokens[-1] in self._vocabulary.stop_tokens
        return self._tokens[-1]

    @property
    def text(self) -> str:
        return self._vocabulary.tokenizer.decode(self._tokens, skip_special_tokens=True)


class ConstrainedDraft:
    """A reply being written, each line of which must match its pattern.

    It takes the best-scoring token that keeps a match possible. With Gumbel noise on the scores, that is an
    exact draw from the model's distribution over the allowed tokens, without testing the whole vocabulary.
    """

    def __init__(self, vocabulary: Vocabulary, patterns: Sequence[str]) -> None:
        self._vocabulary = vocabulary
        self._patterns = [regex.compile(f"(?:{pattern})\n") for pattern in patterns]
        self._lines: list[str] = []
        self._line = ""
        self._queued: deque[int] = deque()
        # A rare character is several tokens, none of which is text by itself.
        self._characters_by_first_token = defaultdict(list)
        for character in sorted(character for character in set("".join(patterns)) if not character.isascii()):
            tokens = vocabulary.encode(character)
            self._characters_by_first_token[tokens[0]].append((character, tokens))

    def choose(self, scores: NDArray) -> int:
        if not self._queued:
            pattern = self._patterns[len(self._lines)]
            fitting = (
                (piece, tokens)
                for piece, tokens in self._continuations(scores)
                if piece and pattern.fullmatch(self._line + piece, partial=True)
            )
            piece, tokens = next(fitting, None) or self._line_break()
            self._queued.extend(tokens)
            self._line += piece
            if piece.endswith("\n"):
                self._lines.append(self._line)
                self._line = ""
        return self._queued.popleft()

    @property
    def is_finished(self) -> bool:
        return len(self._lines) == len(self._patterns)

    @property
    def text(self) -> str:
        return "".join([*self._lines, self._line])

    def _continuations(self, scores: NDArray) -> Iterator[tuple[str, list[int]]]:
        for token in _best_first(scores):
            if token in self._vocabulary.stop_tokens:
                yield self._line_break()  # a stop token is read as a line break
            else:
                yield self._vocabulary.piece(token), [token]
                yield from self._characters_by_first_token.get(token, ())

    def _line_break(self) -> tuple[str, list[int]]:
        return "\n", self._vocabulary.encode("\n")[-1:]


def _best_first(scores: NDArray) -> Iterator[int]:
    best = np.argpartition(-scores, _FIRST_LOOK)[:_FIRST_LOOK]
    yield from best[np.argsort(-scores[best])].tolist()
    yield from np.argsort(-scores).tolist()
