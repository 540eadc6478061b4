"""Findings about how far the metrics can be trusted."""

from cmreport.analysis.case_counts import count_source_cases
from cmreport.analysis.differences import subtract_independent
from cmreport.analysis.findings.registry import FindingContext, register_finding
from cmreport.metrics.formatting import format_metric_value
from cmreport.metrics.registry import get_metric
from cmreport.metrics.tasks import TaskType
from cmreport.results.evaluation import SourceResults
from cmreport.results.findings import Severity
from cmreport.utils.formatting import compare_with_tolerance
from cmreport.utils.messages import MessageTemplate

FEW_CASES = 30
IMBALANCED_SHARE = 0.8
NEARLY_ALL_SHARE = 0.95


@register_finding("scores-reversed", "warning")
def check_score_direction(context: FindingContext) -> MessageTemplate | None:
    scores = context.source["scores"]
    if not scores or "roc_auc" not in scores["metrics"]:
        return None
    aucs = scores["auc_by_class"].values() or [scores["metrics"]["roc_auc"]]
    # Where the interval is withheld, as with clusters, the value is the only evidence.
    upper_ends = [auc["value"] if auc["high"] is None else auc["high"] for auc in aucs]
    are_reversed = [end < 0.5 for end in upper_ends if end is not None]
    if sum(are_reversed) <= len(are_reversed) / 2:
        return None
    auc = format_metric_value(scores["metrics"]["roc_auc"]["value"], "roc_auc")
    verb = "seem to run" if scores["metrics"]["roc_auc"]["high"] is None else "run"
    return t"The scores {verb} the wrong way (ROC AUC {auc}). They may be another class’s; they were used as they are."


@register_finding("no-better-than-chance", "warning", subject_only=True)
def check_skill(context: FindingContext) -> MessageTemplate | None:
    source = context.source
    if context.config.task_type is TaskType.MULTILABEL:
        return _check_label_skill(source)
    figure, counts = source["metrics"].get("kappa"), source["counts"]
    if figure is None or figure["value"] is None or _has_one_actual_class(context):
        return None
    kappa = format_metric_value(figure["value"], "kappa")
    if counts and not (counts["fn"] + counts["tn"] and counts["tp"] + counts["fp"]):
        extent = "every" if counts["tp"] else "no"
        return t"The model flags {extent} case, which is no better than guessing (Cohen’s kappa {kappa})."
    if compare_with_tolerance(figure["value"], 0) <= 0:
        return t"The predictions are no better than guessing (Cohen’s kappa {kappa})."
    if counts and (rate := source["metrics"]["false_positive_rate"]["value"] or 0) >= NEARLY_ALL_SHARE:
        return t"The model flags {rate:percent} of the negative cases, which is hardly better than flagging every case."
    if figure["low"] is not None and figure["low"] <= 0 and not check_case_count(context):
        return (
            t"The predictions are not clearly better than guessing: the interval of Cohen’s kappa ({kappa}) includes 0."
        )
    return None


def _check_label_skill(source: SourceResults) -> MessageTemplate | None:
    """Compare the true positives of all labels with those of random predictions at the same rates."""
    labels, total = source["per_class"].values(), source["totals"]["all"]
    observed = sum(label["counts"]["tp"] for label in labels if label["counts"])
    expected = sum(label["support"] * label["predicted"] for label in labels) / total
    if compare_with_tolerance(observed / total, expected / total) > 0:
        return None
    return t"The predictions are no better than guessing each label at the same rate."


@register_finding("one-actual-class", "warning", subject_only=True)
def check_actual_classes(context: FindingContext) -> MessageTemplate | None:
    if not _has_one_actual_class(context):
        return None
    label = context.source["totals"]["commonest"]
    return t"Every case is actually {label:quoted}, so this data cannot show whether the model tells the classes apart."


def _has_one_actual_class(context: FindingContext) -> bool:
    return bool(context.source["matrix"]) and context.source["totals"]["commonest_share"] == 1


@register_finding("few-cases", "note")
def check_case_count(context: FindingContext) -> MessageTemplate | None:
    names = context.config.metric, *get_metric(context.config.metric).component_rates
    if (case_count := min(count_source_cases(context.source, name) for name in names)) >= FEW_CASES:
        return None
    label = get_metric(context.config.typed_metric).label
    return t"{label} rests on only {case_count:count:case}, so it could easily be far off."


def _get_accuracy_severity(context: FindingContext) -> Severity:
    """A warning where accuracy is the headline and the model does not clearly beat the constant answer."""
    source = context.source
    is_no_better = (source["metrics"]["accuracy"]["low"] or 0) <= source["totals"]["commonest_share"]
    return "warning" if context.config.metric == "accuracy" and is_no_better else "note"


@register_finding("accuracy-misleading", _get_accuracy_severity, subject_only=True)
def check_class_balance(context: FindingContext) -> MessageTemplate | None:
    totals, figure = context.source["totals"], context.source["metrics"].get("accuracy")
    if figure is None or compare_with_tolerance(totals["commonest_share"], IMBALANCED_SHARE) < 0:
        return None
    accuracy, label, share = figure["value"], totals["commonest"], totals["commonest_share"]
    return (
        t"Accuracy ({accuracy:percent}) says little here: always answering {label:quoted} would score {share:percent}."
    )


@register_finding("prevalence-differs", "note")
def check_compared_prevalence(context: FindingContext) -> MessageTemplate | None:
    source, subject, config = context.source, context.subject, context.config
    if source is subject or source["tally"]["joint"] or config.task_type is not TaskType.BINARY:
        return None
    compared = [config.metric, *(gate.metric for gate in config.gates if gate.no_worse_than == context.source_name)]
    labels = [metric.label for metric in map(get_metric, dict.fromkeys(compared)) if metric.depends_on_prevalence]
    figures = source["metrics"]["prevalence"], subject["metrics"]["prevalence"]
    difference = subtract_independent(*figures)
    if not labels or (difference["low"] or 0) <= 0 <= (difference["high"] or 0):
        return None
    prevalence, subject_prevalence = (figure["value"] for figure in figures)
    return (
        t"{prevalence:percent} of its cases are positive, against {subject_prevalence:percent} for "
        t"{config.subject_name}. That alone changes {labels:list:3}, but not recall or the false positive rate."
    )
