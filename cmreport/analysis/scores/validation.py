"""Rejects score columns that do not mean what the config says."""

from collections import Counter, defaultdict

import numpy as np

from cmreport.aggregation.count_table import Key, Sum
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.analysis.scores.columns import find_scored_cells, get_positive_column, map_score_columns
from cmreport.exceptions import CmreportError
from cmreport.metrics.scores.ranking import PROBABILITY_TOLERANCE
from cmreport.metrics.significance import compute_fisher_p_value
from cmreport.utils.array_types import FloatArray

_ROUNDING_TOLERANCE = 0.005  # 1/3 may be written as 0.33
_SWAP_SIGNIFICANCE = 0.01


def validate_scores(encoder: LabelEncoder) -> None:
    source = encoder.tables.source
    if isinstance(source.score, dict):
        _validate_column_order(encoder)
    elif source.score_of == "predicted":
        _validate_confidences(encoder)
    elif source.score_of is None and source.predicted_column and not source.cross_validate:
        _validate_not_confidences(encoder)


def _find_score_ranges(encoder: LabelEncoder) -> FloatArray:
    """Return the (lowest, highest) score of the negative and of the positive predictions; (inf, -inf) for none."""
    table = encoder.tables.score_tables[get_positive_column(encoder)]
    encoded = encoder.encode(table.cells)
    is_usable = find_scored_cells(encoder, table.cells) & (encoded.predicted < len(encoder.classes))
    sides = np.where(is_usable, encoder.project_to_task(encoded).predicted, -1).astype(np.int8)
    ranges = np.array([[np.inf, -np.inf]] * 2)
    for chunk in table.entries:
        entry_sides = sides.take(chunk.cell_indices)
        for side, (lowest, highest) in enumerate(ranges):
            scores = chunk.measures[0][entry_sides == side]
            ranges[side] = min(lowest, scores.min(initial=np.inf)), max(highest, scores.max(initial=-np.inf))
        if encoder.tables.source.score_of is None and not _has_confidence_minima(ranges, len(encoder.classes)):
            break  # these are not confidences, whatever the other chunks hold
    return ranges


def _has_confidence_minima(ranges: FloatArray, class_count: int) -> bool:
    """A confidence is at least 1/K. With two classes and a threshold t, the two sides' minima are 1 - t and t."""
    lowest = ranges[:, 0].mean() if class_count == 2 else ranges[:, 0].min()
    return bool(lowest >= 1 / class_count - _ROUNDING_TOLERANCE)


def resembles_confidence(ranges: FloatArray, class_count: int) -> bool:
    """`ranges` has the (lowest, highest) score of the negative and of the positive predictions."""
    is_overlapping, is_in_range = ranges[0, 1] >= ranges[1, 0], ranges[:, 1].max() <= 1 + PROBABILITY_TOLERANCE
    return bool(is_overlapping and is_in_range and _has_confidence_minima(ranges, class_count))


def _validate_not_confidences(encoder: LabelEncoder) -> None:
    ranges, column = _find_score_ranges(encoder), get_positive_column(encoder)
    lowest, highest = ranges[:, 0].min(), ranges[:, 1].max()
    if not resembles_confidence(ranges, len(encoder.classes)):
        return
    remedy = (
        t"If so, add to the source:\n  score_of: predicted"
        if len(encoder.classes) == 2
        else t"If so, remove score, or name the column with the probability of {encoder.positive:quoted}."
    )
    raise CmreportError(
        "score-of-required",
        t"the scores in {column:quoted} lie between {lowest:.3g} and {highest:.3g}, and are high for predictions of "
        t"every class, so they may be the confidence in the predicted label. {remedy}\n"
        t"If they are the probability of {encoder.positive:quoted}, add to the source:\n  score_of: positive",
        location=encoder.tables.origin,
    )


def _validate_confidences(encoder: LabelEncoder) -> None:
    column, class_count = get_positive_column(encoder), len(encoder.classes)
    if class_count > 2:
        raise CmreportError(
            "score-of-multiclass",
            t"score_of: predicted needs two classes, and the data has {class_count}: the confidence in another class "
            t"does not give the probability of {encoder.positive:quoted}. Remove score and score_of, or name the "
            t"column with that probability.",
            location=encoder.tables.origin,
        )
    ranges = _find_score_ranges(encoder)
    lowest, highest = ranges[:, 0].min(), ranges[:, 1].max()
    if lowest < -PROBABILITY_TOLERANCE or highest > 1 + PROBABILITY_TOLERANCE:
        raise CmreportError(
            "score-of-not-probability",
            t"score_of: predicted needs scores between 0 and 1, and those in {column:quoted} lie between "
            t"{lowest:.6g} and {highest:.6g}. Convert them to probabilities.",
            location=encoder.tables.origin,
        )


def _count_top_classes(encoder: LabelEncoder) -> dict[str, Counter[str]]:
    """Return, for each predicted class, the number of rows in which each class has the highest score."""
    table, row_counts = encoder.tables.top_scores, defaultdict[str, Counter[str]](Counter)
    if table is None:
        return row_counts
    predicted = table.keys[Key.PREDICTED].map(encoder.mapping.predicted.get, object)
    top = table.keys[Key.TOP_SCORE].map(lambda name: name and encoder.find_score_class(name), object)
    for predicted_class, top_class, row_count in zip(predicted, top, table.get_sums(Sum.ROWS).tolist(), strict=True):
        if predicted_class and top_class:
            row_counts[predicted_class][top_class] += int(row_count)
    return dict(row_counts)


def _validate_column_order(encoder: LabelEncoder) -> None:
    """Under any decision rule, a class has the highest score more often where it is predicted than elsewhere."""
    top_counts, columns = _count_top_classes(encoder), map_score_columns(encoder)
    for label, counts in top_counts.items():
        ((other, match_count),) = counts.most_common(1)
        if other == label or other not in top_counts or label not in columns or match_count <= counts.total() / 2:
            continue
        other_counts = top_counts[other]
        p_value = compute_fisher_p_value(
            other_counts[other], other_counts.total() - other_counts[other], match_count, counts.total() - match_count
        )
        is_exact_swap = [*counts] == [other] and [*other_counts] == [label]
        if is_exact_swap or p_value < _SWAP_SIGNIFICANCE / len(top_counts):
            column, other_column = columns[label], columns[other]
            raise CmreportError(
                "score-columns-swapped",
                t"the score columns {column:quoted} and {other_column:quoted} appear to be swapped: "
                t"{other_column:quoted} is highest in {match_count:,} of the {counts.total():,} rows that predict "
                t"{label:quoted}. If it holds the scores of that class, write under score:\n  {label}: {other_column}",
                location=encoder.tables.origin,
            )
