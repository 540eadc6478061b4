"""The command `cases`."""

import subprocess
import sys

import pytest
from archive_helpers import invoke_command
from helpers import COMMAND, SEVEN_CSV, make_config, write_file


def test_options_select_rows_and_columns():
    rows = [
        "1,fraud,legit,fraud,=1+1,2026-12-01",
        "2,fraud,legit,legit,b,2026-12-01",
        "3,legit,fraud,legit,c,2026-12-01",
    ]
    write_file("data.csv", "\n".join(["id,actual,new,old,text,day", *rows, "4,fraud,legit,fraud,d,2026-11-01\n"]))
    sources = {name: {"path": "data.csv", "id": "id", "predicted": name} for name in ("new", "old")}
    write_file("a.yaml", make_config(subject="new", sources=sources, window={"column": "day", "last": "1 month"}))
    options = "--kind false_negative --correct-in old --columns text,day --as-of 2027-01-06"
    assert invoke_command("cases", "a.yaml", *options.split()).stdout.splitlines() == [
        "id,actual,predicted,text,day",
        "1,fraud,legit,'=1+1,2026-12-01",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full")
@pytest.mark.parametrize(("redirection", "exit_code"), [("| head -1", 0), (">/dev/full", 1)])
def test_closed_pipe_is_no_error_but_a_full_disk_is(redirection, exit_code):
    write_file("data.csv", SEVEN_CSV + "fraud,legit\n" * 50_000)
    write_file("a.yaml", make_config())
    script = f'set -o pipefail; "$@" cases a.yaml {redirection}'
    assert subprocess.run(["bash", "-c", script, "bash", *COMMAND], capture_output=True).returncode == exit_code
