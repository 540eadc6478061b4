"""Times cmreport on synthetic inputs, at a usual size and at ten times that, and prints Markdown rows.

Inputs are kept under --data, and all of them take about 12 GB. Set BENCHMARK_POSTGRES to a database's URL to
include PostgreSQL.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cases import CASES, CSV, MILLION, BenchmarkCase

type Command = list[str]
type Cells = list[object]

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
CMREPORT = str(Path(sys.executable).with_name("cmreport"))
HTML_OUTPUT = {"output": {"formats": ["html"]}}


class Timing(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def time_command(command: Command) -> Timing:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        output_tail = b"".join(chunk[-1000:] for chunk in iter(partial(process.stdout.read, 1 << 20), b""))
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}\n{output_tail.decode(errors='replace')}")
    reported = re.search(rb"^seconds: (\S+)", output_tail, re.MULTILINE)
    return Timing(float(reported[1]) if reported else time.perf_counter() - start, usage.ru_maxrss / 1024)


def make_job_command(function: str, argument: object) -> Command:
    return [sys.executable, str(BENCHMARK_DIRECTORY / "jobs.py"), function, str(argument)]


def write_config(name: str, source: dict, settings: dict | None = None) -> str:
    config = {
        "positive_class": "urgent",
        "metric": "f2",
        "vars": {"size": Path.cwd().name},
        "sources": {"model": source},
    }
    Path(f"{name}.yaml").write_text(
        json.dumps({key: value for key, value in (config | (settings or {})).items() if value})
    )
    return f"{name}.yaml"


def make_build_command(case: BenchmarkCase) -> Command:
    return [CMREPORT, "build", write_config("case", case.source, case.settings), "--format", case.output_format]


def format_comparison(ours: Timing, theirs: Timing) -> Cells:
    return [ours, theirs, f"{theirs.seconds / ours.seconds:.2f}×"]


@dataclass
class Benchmark:
    data_directory: Path
    run_count: int
    seed: int

    def time_commands(self, *commands: Command) -> list[Timing]:
        """Return medians after a warm-up. The commands alternate, so that a slow phase affects all alike."""
        _, *rounds = ([time_command(command) for command in commands] for _ in range(self.run_count + 1))
        return [Timing(*map(statistics.median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)]

    @contextmanager
    def enter_input_directory(self, names: Iterable[str], row_count: int) -> Iterator[None]:
        directory = self.data_directory.resolve() / f"{row_count}_{self.seed}"
        directory.mkdir(parents=True, exist_ok=True)
        with chdir(directory):
            for name in names:
                if not Path(name).exists():  # in a subprocess, because later ones would inherit its peak memory
                    arguments = [BENCHMARK_DIRECTORY / "inputs.py", name, str(row_count), str(self.seed)]
                    subprocess.run([sys.executable, *arguments], check=True)
            yield

    def time_case(self, case: BenchmarkCase, subcommand: str = "build", job: str = "evaluate_config") -> Cells:
        cells: Cells = [f"{case.row_count:,}"]
        for row_count in (case.row_count, 10 * case.row_count):
            with self.enter_input_directory(case.input_names, row_count):
                command = make_build_command(case)
                if subcommand != "build":
                    command = [CMREPORT, subcommand, "case.yaml"]
                command_timing, api_timing = self.time_commands(command, make_job_command(job, "case.yaml"))
                cells += [command_timing, f"{api_timing.seconds:.2f} s"]
        return cells

    def compare_with_job(self, case_name: str, function: str, argument: str | None = None) -> Cells:
        case = CASES[case_name]
        with self.enter_input_directory(case.input_names, 10 * case.row_count):
            job_command = make_job_command(function, argument or case.source["path"])
            return format_comparison(*self.time_commands(make_build_command(case), job_command))

    def compare_in_memory(self, dtype: str, row_count: int) -> Cells:
        with self.enter_input_directory(["tickets.parquet"], row_count):
            commands = (
                make_job_command(function, dtype) for function in ("evaluate_frame", "run_classification_report")
            )
            return format_comparison(*self.time_commands(*commands))

    def compare_batch(self) -> Cells:
        with self.enter_input_directory(["tickets.csv"], 1000):
            paths = [write_config(f"small-{index}", CSV) for index in range(20)]
            separate_builds = ["sh", "-ec", 'for config; do "$0" build "$config"; done', CMREPORT, *paths]
            return format_comparison(*self.time_commands([CMREPORT, "build", *paths], separate_builds))

    @contextmanager
    def enter_archive_directory(self, run_count: int) -> Iterator[None]:
        with self.enter_input_directory(["tickets.csv"], run_count):
            gates = [{"metric": "f2", "no_worse_than": "last_passed"}]
            write_config("archived", CSV, HTML_OUTPUT | {"archive": "archive", "gates": gates})
            subprocess.run(make_job_command("fill_archive", run_count), check=True)
            yield

    def time_archive(self, run_count: int) -> Cells:
        with self.enter_archive_directory(run_count):
            commands = (
                ["build", write_config("unarchived", CSV, HTML_OUTPUT)],
                ["build", "archived.yaml"],
                ["history", "archive"],
                ["verify", "archive"],
                ["render", "archive/000001", "--format", "pdf", "--out", "rendered"],
            )
            timings = self.time_commands(*([CMREPORT, *arguments] for arguments in commands))
            return [f"{timing.seconds:.2f} s" for timing in timings]

    def time_overview(self, model_count: int) -> Cells:
        with self.enter_archive_directory(365):
            names = [f"model-{index}" for index in range(model_count)]
            for name in (name for name in names if not Path(name).exists()):
                shutil.copytree("archive", name, copy_function=os.link)
            paths = [write_config(name, CSV, {"archive": name}) for name in names]
            return [*self.time_commands([CMREPORT, "index", *paths, "--out", "site"])]

    def list_rows(self) -> dict[str, Callable[[], Cells]]:
        peers = {
            "CSV against pandas and scikit-learn": ("CSV", "run_pandas_and_scikit_learn"),
            "CSV against a bare GROUP BY in DuckDB": ("CSV", "run_duckdb_group_by"),
            "Truth join against `pandas.merge`": ("Truth joined on 36-character ids", "run_pandas_merge"),
            "Workbook against `pandas.read_excel`": ("Workbook", "run_pandas_read_excel"),
            "PostgreSQL against a bare GROUP BY": (
                "PostgreSQL",
                "run_postgres_group_by",
                f"tickets_{10**7}_{self.seed}",
            ),
        }
        return {
            **{title: partial(self.time_case, case) for title, case in CASES.items()},
            "`cases`": partial(self.time_case, BenchmarkCase(CSV | {"id": "ticket"}), "cases", "list_wrong_cases"),
            **{title: partial(self.compare_with_job, *arguments) for title, arguments in peers.items()},
            "`evaluate` against `classification_report`, integers": partial(
                self.compare_in_memory, "int", 10 * MILLION
            ),
            "`evaluate` against `classification_report`, text": partial(self.compare_in_memory, "str", MILLION),
            "20 small configs in one call against 20 calls": self.compare_batch,
            **{f"Archive of {count:,} runs": partial(self.time_archive, count) for count in (365, 3650)},
            **{f"Overview of {count} models": partial(self.time_overview, count) for count in (20, 200)},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the titles of the rows to run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=BENCHMARK_DIRECTORY / "data")
    options = parser.parse_args()
    for title, time_row in Benchmark(options.data, options.runs, options.seed).list_rows().items():
        if re.search(options.only, title) and ("PostgreSQL" not in title or "BENCHMARK_POSTGRES" in os.environ):
            print("|", " | ".join(map(str, [title, *time_row()])), "|", flush=True)


if __name__ == "__main__":
    main()
