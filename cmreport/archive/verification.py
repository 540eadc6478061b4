"""Verifies that stored reports are unchanged, and that their figures follow from their counts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cmreport.analysis.metric_batch import MetricBatch
from cmreport.archive.bag import RESULTS_FILE, Run, compute_file_sha256, is_run_directory
from cmreport.archive.checks import check_baseline, check_chain, check_pdf, check_run
from cmreport.archive.loader import StoredPdf, is_pdf, load_results, translate_inconsistency
from cmreport.archive.recomputation import find_data_differences, find_record_differences, list_unchecked_parts
from cmreport.archive.signing import has_valid_signature, load_public_key
from cmreport.archive.store import Archive
from cmreport.exceptions import CmreportError, InfrastructureError
from cmreport.results.record import ResultsRecord
from cmreport.results.serialization import UNSUPPORTED_FORMAT, StoredResults
from cmreport.utils.concurrency import get_worker_count
from cmreport.utils.messages import Message
lazy from cmreport.utils.processes import WorkerDeath, map_in_processes

_MAX_DIFFERENCE_COUNT = 20  # for each check of each run
BATCH_BYTES = 2_000_000  # of the results files that one process holds at a time


class Difference(NamedTuple):
    code: str
    location: str | None
    text: str


@dataclass
class Verification:
    differences: list[Difference] = field(default_factory=list)
    confirmations: list[Message] = field(default_factory=list)
    unchecked: list[tuple[str, str]] = field(default_factory=list)  # what was not recomputed, and the run's name

    def add_differences(self, location: Path, messages: Iterable[Message]) -> None:
        with self.record_corruption(location):
            for message in islice(messages, _MAX_DIFFERENCE_COUNT):
                self.differences.append(Difference(message.code, str(location), message.text))

    @contextmanager
    def record_corruption(self, location: Path) -> Iterator[None]:
        """Record an unreadable or inconsistent stored file as a difference."""
        try:
            with translate_inconsistency(location):
                yield
        except CmreportError as error:
            self.differences.append(Difference(error.code, error.location, error.text))


@dataclass(frozen=True)
class VerifyOptions:
    head: str | None = None
    public_key: Path | None = None
    files: Sequence[Path] = ()
    recompute_from_data: Callable[[ResultsRecord], ResultsRecord] | None = None


def verify_path(path: Path, options: VerifyOptions) -> Verification:
    """Verify an archive, a run, a results file or a PDF."""
    if options.head is not None and not options.head.strip():
        raise CmreportError("head-empty", "--head is empty. Pass the hash of a run, as cmreport history prints it.")
    verification = _verify_directory(path, options) if path.is_dir() else _verify_file(path, options)
    _validate_formats(verification.differences)
    return verification


def _validate_formats(differences: Sequence[Difference]) -> None:
    """A newer format is an error only in an otherwise intact archive, so that editing `format` hides no difference."""
    if {difference.code for difference in differences} == {UNSUPPORTED_FORMAT}:
        code, location, text = differences[0]
        raise CmreportError(code, t"{text}", location=location)


def _verify_file(path: Path, options: VerifyOptions) -> Verification:
    pdf = StoredPdf(path) if is_pdf(path) else None
    if options.head or options.public_key or options.files:
        raise CmreportError(
            "option-needs-archive", t"--head, --public-key and --file need an archive or a run, not {path}."
        )
    stored = pdf.load_results() if pdf else load_results(path)
    verification, report_id = Verification(), stored.record["provenance"]["report_id"]
    with verification.record_corruption(path):
        verification.add_differences(path, find_record_differences(stored, MetricBatch()))
    if pdf:
        verification.add_differences(path, check_pdf(pdf, stored.record))
    verification.confirmations.append(Message("counts", t"Recomputed report {report_id} from its counts."))
    _verify_data(verification, path, stored, options)
    return verification


def _verify_data(verification: Verification, path: Path, stored: StoredResults, options: VerifyOptions) -> None:
    parts = list_unchecked_parts(stored.record, has_data=bool(options.recompute_from_data))
    verification.unchecked += [(part.text, path.name) for part in parts]
    if options.recompute_from_data:
        recomputed = options.recompute_from_data(stored.record)  # invalid input here is an error, not a difference
        verification.add_differences(path, find_data_differences(stored, recomputed))
        verification.confirmations.append(Message("data", t"Read the inputs again, and recomputed all of {path}."))


def _verify_directory(path: Path, options: VerifyOptions) -> Verification:
    is_run = is_run_directory(path)
    runs = [Run(path)] if is_run else Archive(path).require_runs()
    public_key = load_public_key(options.public_key) if options.public_key else None
    digests = {file: _hash_user_file(file) for file in options.files}
    verification = _verify_runs_in_batches([run.path for run in runs])
    if is_run:
        summary = t"Checked one run: every hash and count-based figure. To check its links, verify its archive."
        verification.confirmations.append(Message("run", summary))
    else:
        verification.add_differences(path, check_chain(path, runs))
        summary = t"Checked {len(runs):count:run}: every hash, link and count-based figure."
        verification.confirmations.append(Message("runs", summary))
    _verify_head(verification, runs, options.head)
    if public_key:
        _verify_signatures(verification, runs, public_key)
    for file, digest in digests.items():
        _trace_file(verification, runs, file, digest)
    if options.recompute_from_data and (stored := _try_read(runs[-1], Run.load_results)):
        verification.unchecked = [entry for entry in verification.unchecked if entry[1] != runs[-1].name]
        _verify_data(verification, runs[-1].path, stored, options)
    return verification


def _verify_runs_in_batches(paths: Sequence[Path]) -> Verification:
    batches = _split_into_batches(paths)
    if len(batches) == 1:
        return _verify_runs(paths)
    total = Verification()
    for batch in map_in_processes(_verify_runs, batches, get_worker_count()):
        if isinstance(batch, WorkerDeath):
            raise InfrastructureError("worker-died", t"a worker process exited with code {batch.exit_code}.")
        total.differences += batch.differences
        total.unchecked += batch.unchecked
    return total


def _split_into_batches(paths: Sequence[Path]) -> list[list[Path]]:
    batches, byte_count = defaultdict(list), 0
    for path in paths:
        batches[byte_count // BATCH_BYTES].append(path)
        with suppress(OSError):
            byte_count += (path / RESULTS_FILE).stat().st_size
    return list(batches.values())


def _verify_runs(paths: Sequence[Path]) -> Verification:
    verification, batch = Verification(), MetricBatch()
    load_run_results = cache(Run.load_results)  # a baseline is usually the previous run
    pending_checks = []
    for run in map(Run, paths):
        verification.add_differences(run.path, run.find_integrity_errors())
        with verification.record_corruption(run.path):
            stored = load_run_results(run)
            pending_checks += [
                (run, find_record_differences(stored, batch)),
                (run, check_run(run, stored.record)),
                (run, check_baseline(run, stored.record, lambda other: load_run_results(other).record)),
            ]
            verification.unchecked += [(part.text, run.name) for part in list_unchecked_parts(stored.record)]
    for run, messages in pending_checks:
        verification.add_differences(run.path, messages)
    return verification


def _try_read[T](run: Run, read: Callable[[Run], T]) -> T | None:
    """Return None for a corrupt run, which is already recorded as a difference."""
    with suppress(CmreportError):
        return read(run)
    return None


def _verify_head(verification: Verification, runs: Sequence[Run], head: str | None) -> None:
    hashes = [_try_read(run, lambda run: run.hash) for run in runs]
    if head and head.strip().lower() not in hashes:
        message = Message("head-missing", t"no run has the hash {head}: runs were removed or rewritten")
        verification.add_differences(runs[-1].path.parent, [message])
    if hashes[-1]:
        verification.confirmations.append(Message("head", t"Head: {hashes[-1]}"))


def _verify_signatures(verification: Verification, runs: Sequence[Run], public_key: str) -> None:
    unsigned_names = [run.name for run in runs if not has_valid_signature(run, public_key)]
    newest = runs[-1]
    if newest.name in unsigned_names:
        verification.add_differences(newest.path, [Message("not-signed", "the run is not signed with --public-key")])
        return
    verification.confirmations.append(Message("signed", t"Run {newest.name} is signed with this key."))
    if unsigned_names:
        verification.confirmations.append(
            Message(
                "partly-signed",
                t"Not signed with it: {unsigned_names:list}. The chain proves only that these runs are unchanged "
                t"since the next signed run.",
            )
        )


def _hash_user_file(path: Path) -> str:
    if not path.is_file():
        raise CmreportError("file-not-found", t"--file {path} is not a file.")
    return compute_file_sha256(path)


def _trace_file(verification: Verification, runs: Sequence[Run], file: Path, digest: str) -> None:
    matches = [
        Message("file-traced", t"Run {run.name} wrote {file}, as {name}.")
        for run in runs
        for name, listed_digest in (_try_read(run, lambda run: run.digests) or {}).items()
        if listed_digest == digest and name.startswith(("data/reports/", "data/results."))
    ]
    verification.confirmations += matches
    if not matches:
        verification.add_differences(file, [Message("file-unknown", "no run wrote a file with these bytes")])
