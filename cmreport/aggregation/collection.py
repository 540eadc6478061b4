"""Counts all the sources of a config."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cmreport.aggregation.count_table import CountTable, Key
from cmreport.aggregation.plan import InputPlan, plan_inputs
from cmreport.aggregation.source_counter import SourceCounter
from cmreport.aggregation.source_tables import SourceTables
from cmreport.config import Config, ConfigFile, Source
from cmreport.config.models import ThresholdRule, TypedCounts
from cmreport.exceptions import CmreportError
from cmreport.metrics.tasks import TaskType
from cmreport.readers.factory import ReaderFactory
from cmreport.results.inputs import InputRecord
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.aggregation.counts_hash import compute_counts_hash
lazy from cmreport.aggregation.cross_validation import add_predictions, check_features
lazy from cmreport.aggregation.multilabel.pairing import plan_label_pairing
lazy from cmreport.aggregation.overlap import have_common_rows
lazy from cmreport.aggregation.pairing import plan_pairing, validate_pair

type ThresholdSelector = Callable[[SourceTables, ThresholdRule, Config, str], float]


class ScanResults(NamedTuple):
    tables: dict[str, SourceTables]
    counters: dict[str, SourceCounter]  # to read a source's rows again
    inputs: list[InputRecord]
    paths: set[Path]


def check_columns(file: ConfigFile) -> None:
    """Raise unless every input has its columns. Counts nothing."""
    with ExitStack() as exit_stack:
        plans = plan_inputs(ReaderFactory(file, {}, False, exit_stack))
        _apply_thresholds(plans, lambda *_: 0.0)
        for plan in plans:
            if _has_cross_validation(plan):
                check_features(plan)
            else:
                plan.reader.validate_columns(plan.make_scan()[0].select_columns())


def scan_sources(
    file: ConfigFile,
    frames: Mapping[str, Any],
    progress: bool,
    exit_stack: ExitStack,
    select_threshold: ThresholdSelector,
    reads_unscored_ids: bool = False,
) -> ScanResults:
    """The readers stay open until `exit_stack` exits, so that a later error can still locate its row."""
    config, factory = file.config, ReaderFactory(file, frames, progress, exit_stack, reads_unscored_ids)
    plans = plan_inputs(factory)
    for plan in plans:
        if _has_cross_validation(plan):
            add_predictions(plan)
        plan.scan_actual_labels()
    _apply_thresholds(plans, lambda name, rule: select_threshold(_scan_validation(plans, rule), rule, config, name))
    tables, counters = _count_sources(plans, factory)
    records = {plan: _describe_inputs(plan, tables) for plan in plans}
    file_hashes = {name: {record["sha256"] for record in records[plan]} for plan in plans for name in plan.sources}
    _validate_threshold_sources(factory, tables, file_hashes)
    distinct_records = {repr(record): record for plan in plans for record in records[plan]}
    return ScanResults(tables, counters, list(distinct_records.values()), factory.paths)


def _describe_inputs(plan: InputPlan, tables: Mapping[str, SourceTables]) -> list[InputRecord]:
    plan_tables = {name: tables[name] for name in plan.sources}
    return plan.reader.describe_inputs(lambda: compute_counts_hash(plan_tables, plan.config.subject_name))


def _validate_threshold_sources(
    factory: ReaderFactory, tables: Mapping[str, SourceTables], file_hashes: Mapping[str, set[str]]
) -> None:
    for name, source in factory.file.config.sources.items():
        if isinstance(rule := source.threshold, ThresholdRule) and (
            tables[rule.select_on].pair is not None or have_common_rows((name, rule.select_on), factory, file_hashes)
        ):
            raise _make_selection_error(name, rule)


def _has_cross_validation(plan: InputPlan) -> bool:
    return any(source.cross_validate for source in plan.sources.values())


def _apply_thresholds(plans: list[InputPlan], select: Callable[[str, ThresholdRule], float]) -> None:
    """Replace each threshold rule with its result, which its validation source gets too (the subject's wins)."""
    plan_by_source = {name: plan for plan in plans for name in plan.sources}
    updates: dict[str, dict[str, float]] = {}
    for name, plan in plan_by_source.items():
        if isinstance(rule := plan.sources[name].threshold, ThresholdRule):
            if plan_by_source[rule.select_on] in (plan, plan_by_source.get(plan.config.subject_name)):
                raise _make_selection_error(name, rule)
            updates[name] = {"threshold": select(name, rule)}
            updates.setdefault(rule.select_on, updates[name])
    for name, update in updates.items():
        sources = plan_by_source[name].sources
        sources[name] = sources[name].model_copy(update=update)


def _make_selection_error(name: str, rule: ThresholdRule) -> CmreportError:
    return CmreportError(
        "threshold-selected-on-subject",
        t"{rule.select_on:quoted} shares cases with the source that it would select a threshold for, "
        t"which would bias that source's figures. Name a source with other cases.",
        key=("sources", name, "threshold", "select_on"),
    )


def _scan_validation(plans: list[InputPlan], rule: ThresholdRule) -> SourceTables:
    """Count the source that a threshold is selected on. Only its scores matter, so any threshold will do."""
    (plan,) = (plan for plan in plans if rule.select_on in plan.sources)
    source = plan.sources[rule.select_on].model_copy(update={"threshold": 0.0})
    scan, counters = replace(plan, sources={rule.select_on: source}).make_scan()
    scan.run()
    return counters[rule.select_on].build_tables()


def _count_sources(
    plans: list[InputPlan], factory: ReaderFactory
) -> tuple[dict[str, SourceTables], dict[str, SourceCounter]]:
    config, scans = factory.file.config, [plan.make_scan() for plan in plans]
    counters = {name: counter for _, by_name in scans for name, counter in by_name.items()}
    subject = counters.get(config.subject_name)
    position_key = factory.get_position_key(config.subject_name)
    pairings = {
        name: plan_pairing(
            subject, counter, position_key is not None and factory.get_position_key(name) == position_key
        )
        for name, counter in counters.items()
        if subject and counter is not subject
    }
    if config.task_type is TaskType.MULTILABEL:
        pairings = {name: pairing and plan_label_pairing(pairing) for name, pairing in pairings.items()}
    for scan, _ in scans:
        scan.run()
    tables = {
        name: _build_tables_from_counts(source, source.counts) if source.counts else counters[name].build_tables()
        for name, source in config.sources.items()
    }
    for name in config.sources:
        if pairing := pairings.get(name):
            pairing.fill_tables(tables[name])
        if name != config.subject_name:
            validate_pair(name, tables[name], tables[config.subject_name])
    return tables, counters


def _build_tables_from_counts(source: Source, counts: TypedCounts) -> SourceTables:
    whole: CountTable = CountTable(
        {
            Key.ACTUAL: CategoricalArray(np.array([0, 0, 1, 1]), [False, True]),
            Key.PREDICTED: CategoricalArray(np.array([0, 1, 0, 1]), [False, True]),
            Key.MISSING: CategoricalArray.constant(0, 4),
        },
        np.tile(np.array([counts.tn, counts.fp, counts.fn, counts.tp], float), (4, 1)),
    )
    origin = "counts typed into the config"
    return SourceTables(source, origin, whole, lambda _: origin)
