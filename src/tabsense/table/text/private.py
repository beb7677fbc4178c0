"""The parts of a text that point at one person or account, and so never reach a model."""

import re

_PRIVATE = re.compile(
    r"(?<![\w.+'%-])[\w.+'%-]{1,64}+@[\w-]++(?:\.[\w-]++)*+"  # an e-mail address
    r"|(?<![a-z\d])[a-z]{0,20}+\d(?:[a-z]?\d){4,}+[a-z]*+"  # five digits or more, as in INV20481
    r"|\d(?:[ ()./,-]{0,2}\d){6,}+",  # seven or more in groups, as in a telephone or card number
    re.IGNORECASE,
)


def is_private(text: str) -> bool:
    return _PRIVATE.search(text) is not None


def public_parts(text: str) -> list[str]:
    """The text around its e-mail addresses and long numbers."""
    return _PRIVATE.split(text)
