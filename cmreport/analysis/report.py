"""Computes everything that follows from the config and the stored counts."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import cast

from cmreport.analysis.comparisons import SourceComparer
from cmreport.analysis.conversion import to_estimate, to_grouped_metric_results
from cmreport.analysis.evaluation import SourceEvaluator
from cmreport.analysis.findings import list_findings
from cmreport.analysis.metric_batch import MetricBatch
from cmreport.config import Config
from cmreport.config.models import ThresholdRule
from cmreport.metrics.intervals import estimate_at_prevalence
from cmreport.metrics.tasks import TaskType
from cmreport.results.counts import SourceCounts
from cmreport.results.evaluation import (
    About,
    AnalysisResults,
    Costs,
    PredictiveValues,
    SourceResults,
)
from cmreport.results.history import RunHistory
lazy from cmreport.analysis.clusters.intervals import apply_clustered_intervals
lazy from cmreport.analysis.fairness import add_disparities
lazy from cmreport.analysis.gates import compute_verdict, evaluate_gates
lazy from cmreport.analysis.gates.operating_points import evaluate_gates_at_operating_points
lazy from cmreport.analysis.multilabel.evaluation import MultilabelEvaluator


def analyse_counts(counts: Mapping[str, SourceCounts], config: Config, history: RunHistory | None) -> AnalysisResults:
    return prepare_analysis(counts, config, history, MetricBatch())()


def prepare_analysis(
    counts: Mapping[str, SourceCounts], config: Config, history: RunHistory | None, batch: MetricBatch
) -> Callable[[], AnalysisResults]:
    """Add the requests of one report to `batch`, and return the function that completes its analysis."""
    evaluator_type = MultilabelEvaluator if config.task_type is TaskType.MULTILABEL else SourceEvaluator
    evaluators = {name: evaluator_type(source, config, batch) for name, source in counts.items()}
    return partial(_complete_analysis, evaluators, config, history)


def _complete_analysis(
    evaluators: Mapping[str, SourceEvaluator], config: Config, history: RunHistory | None
) -> AnalysisResults:
    sources = {name: _evaluate_source(name, evaluator, config) for name, evaluator in evaluators.items()}
    subject = sources[config.subject_name]
    comparers = {
        name: SourceComparer(subject, other, config) for name, other in sources.items() if other is not subject
    }
    gates = evaluate_gates(sources, comparers, history, config) if config.gates else []
    verdict, too_close = compute_verdict(gates) if gates else (None, False)
    value = subject["metrics"][config.metric]["value"]
    previous_value = history["runs"][-1]["value"] if history and history["runs"] else None
    return {
        "about": cast(About, config.about.model_dump(mode="json")),
        "metric": config.metric,
        "metric_alias": None if config.typed_metric == config.metric else config.typed_metric,
        "positive_class": subject["positive"],
        "task": config.task_type.value,
        "average": config.average,
        "exclude_from_average": list(config.exclude_from_average),
        "confidence": config.confidence,
        "costs": cast(Costs, config.costs.model_dump(mode="json")) if config.costs else None,
        "every": config.period.every if config.period else None,
        "window": subject["window"],
        "subject": config.subject_name,
        "verdict": verdict,
        "too_close": too_close,
        "sources": sources,
        "comparisons": {name: comparer.compare() for name, comparer in comparers.items()},
        "gates": gates,
        "findings": list_findings(sources, gates, history, config),
        "past": history,
        "change": None if value is None or previous_value is None else value - previous_value,
    }


def _evaluate_source(name: str, evaluator: SourceEvaluator, config: Config) -> SourceResults:
    source = evaluator.evaluate()
    source["at_prevalence"] = [_estimate_predictive_values(source, prevalence) for prevalence in config.prevalence]
    apply_clustered_intervals(source, config)
    for segment in config.segments:
        if segment.fairness and name == config.subject_name:
            add_disparities(
                source["segments"][segment.title], segment.title, segment.fairness.reference, config.confidence
            )
            source["fairness_segments"].append(segment.title)
    if isinstance(rule := config.sources[name].threshold, ThresholdRule):
        source["threshold_selection"] = {
            "select_on": rule.select_on,
            "maximize": rule.maximize,
            "require": [{"metric": item.metric, "min": item.min, "max": item.max} for item in rule.require],
        }
    if source["scores"]:
        evaluate_gates_at_operating_points(source, config)
    return source


def _estimate_predictive_values(source: SourceResults, prevalence: float) -> PredictiveValues:
    recall, specificity = (to_estimate(source["metrics"][name]) for name in ("recall", "specificity"))
    (metrics,) = to_grouped_metric_results(estimate_at_prevalence(recall, specificity, prevalence))
    return {"prevalence": prevalence, "precision": metrics["precision"], "npv": metrics["npv"]}
