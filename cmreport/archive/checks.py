"""The checks of one run, of one PDF and of the chain. Each yields a message for each difference."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from cmreport.archive.bag import DECLARATION_FILE, INFO_FILE, Run, get_payload_path
from cmreport.archive.history import read_pessimistic_bounds
from cmreport.archive.loader import StoredPdf
from cmreport.archive.recomputation import compare_fields
from cmreport.archive.signing import has_valid_signature
from cmreport.archive.store import RUN_NAME
from cmreport.archive.tags import (
    NO_PREVIOUS_HASH,
    OPTIONAL_TAGS,
    PREVIOUS_HASH_TAG,
    PUBLIC_KEY_TAG,
    RUN_TAG,
    make_summary_tags,
)
from cmreport.rendering.documents import get_config_files
from cmreport.results.evaluation import get_subject
from cmreport.results.record import ResultsRecord
from cmreport.utils.messages import Message
lazy from cmreport.rendering.narrator import ReportNarrator


def check_run(run: Run, record: ResultsRecord) -> Iterator[Message]:
    """Check that the other files of `run` agree with its results."""
    for name, content in get_config_files(record).items():
        if run.read_file(get_payload_path(name)) != content:
            yield Message("config-mismatch", t"{name} differs from the config in the results")
    expected_tags = make_summary_tags(record) | ({RUN_TAG: number} if (number := record["run"]["number"]) else {})
    yield from compare_fields({name: run.tags.get(name) for name in expected_tags}, expected_tags, (INFO_FILE,))
    for name in sorted(run.tags.keys() & OPTIONAL_TAGS - expected_tags.keys()):
        yield Message("tag-added", t"{INFO_FILE} has the tag {name}, which the results do not have")
    if PUBLIC_KEY_TAG in run.tags and not has_valid_signature(run, run.tags[PUBLIC_KEY_TAG]):
        yield Message("signature-invalid", "the signature is missing or does not match the run")


def check_baseline(run: Run, record: ResultsRecord, load_record: Callable[[Run], ResultsRecord]) -> Iterator[Message]:
    """Check the figures that `record` quotes from earlier runs, where those runs are beside it."""
    if not record["past"] or not (baseline := record["past"]["last_passed"]):
        return
    path = ("past", "last_passed")
    if baseline_run := _find_sibling(run, baseline["run"]):
        metrics = get_subject(load_record(baseline_run))["metrics"]
        yield from compare_fields(baseline["metrics"], metrics, (*path, "metrics"))
    for metric, bound in baseline["best_bounds"].items():
        if best_run := _find_sibling(run, bound["run"]):
            expected = read_pessimistic_bounds(best_run).get(metric)
            yield from compare_fields(bound["value"], expected, (*path, "best_bounds", metric))


def _find_sibling(run: Run, name: str) -> Run | None:
    path = run.path.parent / name
    return Run(path) if RUN_NAME.fullmatch(name) and path.is_dir() else None


def check_pdf(pdf: StoredPdf, record: ResultsRecord) -> Iterator[Message]:
    for name, content in get_config_files(record).items():
        if pdf.attachments.get(name) != content:
            yield Message("config-mismatch", t"the attachment {name} differs from the config in the results")
    pages = ["".join(text.split()) for text in pdf.extract_page_texts()]
    report_id, page_count = record["provenance"]["report_id"], len(pages)
    for number, page in enumerate(pages, 1):
        if report_id not in page or f"Page{number}of{page_count}" not in page:
            yield Message("page-mismatch", t"page {number} is not page {number} of {page_count} of report {report_id}")
    value = get_subject(record)["metrics"][record["metric"]]["value"]
    headline = ReportNarrator(record).format_value(value, record["metric"])
    if not pages or "".join(headline.split()) not in pages[0]:
        yield Message("headline-missing", t"the first page does not show the headline figure, {headline}")


def check_chain(directory: Path, runs: Sequence[Run]) -> Iterator[Message]:
    for name in sorted(os.listdir(directory)):
        if not name.startswith(".") and not RUN_NAME.fullmatch(name) and (directory / name / DECLARATION_FILE).exists():
            yield Message("run-outside-chain", t"{name} is a run outside the chain")
    previous_hash, previous_number = NO_PREVIOUS_HASH, 0
    for run in runs:
        if missing_count := int(run.name) - previous_number - 1:
            yield Message("run-missing", t"{missing_count:count:run} missing before {run.name}")
        elif run.tags.get(PREVIOUS_HASH_TAG) != previous_hash:
            yield Message("link-broken", t"{run.name} does not link to the previous run: one of them was rewritten")
        if run.tags.get(RUN_TAG) != run.name:
            yield Message("run-renamed", t"{run.name} was renamed")
        previous_hash, previous_number = run.hash, int(run.name)
