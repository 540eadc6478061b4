"""Findings about segment values and periods that are flagged."""

from statistics import median_low
from string.templatelib import Template

from cmreport.analysis.findings.formatting import join_templates
from cmreport.analysis.findings.registry import FindingContext, register_finding
from cmreport.metrics.registry import get_metric
from cmreport.results.evaluation import GroupResults
from cmreport.utils.messages import MessageTemplate

SMALL_PERIOD_SHARE = 0.2  # of the median size of the earlier periods
_MAX_LISTED_GROUPS = 3


@register_finding("period-flagged", "warning", subject_only=True)
def check_latest_period(context: FindingContext) -> MessageTemplate | None:
    if (period := context.source["latest_period"]) is None:
        return None
    group, sentences = context.source["periods"][period], []
    for metric in group["flagged_on"]:
        value, earlier = group["metrics"][metric]["value"], group["other_rows"][metric]
        claim = _describe_flag(metric, context)
        sentences.append(t"{claim} in {period} ({value:percent}) than in the earlier periods ({earlier:percent}).")
    return join_templates(" ", sentences) if sentences else None


@register_finding("latest-period-small", "note", subject_only=True)
def check_latest_period_size(context: FindingContext) -> MessageTemplate | None:
    """A period that has only just begun is the one that is tested, and would hide a decline in the period before."""
    case_counts = {name: group["cases"] for name, group in context.source["periods"].items() if group["cases"]}
    if len(case_counts) < 2:
        return None
    period, case_count = case_counts.popitem()
    *_, previous_period = case_counts
    usual_count = median_low(case_counts.values())
    if case_count >= SMALL_PERIOD_SHARE * usual_count:
        return None
    return (
        t"The latest period, {period}, has only {case_count:count:case} against a usual {usual_count:,}, "
        t"so it says little about a recent decline. Read {previous_period} too."
    )


@register_finding("segment-flagged", "warning", subject_only=True)
def check_segments(context: FindingContext) -> MessageTemplate | None:
    flagged: dict[str, list[tuple[float, Template]]] = {}
    for title, groups in context.source["segments"].items():
        for name, group in groups.items():
            for metric in group["flagged_on"]:
                value, other_rows_value = group["metrics"][metric]["value"], group["other_rows"][metric]
                entry = (
                    _measure_gap(group, metric),
                    t"{title} {name:quoted} ({value:percent} against {other_rows_value:percent})",
                )
                flagged.setdefault(metric, []).append(entry)
    sentences = []
    for metric, entries in sorted(flagged.items(), reverse=True):
        entries.sort(key=lambda entry: -entry[0])
        claim, names = _describe_flag(metric, context), [name for _, name in entries]
        sentences.append(t"{claim} than elsewhere for {join_templates(', ', names, _MAX_LISTED_GROUPS)}.")
    return join_templates(" ", sentences) if sentences else None


def _measure_gap(group: GroupResults, metric: str) -> float:
    return abs((group["metrics"][metric]["value"] or 0) - (group["other_rows"][metric] or 0))


def _describe_flag(metric: str, context: FindingContext) -> Template:
    config = context.config
    definition = get_metric(config.typed_metric if metric == config.metric else metric)
    label, direction = definition.label, "higher" if definition.lower_is_better else "lower"
    return t"{label} is clearly {direction}"
