"""Converts each source's raw count tables to the counts that the results store."""

from collections import Counter
from functools import partial

from cmreport.aggregation.count_table import BreakdownId, CountTable, Sum
from cmreport.aggregation.source_tables import SourceTables
from cmreport.analysis.counts.breakdowns import Breakdown, SourceBreakdowns
from cmreport.analysis.counts.cells import build_cells
from cmreport.analysis.counts.consistency import find_inconsistent_breakdowns
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.analysis.counts.missing_values import MissingReason, count_rows
from cmreport.config import Config
from cmreport.exceptions import CmreportError, format_suggestion
from cmreport.parsing.labels.text import LabelIndex, get_natural_sort_key
from cmreport.results.counts import Cells, ClassExclusions, SourceCounts
lazy from cmreport.analysis.clusters.estimation import add_cluster_results
lazy from cmreport.analysis.joint_counts import build_joint_cells
lazy from cmreport.analysis.multilabel.encoder import MultilabelEncoder
lazy from cmreport.analysis.multilabel.label_cells import LabelCellBuilder
lazy from cmreport.analysis.scores.comparison import compare_scores
lazy from cmreport.analysis.scores.evaluation import evaluate_scores


def build_source_counts(tables: dict[str, SourceTables], config: Config) -> dict[str, SourceCounts]:
    subject_first = sorted(tables, key=lambda name: name != config.subject_name)
    encoders = {name: make_encoder(tables[name], config) for name in subject_first}
    for encoder in encoders.values() if _judges_own_hamming_loss(tables, config) else ():
        assert isinstance(encoder, MultilabelEncoder)
        encoder.reject_invented_labels()
    for encoder in encoders.values():
        _validate_not_empty(encoder)
    breakdowns = {name: SourceBreakdowns(encoder) for name, encoder in encoders.items()}
    counts = {name: _build_counts(breakdowns[name], breakdowns[config.subject_name]) for name in tables}
    _validate_excluded_classes(encoders[config.subject_name].classes, config)
    return counts


def _judges_own_hamming_loss(tables: dict[str, SourceTables], config: Config) -> bool:
    """A gate against a paired source is exempt, because it takes both losses over the labels of both sources."""
    paired_names = [name for name, source_tables in tables.items() if source_tables.pair is not None]
    metrics = [config.metric, *(gate.metric for gate in config.gates if gate.no_worse_than not in paired_names)]
    return "hamming_loss" in metrics


def make_encoder(tables: SourceTables, config: Config) -> LabelEncoder:
    return MultilabelEncoder(tables, config) if tables.labels else LabelEncoder(tables, config)


def _build_counts(breakdowns: SourceBreakdowns, subject: SourceBreakdowns) -> SourceCounts:
    encoder, segments, periods = breakdowns.encoder, breakdowns.segments, breakdowns.periods
    tables, source, missing_rules = encoder.tables, encoder.tables.source, encoder.missing_rules
    build = partial(_build_source_cells, encoder)
    used, unpredicted = missing_rules.compute_row_masks(tables.whole)
    exclusions = missing_rules.count_exclusions(tables.whole)
    segment_cells, period_cells = breakdowns.group_cells(build, tables.segments, tables.periods)
    used_count, excluded_count = count_rows(tables.whole, used), sum(exclusions.values())
    unknown = missing_rules.compute_reason_masks(tables.whole)[MissingReason.UNKNOWN]
    counts: SourceCounts = {
        "origin": tables.origin,
        "threshold": source.fixed_threshold,
        "window": {"from": str(source.window.start), "to": str(source.window.end)} if source.window else None,
        "selection": tables.selection,
        "file_observations": tables.file_observations,
        "rows": {"read": used_count + excluded_count, "used": used_count, "excluded": excluded_count},
        "exclusions": exclusions,
        "excluded_by_class": _count_exclusions_by_class(encoder),
        "counted_wrong": count_rows(tables.whole, used & unpredicted),
        "unknown_predictions": count_rows(tables.whole, unknown),
        "merged": encoder.mapping.merged,
        "pooled_values": {title: groups.pooled_count for title, groups in segments.items() if groups.pooled_count},
        "classes": encoder.classes,
        "positive": encoder.positive,
        "tally": {
            "whole": build(None, tables.whole, None),
            "segments": segment_cells,
            "periods": period_cells,
            "joint": build_joint_cells(subject, encoder, tables.pair) if tables.pair else None,
        },
        "scores": None,
        "clusters": None,
        "clustered": None,
        "clustered_pair": None,
    }
    _validate_consistency(counts)
    if tables.score_tables:
        counts["scores"] = evaluate_scores(encoder, segments, periods) | {
            "paired": compare_scores(subject.encoder, encoder)
        }
    if tables.clusters or tables.pair_clusters:
        add_cluster_results(counts, breakdowns, subject)
    return counts


def _build_source_cells(
    encoder: LabelEncoder, breakdown_id: BreakdownId, table: CountTable, breakdown: Breakdown | None
) -> Cells:
    tables, encoded = encoder.tables, encoder.encode(table)
    cells = build_cells(tables.source, table, encoder.project_to_task(encoded) if breakdown else encoded, breakdown)
    if tables.labels:
        builder = LabelCellBuilder([encoder], encoder.classes)
        cells["labels"] = builder.build_label_cells(table, tables.labels.counts[breakdown_id], breakdown)
    return cells


def _count_exclusions_by_class(encoder: LabelEncoder) -> dict[str, ClassExclusions]:
    """Return the rows read and excluded of each actual class that has excluded rows."""
    read, excluded = Counter[str](), Counter[str]()
    table, labels = encoder.explode_actual_labels()
    used = encoder.missing_rules.compute_row_masks(table).used
    for label, row_count, is_used in zip(labels, table.get_sums(Sum.ROWS).tolist(), used, strict=True):
        if label is not None:
            read[label] += int(row_count)
            excluded[label] += 0 if is_used else int(row_count)
    return {
        label: {"read": read[label], "excluded": excluded[label]}
        for label in sorted(+excluded, key=get_natural_sort_key)
    }


def _validate_not_empty(encoder: LabelEncoder) -> None:
    whole, origin = encoder.whole, encoder.tables.origin
    if not whole.get_sums(Sum.WEIGHT)[encoder.encode(whole).used].any():
        exclusions = encoder.missing_rules.count_exclusions(whole)
        causes = [f"{reason} in {count:,}" for reason, count in exclusions.items()] or ["all counts or weights are 0"]
        raise CmreportError("no-usable-rows", t"no rows are left to evaluate: {causes:list}.", location=origin)


def _validate_consistency(counts: SourceCounts) -> None:
    if breakdowns := find_inconsistent_breakdowns(counts):
        raise CmreportError(
            "inconsistent-counts",
            t"the cells of the {breakdowns:list} do not add up to the source's cells, so the input returned different "
            t"rows each time. Make the query repeatable, or read a snapshot of the data.",
            location=counts["origin"],
        )


def _validate_excluded_classes(classes: list[str], config: Config) -> None:
    known = LabelIndex(classes if config.exclude_from_average else ())
    for label in config.exclude_from_average:
        if known.find(label) is None:
            advice = format_suggestion(label, classes) or " If this data has no such case, list it under classes."
            raise CmreportError(
                "excluded-class-not-found",
                t"{label:quoted} is not a class ({classes:list}).{advice}",
                key=("exclude_from_average",),
            )
