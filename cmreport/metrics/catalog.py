"""The definition of every metric, in display order. To add a metric, add an entry to `METRICS`."""

import math

from cmreport.metrics.class_statistics import KAPPA, MCC, MEAN_RECALL
from cmreport.metrics.definition import Direction, MetricDefinition, MetricInput, ThresholdOptimum, Unit
from cmreport.metrics.rates import Rate, RateMean, RateRatio, ValueRate
from cmreport.metrics.scores.calibration import CalibrationError
from cmreport.metrics.scores.losses import MeanLoss, compute_log_loss, compute_squared_error
from cmreport.metrics.scores.rank_metrics import AveragePrecision, RocAuc
from cmreport.metrics.tasks import TaskType
from cmreport.utils.messages import Message

_ALL_TASKS = tuple(TaskType)
_SINGLE_LABEL_TASKS = (TaskType.BINARY, TaskType.MULTICLASS)

_NO_POSITIVES = Message("no-positives", "no case is actually in this class")
_NO_NEGATIVES = Message("no-negatives", "every case is actually in this class")
_NO_PREDICTED_POSITIVES = Message("no-predicted-positives", "no case was predicted to be in this class")

_RECALL = Rate.from_cells("tp", "fn")
_SPECIFICITY = Rate.from_cells("tn", "fp")
_FALSE_POSITIVE_RATE = Rate.from_cells("fp", "tn")
_FALSE_NEGATIVE_RATE = Rate.from_cells("fn", "tp")
_ACCURACY = Rate.from_cells("tp tn", "fn fp")
_CLASS_RATES = ("recall", "specificity")


def define_f_beta(name: str, beta: float) -> MetricDefinition:
    """F-beta is tp / (tp + w·fn + (1-w)·fp) with w = β²/(1+β²)."""
    favoured_metric, factor = ("recall", beta) if beta > 1 else ("precision", 1 / beta)
    multiple = "twice" if factor == 2 else f"{factor:.3g} times"
    balance = "weighted equally" if beta == 1 else f"with {favoured_metric} {multiple} as important"
    recall_weight = beta**2 / (1 + beta**2)
    return MetricDefinition(
        name,
        name.upper(),
        f"Precision and recall in one figure, {balance}.",
        Rate((1, 0, 0, 0), (0, recall_weight, 1 - recall_weight, 0)),
        tasks=_ALL_TASKS,
        is_per_class=True,
        undefined_reason=Message("class-absent", "no case is, or was predicted to be, in this class"),
        recall_weight=recall_weight,
        beta=beta,
        threshold_optimum=ThresholdOptimum.INTERIOR,
    )


def define_top_k_accuracy(name: str, k: int) -> MetricDefinition:
    return MetricDefinition(
        name,
        f"Top-{k} accuracy",
        f"The share of cases whose class is among the model’s first {k} choices.",
        _ACCURACY,
        required_input=MetricInput.RANKS,
        tasks=(TaskType.MULTICLASS,),
        top_k=k,
    )


