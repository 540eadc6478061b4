"""Streams the input rows that the subject predicted wrongly."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from cmreport.aggregation.collection import ScanResults, scan_sources
from cmreport.aggregation.expressions import BatchEncoder
from cmreport.analysis.case_rows import CASE_KINDS, CaseRows, make_case_rows
from cmreport.analysis.threshold_selection import select_threshold
from cmreport.config import ConfigFile
from cmreport.config.models import ThresholdRule
from cmreport.exceptions import CmreportError, format_suggestion
from cmreport.metrics.tasks import TaskType
from cmreport.readers.base import Batch, ColumnSelection
from cmreport.readers.fingerprints import FingerprintIndex, Fingerprints
from cmreport.readers.ids import compute_fingerprints
from cmreport.readers.truth_join import POSITION_COLUMN
from cmreport.utils.array_types import Mask

type RowFilter = Callable[[BatchEncoder], Mask]


@dataclass(frozen=True)
class CaseQuery:
    kind: str = "wrong"
    correct_in: str | None = None  # a paired source that must have predicted the case correctly
    columns: tuple[str, ...] = ()
    limit: int | None = None


def iter_case_tables(file: ConfigFile, frames: Mapping[str, Any], query: CaseQuery) -> Iterator[pa.Table]:
    """Yield the matching rows in input order, in at least one table.

    A first scan resolves the labels and any threshold as a build does; a second one yields the rows.
    """
    with file.attach_config_location(), ExitStack() as open_readers:
        _validate_query(query, file)
        scan = _scan_required_sources(file, frames, query, open_readers)
        subject = make_case_rows(scan, file.config.subject_name)
        selection = subject.select_columns(query.columns)
        is_correct = _make_correct_filter(scan, subject, query.correct_in, selection) if query.correct_in else None

        def select_cases(batch: Batch) -> pa.Table | None:
            if not batch.length:
                return None
            encoder = BatchEncoder(batch)
            matches = subject.find_wrong_rows(encoder, query.kind)
            rows = np.flatnonzero(matches & is_correct(encoder) if is_correct else matches)
            return subject.build_table(encoder, rows[: query.limit], query.columns)

        remaining = query.limit
        for table in subject.reader.map_batches(selection, select_cases):
            if table is not None:
                yield table[:remaining]
                if remaining is not None and (remaining := remaining - len(table)) <= 0:
                    return


def _validate_query(query: CaseQuery, file: ConfigFile) -> None:
    config, kind, name = file.config, query.kind, query.correct_in
    others = [other for other in config.sources if other != config.subject_name]
    if kind not in CASE_KINDS:
        raise CmreportError("case-kind-invalid", t"kind must be one of {CASE_KINDS:list}; got {kind:quoted}.")
    if kind != "wrong" and config.task_type is TaskType.MULTICLASS:
        raise CmreportError("case-kind-invalid", t"the kind {kind} needs positive_class; with average, use wrong.")
    if query.limit is not None and not (isinstance(query.limit, Integral) and query.limit >= 0):
        raise CmreportError("case-limit-invalid", t"limit must be an integer of at least 0; got {query.limit:quoted}.")
    if name is not None and name not in others:
        advice = format_suggestion(str(name), others)
        raise CmreportError("source-not-found", t"{name:quoted} is not a source other than the subject.{advice}")
    if config.sources[config.subject_name].counts:
        key = ("sources", config.subject_name, "counts")
        raise CmreportError("cases-need-rows", "the subject has only counts, and no rows to list.", key=key)


def _scan_required_sources(
    file: ConfigFile, frames: Mapping[str, Any], query: CaseQuery, open_readers: ExitStack
) -> ScanResults:
    """Keep `period`, because a missing date excludes a row; segments and other sources decide nothing here."""
    config = file.config
    names = {config.subject_name, query.correct_in or config.subject_name}
    rules = [config.sources[name].threshold for name in names]
    unused = config.sources.keys() - names - {rule.select_on for rule in rules if isinstance(rule, ThresholdRule)}
    sources = {name: source for name, source in config.sources.items() if name not in unused}
    reduced = replace(file, config=config.model_copy(update={"sources": sources, "segments": (), "gates": ()}))
    used_frames = {name: frame for name, frame in frames.items() if name not in unused}
    return scan_sources(reduced, used_frames, False, open_readers, select_threshold, reads_unscored_ids=True)


def _make_correct_filter(scan: ScanResults, subject: CaseRows, name: str, selection: ColumnSelection) -> RowFilter:
    """Return which rows of a subject's batch the source `name` predicts correctly, and add its columns."""
    if scan.tables[name].pair is None:
        raise CmreportError(
            "sources-not-paired",
            t"{name:quoted} is not paired with the subject. Both need the same input, ids or by_position truth.",
            key=("sources", name),
        )
    other = make_case_rows(scan, name)
    if other.reader is subject.reader:
        other.spec.cases.select_columns(selection)
        return other.find_correct_rows
    ids = subject.spec.source.id, other.spec.source.id
    subject_id, other_id = (ids[0], ids[1]) if ids[0] and ids[1] else (POSITION_COLUMN, POSITION_COLUMN)

    def get_correct_ids(batch: Batch) -> list[Fingerprints]:
        return (
            [compute_fingerprints(batch, other_id)[:, other.find_correct_rows(BatchEncoder(batch))]]
            if batch.length
            else []
        )

    parts = other.reader.map_batches(other.select_columns(()).add(other_id, "text"), get_correct_ids)
    correct_ids = FingerprintIndex([fingerprints for part in parts for fingerprints in part])
    selection.add(subject_id, "text")
    return lambda encoder: correct_ids.find(compute_fingerprints(encoder.batch, subject_id)) >= 0
