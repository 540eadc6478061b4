"""Maps a source's score columns to classes, and turns score tables into rankings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cmreport.aggregation.count_table import CountTable, Key, MissingField, Sum
from cmreport.aggregation.measure_table import MeasureTable
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.exceptions import CmreportError
from cmreport.metrics.confusion import BinaryCounts, get_cell_index
from cmreport.metrics.scores.ranking import Ranking, SortedScores
from cmreport.utils.array_types import IntArray, Mask


def map_score_columns(encoder: LabelEncoder) -> dict[str, str]:
    """Return the score column of each class."""
    score, positive = encoder.tables.source.score, encoder.positive
    if not isinstance(score, dict):
        return {str(positive): str(score)}
    columns_by_class = defaultdict(list)
    for name, column in score.items():
        columns_by_class[encoder.find_score_class(name)].append(column)
    _reject_merged_columns(encoder, columns_by_class)
    columns = {label: class_columns[-1] for label, class_columns in columns_by_class.items()}
    encoded = encoder.encode(encoder.whole)
    required = [positive] if positive else [encoder.classes[index] for index in np.unique(encoded.actual[encoded.used])]
    if missing_classes := [label for label in required if label not in columns]:
        raise CmreportError(
            "score-column-missing",
            t"score names no column for the class {missing_classes:quoted_list}. Add one.",
            location=encoder.tables.origin,
        )
    return columns


def _reject_merged_columns(encoder: LabelEncoder, columns_by_class: dict[str, list[str]]) -> None:
    """Where `relabel` merges classes, no one of their columns is the score of the merged class."""
    for label, merged_columns in columns_by_class.items():
        if label and len(merged_columns) > 1 and encoder.positive in (None, label):
            raise CmreportError(
                "score-columns-merged",
                t"the score columns {merged_columns:quoted_list} all belong to the class {label:quoted}. Add their "
                t"probabilities into one column, or remove score and name a predicted column.",
                location=encoder.tables.origin,
            )


def get_positive_column(encoder: LabelEncoder) -> str:
    return map_score_columns(encoder)[str(encoder.positive)]


def find_scored_cells(encoder: LabelEncoder, cells: CountTable) -> Mask:
    """Return which cells are used and have a score. A confidence without its prediction is no score."""
    encoded = encoder.encode(cells)
    is_scored = encoded.used & cells.keys[Key.MISSING].map(lambda fields: not fields & MissingField.SCORE, bool)
    if encoder.tables.source.score_of == "predicted":
        is_scored &= encoded.predicted < len(encoder.classes)
    return is_scored


def to_positive_scores(
    encoder: LabelEncoder, table: MeasureTable, cells: CountTable, measure_index: int = 0
) -> MeasureTable:
    """Apply `score_of` to one measure of `table`. `cells` are the table's cells with this source's keys."""
    if encoder.tables.source.score_of != "predicted":
        return table
    is_predicted_positive = encoder.project_to_task(encoder.encode(cells)).predicted == 1
    entries = []
    for chunk in table.entries:
        measures, confidence = [*chunk.measures], chunk.measures[measure_index]
        measures[measure_index] = np.where(is_predicted_positive[chunk.cell_indices], confidence, 1 - confidence)
        entries.append(replace(chunk, measures=tuple(measures)))
    return replace(table, entries=entries)


def partition_rankings(
    table: MeasureTable, cell_groups: IntArray, is_positive: Mask, group_count: int = 1, measure_index: int = 0
) -> list[Ranking]:
    """Return the ranking of each group. `cell_groups` is -1 for a cell that is left out."""
    sides = np.where(cell_groups < 0, -1, 2 * cell_groups + ~is_positive)
    parts = [SortedScores(*part) for part in table.partition(sides, 2 * group_count, measure_index)]
    return [*map(Ranking, parts[::2], parts[1::2], strict=True)]


def iter_class_rankings(
    encoder: LabelEncoder, tables: dict[str, MeasureTable], cell_groups: IntArray | int = 0, group_count: int = 1
) -> Iterator[tuple[str, list[Ranking]]]:
    """Yield each scored class with its ranking in each group; with a positive class, only that class."""
    columns, cells = map_score_columns(encoder), next(iter(tables.values())).cells
    actual = encoder.encode(cells).actual
    scored_groups = np.where(find_scored_cells(encoder, cells), cell_groups, -1)
    class_indices = {label: index for index, label in enumerate(encoder.classes)}
    for label in columns if encoder.positive is None else [encoder.positive]:
        table = to_positive_scores(encoder, tables[columns[label]], cells)
        yield label, partition_rankings(table, scored_groups, actual == class_indices.get(label, -1), group_count)


def rank_scores(encoder: LabelEncoder) -> tuple[Ranking, BinaryCounts]:
    """Return the ranking of a binary source, and the counts of the cases that have no score."""
    ((_, (ranking,)),) = iter_class_rankings(encoder, encoder.tables.score_tables)
    return ranking, sum_binary_cells(encoder, Sum.WEIGHT)[1]


def sum_binary_cells(encoder: LabelEncoder, quantity: Sum) -> tuple[BinaryCounts, BinaryCounts]:
    """Return the sums of `quantity` over all used cases, and over those that have no score."""
    encoded = encoder.project_to_task(encoder.encode(encoder.whole))
    cell, sums = get_cell_index(encoded.actual, encoded.predicted), encoder.whole.get_sums(quantity) * encoded.used
    unscored_sums = sums * ~find_scored_cells(encoder, encoder.whole)
    used, unscored = (BinaryCounts(*np.bincount(cell, values, 4).reshape(4, 1)) for values in (sums, unscored_sums))
    return used, unscored
