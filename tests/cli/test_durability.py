"""A kill, Ctrl-C or a full disk leaves what was there before, whole."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from mock_endpoint import MockEndpoint

from tabsense import TabSenseWarning
from tabsense.bench import load_results
from tabsense.llm import cache

resource = pytest.importorskip("resource")

# Past this file size a write fails, as on a full disk. If the signal is not ignored, it kills in mid-write.
_LIMITED = """
import resource, signal, sys
from tabsense.cli import main
from tabsense.llm import cache
sys.dont_write_bytecode = True
signal.signal(signal.SIGXFSZ, signal.{handling})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
{code}
"""
COMPARE = "compare table.csv --target plan --models logreg --folds 1 --jobs 1 -o out --trials"


def limited(handling, command="", code="main()"):
    arguments = [sys.executable, "-c", _LIMITED.format(handling=handling, code=code), *command.split()]
    return subprocess.run(arguments, capture_output=True, text=True)


def interrupted(command, is_under_way):
    """What a command says after Ctrl-C, which a terminal sends to all its processes."""
    arguments = [sys.executable, "-m", "tabsense", *command.split()]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while process.poll() is None and not is_under_way():
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        message = process.communicate(timeout=20)[1]  # returns once no child holds the pipe either
    assert process.returncode == 1
    assert "Traceback" not in message
    return message


@pytest.mark.parametrize(
    "handling, status", [("SIG_IGN", 1), ("SIG_DFL", -signal.SIGXFSZ)], ids=["full", "killed"]
)
@pytest.mark.parametrize(
    "command",
    [
        "fit table.csv --target left --exclude id --no-validate -o model.json",
        "predict model.json table.csv -o scores.csv",
    ],
)
def test_the_earlier_file_stays_whole(run, command, handling, status):
    run("fit table.csv --target left --no-validate")
    run("predict model.json table.csv")
    output = Path(command.split()[-1])
    before = output.read_bytes()
    result = limited(handling, command)
    assert (result.returncode, output.read_bytes()) == (status, before)
    if status == 1:
        assert result.stderr == f"Error: {output}: File too large\n"
        assert not list(Path().glob(".*.part"))


def test_a_comparison_outlives_ctrl_c_and_a_full_disk(run):
    log = Path("out/trials.jsonl")
    message = interrupted(f"{COMPARE} 5000", lambda: log.exists() and log.stat().st_size > 2000)
    assert "Finished trials are stored" in message
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    trials = load_results("out").trials

    result = limited("SIG_IGN", f"{COMPARE} 5000")
    assert result.returncode == 1
    assert result.stderr.endswith(": File too large\n")
    changed = {path.name for path in Path("out").iterdir() if path.read_bytes() != before.get(path)}
    assert changed <= {"run.json"}
    assert len(trials) > 0
    assert set(trials["key"]) <= set(load_results("out").trials["key"])


def test_ctrl_c_does_not_wait_for_an_endpoint(run):
    over = threading.Event()
    with MockEndpoint(lambda _: over.wait(60) and "") as server:
        command = f"fit table.csv --target left --task Leaving? --llm openai:m --base-url {server.url}"
        assert interrupted(command, lambda: server.received).endswith("Aborted!\n")
        over.set()
    assert not Path("model.json").exists()


@pytest.mark.parametrize("handling", ["SIG_IGN", "SIG_DFL"], ids=["full", "killed"])
def test_a_cached_answer_stays_whole(handling):
    cache.remember("question", [1])
    result = limited(handling, code="cache.remember('question', [2] * 20_000)")
    assert result.returncode == -signal.SIGXFSZ or "Cannot cache" in result.stderr
    assert cache.recall("question", list[int]) == [1]


def test_runs_that_share_a_cache_never_read_half_an_answer():
    code = """
from tabsense.llm import cache
print(flush=True), input()
for _ in range(50):
    cache.remember("question", [1] * 20_000)
    assert len(cache.recall("question", list[int])) == 20_000
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [subprocess.Popen([sys.executable, "-W", "error", "-c", code], **pipes) for _ in range(2)]
    for process in runs:
        process.stdout.readline()
    for process in runs:  # both are ready, so they start together
        os.write(process.stdin.fileno(), b"\n")
    for process in runs:
        process.communicate()
        assert process.returncode == 0


def test_a_cache_that_cannot_be_written_costs_only_a_warning(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TABSENSE_CACHE", str(tmp_path / "file"))
    with pytest.warns(TabSenseWarning, match="TABSENSE_CACHE"):
        cache.remember("question", 1)
    assert cache.recall("question", int) is None
