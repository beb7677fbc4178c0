"""The library's messages name Python arguments; on the command line they name flags."""

import logging
import re

_ARGUMENT = re.compile(r"`(?P<name>[a-z_]+)=(?P<value>[^`]*)`")
_RENAMED = {
    "descriptions": "describe",
    "for_class": "class",
    "forbidden": "forbid",
    "monotonic_cst": "rises or --falls",
    "pinned": "pin",
    "n_jobs": "jobs",
    "random_state": "seed",
    "sample_weight": "weight",
}


def with_flags(message: object) -> str:
    """Turn `header_row=0` into --header-row 0, and `trees=False` into --no-trees."""
    return _ARGUMENT.sub(_as_flag, str(message))


def _as_flag(argument: re.Match[str]) -> str:
    flag = _RENAMED.get(argument["name"], argument["name"]).replace("_", "-")
    match argument["value"]:
        case "" | "True":
            return f"--{flag}"
        case "False" if flag in ("entity", "time"):
            return f"--{flag} none"
        case "False":
            return f"--no-{flag}"
        case value:
            plain = value.strip("[]").replace('", "', ",").strip("\"'")
            return f'--{flag} "{plain}"' if " " in plain else f"--{flag} {plain}"


class FlagFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return with_flags(super().format(record))
