"""Findings about which rows and files were counted."""

from cmreport.analysis.comparisons import get_shared_case_count_if_fewer
from cmreport.analysis.findings.formatting import join_templates
from cmreport.analysis.findings.registry import FindingContext, register_finding
from cmreport.metrics.registry import get_metric
from cmreport.results.findings import Severity
from cmreport.utils.messages import MessageTemplate

MAX_EXCLUDED_SHARE = 0.05  # above it, the remaining rows may no longer represent all


def _get_exclusion_severity(context: FindingContext) -> Severity:
    row_counts = context.source["rows"], *context.source["excluded_by_class"].values()
    return "warning" if any(rows["excluded"] > MAX_EXCLUDED_SHARE * rows["read"] for rows in row_counts) else "note"


@register_finding("rows-excluded", _get_exclusion_severity)
def check_excluded_rows(context: FindingContext) -> MessageTemplate | None:
    source = context.source
    if not source["exclusions"]:
        return None
    excluded, read = source["rows"]["excluded"], source["rows"]["read"]
    reasons = join_templates(", ", [t"{reason} ({count:,})" for reason, count in source["exclusions"].items()])
    message = t"Left out {excluded:,} of {read:count:row}: {reasons}."
    by_class = sorted(source["excluded_by_class"].items(), key=lambda item: -item[1]["excluded"] / item[1]["read"])
    classes = [t"{rows['excluded']:,} of {rows['read']:,} {label:quoted}" for label, rows in by_class]
    return message + t" By actual class: {join_templates(', ', classes, 4)}." if classes else message


@register_finding("window-incomplete", "warning")
def check_window_coverage(context: FindingContext) -> MessageTemplate | None:
    selection, window = context.source["selection"], context.source["window"]
    if not selection or not window:
        return None
    gaps = [t"starts only on {selection['late_start']}"] if selection["late_start"] else []
    gaps += [t"stops on {selection['early_end']}"] if selection["early_end"] else []
    start, end = window["from"], window["to"]
    return t"The window is {start} to {end}, but the data {join_templates(' and ', gaps)}." if gaps else None


@register_finding("window-unchecked", "note")
def check_window_usage(context: FindingContext) -> MessageTemplate | None:
    """A path or a query that is selected by the window has its year, or binds it as a parameter."""
    source = context.config.sources[context.source_name]
    if not (window := source.window) or window.column or not (inputs := source.path or source.sql or source.spark):
        return None
    if any(text in str(inputs) for text in (str(window.start.year), str(window.end.year), ":window", ":as_of")):
        return None
    return t"No date was checked: every row counts as {window.start} to {window.end}, as the window has no column."


@register_finding("filter-value-unseen", "warning")
def check_filter_values(context: FindingContext) -> MessageTemplate | None:
    if not (selection := context.source["selection"]) or not selection["unseen_values"]:
        return None
    columns = [t"{values:quoted_list:4} in {column}" for column, values in selection["unseen_values"].items()]
    return t"The filter names values that no row has: {join_templates('; ', columns, 4)}. Check for a misspelling."


def _get_undated_severity(context: FindingContext) -> Severity:
    undated = selection["undated"] if (selection := context.source["selection"]) else 0
    return "warning" if undated > MAX_EXCLUDED_SHARE * (context.source["rows"]["read"] + undated) else "note"


@register_finding("rows-undated", _get_undated_severity)
def check_undated_rows(context: FindingContext) -> MessageTemplate | None:
    if not (selection := context.source["selection"]) or not (undated := selection["undated"]):
        return None
    return t"Left out {undated:count:row} without a date, which may belong in the window."


@register_finding("rows-hidden", "warning")
def check_hidden_rows(context: FindingContext) -> MessageTemplate | None:
    sheets = [
        t"{sheet['count']:count:row} of sheet {sheet['sheet']:quoted} in {sheet['path']}"
        for sheet in context.source["file_observations"]["hidden_rows"]
    ]
    return t"Rows that the workbook hides were counted: {join_templates(', ', sheets, 3)}." if sheets else None


def _get_missing_prediction_severity(context: FindingContext) -> Severity:
    """A metric from scores cannot count a case without a score as wrong, and so leaves it out."""
    source, config = context.source, context.config
    uses_scores = any(
        get_metric(name).needs_scores for name in {config.metric, *(gate.metric for gate in config.gates)}
    )
    return (
        "warning" if uses_scores and source["counted_wrong"] > MAX_EXCLUDED_SHARE * source["rows"]["used"] else "note"
    )


@register_finding("counted-as-wrong", _get_missing_prediction_severity)
def check_missing_predictions(context: FindingContext) -> MessageTemplate | None:
    if not (row_count := context.source["counted_wrong"]):
        return None
    message = t"{row_count:count:row} had no prediction and counted as wrong."
    return (
        message + t" Figures from scores cover only the cases that have one." if context.source["scores"] else message
    )


@register_finding("files-skipped", "note")
def check_skipped_files(context: FindingContext) -> MessageTemplate | None:
    if not (paths := [file["path"] for file in context.source["file_observations"]["skipped_files"]]):
        return None
    return t"Skipped {len(paths):count:file} as backups, documents or uncommitted output: {paths:list}."


@register_finding("pair-incomplete", "note")
def check_pair_coverage(context: FindingContext) -> MessageTemplate | None:
    if (case_count := get_shared_case_count_if_fewer(context.subject, context.source)) is None:
        return None
    return t"The comparison covers only the {case_count:count:case} that both sources could use."
