"""Input far beyond each limit gets one line, in a process that is short of memory and time."""

import gzip
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tabsense.io.limits import MAX_UNPACKED_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")

_CAPPED = """
import resource, sys
from click.testing import CliRunner
from tabsense.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for command in sys.argv[1:]:
    print(CliRunner().invoke(main, command, catch_exceptions=False).output.splitlines()[-1])
"""
WITH_RULES = "fit table.csv --target left --llm replies:"
REFUSALS = {
    "fit wide.csv --target c0": "the limit is 10,000",
    "fit classes.csv --target y": "the limit is 500",
    "compare classes.csv --target y -o out": "the limit is 500",
    "fit bomb.csv.gz --target y": "It unpacks to over",
    "fit bomb.xlsx --target y": "It unpacks to over",
    "predict huge table.csv": "over 256 MB",
    "fit table.csv --target left --describe huge": "over 20 MB",
    f"{WITH_RULES}huge": "over 20 MB",
    f"{WITH_RULES}long.txt": "longer than 5,000,000 characters",
    f"{WITH_RULES}deep.txt": "nested",
}


@pytest.mark.usefixtures("run")
def test_each_limit_is_refused_under_a_memory_cap():
    Path("wide.csv").write_text(",".join(f"c{n}" for n in range(200_000)) + "\n")
    Path("classes.csv").write_text("x,y\n" + "".join(f"{n % 7},k{n}\n" for n in range(50_000)))
    megabyte = (b"a," + b"b" * 99_997 + b"\n") * 10
    Path("bomb.csv.gz").write_bytes(gzip.compress(b"x,y\n") + gzip.compress(megabyte) * 1500)
    with zipfile.ZipFile("bomb.xlsx", "w") as book:
        book.writestr("xl/sharedStrings.xml", "")
        book.filelist[0].file_size = 100 * MAX_UNPACKED_BYTES
    with Path("huge").open("wb") as file:
        file.truncate(2**32)
    Path("long.txt").write_text("- calls > 1\n" * 10**6)
    Path("deep.txt").write_text(f'Conditions for class "yes":\n- {"abs(" * 100}calls{")" * 100} > 1')

    # What threads and Arrow's own allocator reserve would count against the cap, though it is never used.
    frugal = os.environ | {"OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    arguments = [sys.executable, "-c", _CAPPED, *REFUSALS]
    result = subprocess.run(arguments, capture_output=True, text=True, env=frugal)
    assert result.returncode == 0, result.stderr
    for line, words in zip(result.stdout.splitlines(), REFUSALS.values(), strict=True):
        assert line.startswith("Error: ")
        assert words in line
