"""The data behind the charts of a binary source's scores."""

import numpy as np

from cmreport.analysis.conversion import to_amount, to_metric_results, to_nullable_list
from cmreport.metrics.intervals import safe_divide
from cmreport.metrics.registry import get_metric
from cmreport.metrics.scores.calibration import CalibrationBins
from cmreport.metrics.scores.ranking import Ranking
from cmreport.results.scores import CalibrationBin, CalibrationCode, CalibrationVerdict, Curve, Histogram

_CURVE_POINT_COUNT = 60  # along each of recall, the false positive rate and the threshold
_HISTOGRAM_BIN_COUNT = 20
_CALIBRATION_TOLERANCE = 0.05
_RELATIVE_CALIBRATION_TOLERANCE = (
    0.25  # of the rarer class's rate, because an absolute gap says little where it is rare
)


def build_curve(ranking: Ranking, headline: str) -> Curve:
    probabilities, candidates = np.linspace(0, 1, _CURVE_POINT_COUNT), []
    lowest, highest = ranking.score_range.tolist()
    grid = np.linspace(lowest, highest, _CURVE_POINT_COUNT).astype(ranking.score_range.dtype)
    for side in (ranking.positives, ranking.negatives):
        if len(side.scores):
            candidates.append(side.find_quantiles(probabilities))
            candidates.append(side.scores.take(np.searchsorted(side.scores, grid), mode="clip"))
    thresholds = np.unique(np.concatenate(candidates))[::-1]
    counts, f_name = ranking.count_at(thresholds), headline if get_metric(headline).beta else "f1"

    def compute_series(name: str) -> list[float | None]:
        return to_nullable_list(get_metric(name).compute(counts).round(4))

    return {
        "threshold": [float(f"{threshold:.6g}") for threshold in thresholds.tolist()],
        "precision": compute_series("precision"),
        "recall": compute_series("recall"),
        "false_positive_rate": compute_series("false_positive_rate"),
        "f_score": compute_series(f_name),
        "f_name": f_name,
    }


def build_histogram(ranking: Ranking) -> Histogram:
    low, high = (0, 1) if ranking.has_probabilities else ranking.score_range.tolist()
    if low == high:
        low, high = low - max(1, abs(low)), high + max(1, abs(high))
    edges = np.linspace(low, high, _HISTOGRAM_BIN_COUNT + 1).round(12)
    positive, negative = (
        np.nan_to_num(safe_divide(np.diff(side.sum_before(side.find_bin_boundaries(edges))), side.total_weight))
        for side in (ranking.positives, ranking.negatives)
    )
    return {"edges": edges.tolist(), "positive": positive.round(5).tolist(), "negative": negative.round(5).tolist()}


def list_calibration_bins(bins: CalibrationBins, z: float) -> list[CalibrationBin]:
    observed_rates = to_metric_results(bins.estimate_observed(z), "prevalence")
    return [
        {"predicted": predicted, "observed": observed, "cases": to_amount(weight)}
        for predicted, observed, weight in zip(
            bins.predicted.tolist(), observed_rates, bins.weight.tolist(), strict=True
        )
    ]


def classify_calibration(bins: CalibrationBins, z: float) -> CalibrationVerdict:
    """Compare the interval of the calibration error with a tolerance."""
    predicted, observed = (float(np.average(rate, weights=bins.weight)) for rate in (bins.predicted, bins.observed))
    rarer_rate = max(min(rate, 1 - rate) for rate in (predicted, observed))
    tolerance = min(_CALIBRATION_TOLERANCE, _RELATIVE_CALIBRATION_TOLERANCE * rarer_rate)
    error, mean_gap = bins.estimate_error(z), abs(predicted - observed)
    code: CalibrationCode
    if error.high[0] <= tolerance:
        code = "calibrated"
    elif max(error.low[0], mean_gap - z * np.sqrt(bins.gap_variances.sum())) <= tolerance:
        code = "inconclusive"
    elif mean_gap < 0.8 * error.value[0]:
        code = "miscalibrated"
    else:
        code = "too-high" if predicted > observed else "too-low"
    return {"code": code, "mean_predicted": predicted, "observed_rate": observed, "tolerance": tolerance}
