"""Findings about the labels."""

from cmreport.analysis.findings.formatting import join_templates
from cmreport.analysis.findings.registry import FindingContext, register_finding
from cmreport.metrics.tasks import TaskType, format_negative_label
from cmreport.parsing.labels.text import LabelIndex
from cmreport.utils.messages import MessageTemplate


@register_finding("label-never-actual", "note")
def check_predicted_labels(context: FindingContext) -> MessageTemplate | None:
    source = context.source
    generated_label = source["positive"] and format_negative_label(source["positive"])
    labels = [
        label
        for label, results in source["per_class"].items()
        if results["predicted"] and not results["support"] and label != generated_label
    ]
    return t"Predicted but never actual: {labels:quoted_list:5}. Check for a misspelling." if labels else None


@register_finding("label-never-predicted", "note")
def check_negative_labels(context: FindingContext) -> MessageTemplate | None:
    """One of several negative classes may be a misspelling of the positive class."""
    source = context.source
    negatives = {label: results for label, results in source["per_class"].items() if label != source["positive"]}
    labels = [label for label, results in negatives.items() if results["support"] and not results["predicted"]]
    if source["positive"] is None or len(negatives) < 2 or not labels:
        return None
    return t"Counted as negative, and never predicted: {labels:quoted_list:5}. Check for a misspelling."


@register_finding("undefined-in-average", "note", subject_only=True)
def check_averaged_classes(context: FindingContext) -> MessageTemplate | None:
    config = context.config
    if config.average in (None, "micro"):
        return None
    excluded = LabelIndex(config.exclude_from_average)
    labels = [
        label
        for label, results in context.source["per_class"].items()
        if not (results["support"] and results["predicted"])
        and (results["support"] or results["predicted"] or config.task_type is TaskType.MULTILABEL)
        and (results["support"] or config.average == "macro")
        and excluded.find(label) is None
    ]
    if not labels:
        return None
    return t"Precision or recall is undefined for {labels:quoted_list:5}, and counts as 0 in the average."


@register_finding("labels-merged", "note")
def check_merged_spellings(context: FindingContext) -> MessageTemplate | None:
    merges = [t"{spellings:quoted_list:4} as {label:quoted}" for label, spellings in context.source["merged"].items()]
    return t"Spellings were merged: {join_templates('; ', merges, 5)}." if merges else None
