"""Telling whether a server read only part of a prompt.

Ollama cuts a prompt that overflows its context, to the whole window or about half, and answers as usual. Only
its token count shows this. Tokenizers differ too much for one count to prove a cut, so a suspect count is
tested: a prompt that was read whole gains tokens when words are added to it, and one that was cut does not.
"""

import re
from collections.abc import Callable

# Tokenizers seldom join words, numbers and punctuation, or take more than three digits at once.
_COARSE_TOKEN = re.compile(r"[^\W\d]+|\d{1,3}|[^\w\s]+")
# The finest give each digit and symbol a token, and the space before a number too.
_FINE_TOKEN = re.compile(r"[A-Za-z]{1,5}|\s(?=\d)|\n|\S")
_COARSE_MARGIN = 0.7
_LEAST_TRUE_COUNT = 1_000  # some servers leave cached tokens out of the count, so a smaller one means nothing
_WINDOW_STEP = 512  # windows, and their halves, are nearly always multiples of this
_WINDOW_SLACK = 16  # a cut keeps a few of the first tokens as well
_N_ADDED_WORDS = 20


def was_cut(prompt: str, n_read: int, count_tokens: Callable[[str], int]) -> bool:
    """``n_read`` is the server's count for ``prompt``, and ``count_tokens`` asks it for another text's."""
    if not _is_suspect(prompt, n_read):
        return False
    gained = count_tokens(prompt + " end" * _N_ADDED_WORDS) - n_read
    return 0 <= gained < _N_ADDED_WORDS / 2


def _is_suspect(prompt: str, n_read: int) -> bool:
    n_steps, beyond = divmod(n_read + 1, _WINDOW_STEP)  # a full window leaves one token for the reply
    if n_steps and beyond <= _WINDOW_SLACK:
        return n_read < len(_FINE_TOKEN.findall(prompt))
    return _LEAST_TRUE_COUNT < n_read < _COARSE_MARGIN * len(_COARSE_TOKEN.findall(prompt))