METRICS = (
    MetricDefinition(
        "precision",
        "Precision",
        "Of the cases predicted to be in a class, the share that really are.",
        Rate.from_cells("tp", "fp"),
        aliases={"ppv": "PPV"},
        tasks=_ALL_TASKS,
        is_per_class=True,
        undefined_reason=_NO_PREDICTED_POSITIVES,
        recall_weight=0,
        threshold_optimum=ThresholdOptimum.HIGHEST,
    ),
    define_f_beta("f0.5", 0.5),
    define_f_beta("f1", 1),
    define_f_beta("f2", 2),
    MetricDefinition(
        "recall",
        "Recall",
        "Of the cases really in a class, the share that were caught.",
        _RECALL,
        aliases={"sensitivity": "Sensitivity"},
        tasks=_ALL_TASKS,
        is_per_class=True,
        undefined_reason=_NO_POSITIVES,
        recall_weight=1,
        threshold_optimum=ThresholdOptimum.LOWEST,
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "accuracy",
        "Accuracy",
        "The share of all cases that were predicted correctly.",
        _ACCURACY,
        tasks=_SINGLE_LABEL_TASKS,
        threshold_optimum=ThresholdOptimum.INTERIOR,
    ),
    MetricDefinition(
        "balanced_accuracy",
        "Balanced accuracy",
        "The mean of the classes' recalls, whatever their sizes.",
        RateMean(_RECALL, _SPECIFICITY),
        multiclass_formula=MEAN_RECALL,
        tasks=_SINGLE_LABEL_TASKS,
        threshold_optimum=ThresholdOptimum.INTERIOR,
        depends_on_prevalence=False,
        component_rates=_CLASS_RATES,
    ),
    MetricDefinition(
        "mcc",
        "MCC",
        "Matthews correlation of actual and predicted: 1 is perfect, 0 chance.",
        MCC,
        minimum=-1,
        unit=Unit.NUMBER,
        tasks=_SINGLE_LABEL_TASKS,
        undefined_reason=Message("constant-labels", "the actual or the predicted labels are all the same"),
        threshold_optimum=ThresholdOptimum.INTERIOR,
        needs_varied_predictions=True,
        component_rates=_CLASS_RATES,
    ),
    MetricDefinition(
        "kappa",
        "Cohen’s kappa",
        "Agreement beyond guessing: 1 is perfect, 0 chance.",
        KAPPA,
        minimum=-1,
        unit=Unit.NUMBER,
        tasks=_SINGLE_LABEL_TASKS,
        undefined_reason=Message("single-label", "all actual and predicted labels are the same"),
        threshold_optimum=ThresholdOptimum.INTERIOR,
        component_rates=_CLASS_RATES,
        is_eponymous=True,
    ),
    MetricDefinition(
        "specificity",
        "Specificity",
        "Of the negative cases, the share that were left alone.",
        _SPECIFICITY,
        undefined_reason=_NO_NEGATIVES,
        threshold_optimum=ThresholdOptimum.HIGHEST,
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "npv",
        "Negative predictive value",
        "Of the cases left alone, the share that really are negative.",
        Rate.from_cells("tn", "fn"),
        undefined_reason=Message("no-predicted-negatives", "every case was predicted to be in this class"),
        threshold_optimum=ThresholdOptimum.LOWEST,
    ),
    MetricDefinition(
        "false_positive_rate",
        "False positive rate",
        "Of the negative cases, the share flagged.",
        _FALSE_POSITIVE_RATE,
        direction=Direction.LOWER,
        undefined_reason=_NO_NEGATIVES,
        threshold_optimum=ThresholdOptimum.HIGHEST,
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "false_negative_rate",
        "False negative rate",
        "Of the positive cases, the share missed.",
        _FALSE_NEGATIVE_RATE,
        direction=Direction.LOWER,
        undefined_reason=_NO_POSITIVES,
        threshold_optimum=ThresholdOptimum.LOWEST,
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "prevalence",
        "Prevalence",
        "The share of all cases that really are positive.",
        Rate.from_cells("tp fn", "fp tn"),
        direction=Direction.NONE,
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "selection_rate",
        "Selection rate",
        "The share of all cases that were flagged.",
        Rate.from_cells("tp fp", "fn tn"),
        direction=Direction.NONE,
    ),
    MetricDefinition(
        "false_discovery_rate",
        "False discovery rate",
        "Of the flagged cases, the share that are false alarms.",
        Rate.from_cells("fp", "tp"),
        direction=Direction.LOWER,
        undefined_reason=_NO_PREDICTED_POSITIVES,
        threshold_optimum=ThresholdOptimum.HIGHEST,
    ),
    MetricDefinition(
        "positive_likelihood_ratio",
        "Positive likelihood ratio",
        "Recall divided by the false positive rate.",
        RateRatio(_RECALL, _FALSE_POSITIVE_RATE),
        maximum=math.inf,
        unit=Unit.NUMBER,
        undefined_reason=Message("no-false-positives", "it needs a positive case and a false alarm"),
        depends_on_prevalence=False,
        component_rates=_CLASS_RATES,
    ),
    MetricDefinition(
        "negative_likelihood_ratio",
        "Negative likelihood ratio",
        "The false negative rate divided by specificity; lower is better.",
        RateRatio(_FALSE_NEGATIVE_RATE, _SPECIFICITY),
        maximum=math.inf,
        direction=Direction.LOWER,
        unit=Unit.NUMBER,
        undefined_reason=Message("no-true-negatives", "it needs a positive case and a negative one left alone"),
        depends_on_prevalence=False,
        needs_varied_predictions=True,
        component_rates=_CLASS_RATES,
    ),
    MetricDefinition(
        "subset_accuracy",
        "Subset accuracy",
        "The share of cases with every label right.",
        Rate.from_cells("tp", "fn"),
        tasks=(TaskType.MULTILABEL,),
    ),
    MetricDefinition(
        "hamming_loss",
        "Hamming loss",
        "Of all decisions on one label of one case, the share that were wrong.",
        direction=Direction.LOWER,
        tasks=(TaskType.MULTILABEL,),
        is_eponymous=True,
    ),
    MetricDefinition(
        "value_recall",
        "Value recall",
        "Of the value of the positive cases, the share that was caught.",
        ValueRate.from_cells("tp", "fn"),
        required_input=MetricInput.VALUES,
        undefined_reason=Message("no-positive-value", "no positive case has a value above 0"),
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "coverage",
        "Coverage",
        "The share of the rows read that could be used.",
        required_input=MetricInput.ROWS,
        tasks=_ALL_TASKS,
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "cases",
        "Cases",
        "The number of cases that were evaluated.",
        maximum=math.inf,
        unit=Unit.COUNT,
        required_input=MetricInput.ROWS,
        tasks=_ALL_TASKS,
        has_interval=False,
        depends_on_prevalence=False,
    ),
    MetricDefinition(
        "cost",
        "Cost",
        "The total cost of the false alarms and the misses.",
        maximum=math.inf,
        direction=Direction.LOWER,
        unit=Unit.CURRENCY,
        required_input=MetricInput.COSTS,
        has_interval=False,
    ),
    MetricDefinition(
        "roc_auc",
        "ROC AUC",
        "The chance that a positive case outscores a negative one.",
        score_formula=RocAuc(),
        unit=Unit.NUMBER,
        required_input=MetricInput.SCORES,
        tasks=_SINGLE_LABEL_TASKS,
        is_per_class=True,
        undefined_reason=Message("single-class-scores", "it needs scores of both positive and negative cases"),
        depends_on_prevalence=False,
        component_rates=_CLASS_RATES,
    ),
    MetricDefinition(
        "average_precision",
        "Average precision",
        "Precision averaged over all levels of recall.",
        score_formula=AveragePrecision(),
        unit=Unit.NUMBER,
        required_input=MetricInput.SCORES,
        tasks=_SINGLE_LABEL_TASKS,
        is_per_class=True,
        undefined_reason=_NO_POSITIVES,
        component_rates=("recall",),
    ),
    MetricDefinition(
        "brier",
        "Brier score",
        "Mean squared error of the probabilities; lower is better.",
        score_formula=MeanLoss(compute_squared_error, maximum=1, sums_over_classes=True),
        maximum=2,
        direction=Direction.LOWER,
        unit=Unit.NUMBER,
        required_input=MetricInput.PROBABILITIES,
        tasks=_SINGLE_LABEL_TASKS,
        is_eponymous=True,
    ),
    MetricDefinition(
        "log_loss",
        "Log loss",
        "A penalty for confident errors; lower is better.",
        score_formula=MeanLoss(compute_log_loss, maximum=math.inf),
        maximum=math.inf,
        direction=Direction.LOWER,
        unit=Unit.NUMBER,
        required_input=MetricInput.PROBABILITIES,
        tasks=_SINGLE_LABEL_TASKS,
    ),
    MetricDefinition(
        "calibration_error",
        "Calibration error",
        "The mean gap between the predicted probability and the observed rate; lower is better.",
        score_formula=CalibrationError(),
        direction=Direction.LOWER,
        unit=Unit.NUMBER,
        required_input=MetricInput.PROBABILITIES,
    ),
)
