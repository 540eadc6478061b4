"""Selects a source's threshold on the scores of another source."""

import numpy as np

from cmreport.aggregation.source_tables import SourceTables
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.config import Config
from cmreport.config.models import Requirement, ThresholdRule
from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.registry import get_metric
from cmreport.utils.array_types import FloatArray, Mask, ScoreArray
from cmreport.utils.formatting import TOLERANCE
lazy from cmreport.analysis.scores.columns import rank_scores
lazy from cmreport.analysis.thresholds import find_best_index, to_decimal_float
lazy from cmreport.metrics.scores.ranking import Ranking

_CHUNK_SIZE = 1 << 16  # thresholds evaluated at once, which bounds the temporary arrays


def select_threshold(validation: SourceTables, rule: ThresholdRule, config: Config, source_name: str) -> float:
    ranking, unscored = rank_scores(LabelEncoder(validation, config))
    key = "sources", source_name, "threshold"
    if not (ranking.positives.total_weight and ranking.negatives.total_weight):
        raise _make_undefined_error(rule.maximize, rule, key)
    return _search_threshold(ranking, unscored, rule, key)


def _search_threshold(ranking: Ranking, unscored: BinaryCounts, rule: ThresholdRule, key: ConfigKey) -> float:
    """Return the best of all distinct scores that meet `rule.require`, and of equals the highest."""
    thresholds = np.union1d(ranking.positives.scores, ranking.negatives.scores)

    def compute_metric(name: str) -> FloatArray:
        chunks = np.split(thresholds, range(_CHUNK_SIZE, len(thresholds), _CHUNK_SIZE))
        return np.concatenate([get_metric(name).compute(_count_at(ranking, unscored, chunk)) for chunk in chunks])

    is_allowed = np.ones(len(thresholds), bool)
    for requirement in rule.require:
        values = compute_metric(requirement.metric)
        is_met = is_allowed & _meets_requirement(values, requirement)
        if not is_met.any():
            raise _make_unsatisfiable_error(values[is_allowed], requirement, rule, key)
        is_allowed = is_met
    index = find_best_index(np.where(is_allowed, compute_metric(rule.maximize), np.nan), rule.maximize)
    if index is None:
        raise _make_undefined_error(rule.maximize, rule, key)
    return to_decimal_float(thresholds[index])


def _count_at(ranking: Ranking, unscored: BinaryCounts, thresholds: ScoreArray) -> BinaryCounts:
    return BinaryCounts(*(cell + fixed for cell, fixed in zip(ranking.count_at(thresholds), unscored, strict=True)))


def _meets_requirement(values: FloatArray, requirement: Requirement) -> Mask:
    minimum = -np.inf if requirement.min is None else requirement.min
    maximum = np.inf if requirement.max is None else requirement.max
    return (values >= minimum - TOLERANCE) & (values <= maximum + TOLERANCE)


def _make_unsatisfiable_error(
    values: FloatArray, requirement: Requirement, rule: ThresholdRule, key: ConfigKey
) -> CmreportError:
    if np.isnan(values).all():
        return _make_undefined_error(requirement.metric, rule, key)
    lowest, highest = float(np.nanmin(values)), float(np.nanmax(values))
    scope = "there" if requirement is rule.require[0] else "where the earlier requirements hold"
    return CmreportError(
        "threshold-requirement-unsatisfiable",
        t"no threshold meets require on the source {rule.select_on:quoted}: {requirement.metric} ranges from "
        t"{lowest:.4g} to {highest:.4g} {scope}. Relax the limit, or improve the model.",
        key=(*key, "require"),
    )


def _make_undefined_error(metric: str, rule: ThresholdRule, key: ConfigKey) -> CmreportError:
    return CmreportError(
        "threshold-metric-undefined",
        t"no threshold can be selected for {metric} on the source {rule.select_on:quoted}, which lacks "
        t"scores of one class or of the cases that the metric needs. Select on data that has both classes.",
        key=(*key, "select_on"),
    )
