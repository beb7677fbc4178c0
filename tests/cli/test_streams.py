"""Standard input and output, pipes, and descriptors that the shell has opened."""

import os
import shlex
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from tabsense import SettingError
from tabsense.cli import main
from tabsense.files import refuse_overwrite, write_file

FIT = "--target left --no-validate --no-trees"
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/fd")


def piped(command, given=None):
    result = CliRunner().invoke(main, shlex.split(command), input=given, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout_bytes


def test_a_dash_is_standard_input_and_output(run):
    table = Path("table.csv").read_bytes()
    Path("model.json").write_bytes(piped(f"fit - {FIT} --llm none -o -", table))
    for command in ("predict", "explain", "suggest"):
        run(f"{command} model.json table.csv -o out.csv")
        assert piped(f"{command} model.json - -o -", table) == Path("out.csv").read_bytes()
    assert not Path("-").exists()


def test_replies_from_standard_input(run):
    piped(f"fit table.csv {FIT} --llm replies:- -o piped.json", Path("replies.txt").read_bytes())
    run(f"fit table.csv {FIT} --llm replies:replies.txt")
    assert piped("predict piped.json table.csv -o -") == piped("predict model.json table.csv -o -")


def test_a_last_row_called_average_is_scored(run):
    grades = ["Good", "Poor", "Average"] * 10
    Path("t.csv").write_text(
        "grade,x,left\n" + "".join(f"{g},{n % 7},{g == 'Poor'}\n" for n, g in enumerate(grades))
    )
    run(f"fit t.csv {FIT} --llm none")
    scores = piped("predict model.json - -o -", "grade,x\nGood,1\nPoor,3\nAverage,2\n")
    assert scores.splitlines()[-1].startswith(b"Average,2,false")


@on_posix
def test_a_named_pipe_as_input(run):
    run(f"fit table.csv {FIT} --llm none")
    os.mkfifo("pipe")
    writer = threading.Thread(
        target=Path("pipe").write_bytes, args=[Path("table.csv").read_bytes()], daemon=True
    )
    writer.start()
    assert piped("predict model.json pipe -o -") == piped("predict model.json table.csv -o -")


@on_posix
@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_a_descriptor_is_written_where_the_shell_left_it(tmp_path, mode):
    with (tmp_path / "all.csv").open(mode, buffering=0) as file:
        name = f"/dev/fd/{file.fileno()}"
        (tmp_path / "link.csv").symlink_to(name)
        file.write(b"earlier ")
        write_file(name, "direct ")
        write_file(tmp_path / "link.csv", "linked ")
        file.write(b"later")
        with pytest.raises(SettingError, match="overwrite"):
            refuse_overwrite(name, tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == "earlier direct linked later"
