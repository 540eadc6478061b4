"""Adds the counts of each label to a multilabel source's stored cells."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from cmreport.aggregation.count_table import CountTable, Key, Sum
from cmreport.aggregation.multilabel.states import COOCCURRENCE_START
from cmreport.analysis.conversion import to_amount
from cmreport.analysis.counts.breakdowns import Breakdown
from cmreport.analysis.counts.cells import aggregate_by_indices
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.metrics.multilabel.counts import ACTUAL_BIT, OTHER_BIT, PREDICTED_BIT
from cmreport.parsing.labels.text import LabelIndex
from cmreport.results.counts import LabelCells
from cmreport.utils.array_types import FloatArray, IntArray, Mask
from cmreport.utils.categorical import CategoricalArray


class LabelCellBuilder:
    """Builds the label cells of one source, or with two `encoders` the joint ones of the subject and another."""

    def __init__(self, encoders: Sequence[LabelEncoder], classes: list[str]) -> None:
        self._encoders, self._class_count = encoders, len(classes)
        self._state_count = 2 ** (1 + len(encoders)) - 1
        rules = encoders[0].rules
        self._index_by_key = {rules.get_class_key(label): index for index, label in enumerate(classes)}
        unaveraged = LabelIndex(rules.config.exclude_from_average)
        self._is_averaged = np.array([unaveraged.find(label) is None for label in classes])

    def build_label_cells(self, cases: CountTable, labels: CountTable, breakdown: Breakdown | None) -> LabelCells:
        """`cases` and `labels` are the two count tables of the same rows."""
        get_groups = breakdown.get_indices if breakdown else lambda table: np.zeros(len(table), np.intp)
        used, unpredicted_bits = self._find_used_and_unpredicted(labels)
        indices = {
            "group": get_groups(labels),
            "label": labels.keys[Key.LABEL].map(lambda key: self._index_by_key.get(key, 0), np.intp),
            "state": labels.keys[Key.LABEL_STATE].map(int, np.intp),
        }
        tables = [aggregate_by_indices(labels, indices, np.flatnonzero(used & (unpredicted_bits == 0)))]
        used_cases, case_bits = self._find_used_and_unpredicted(cases)
        case_groups = {"group": get_groups(cases)}
        for bits in {*case_bits[used_cases].tolist()} - {0}:
            totals = aggregate_by_indices(cases, case_groups, np.flatnonzero(used_cases & (case_bits == bits)))
            entries = aggregate_by_indices(labels, indices, np.flatnonzero(used & (unpredicted_bits == bits)))
            tables.append(self._complement_missing_predictions(totals, entries, bits))
        merged = CountTable.concat(tables)
        merged_indices = {name: key.map(int, np.intp) for name, key in merged.keys.items()}
        cells = aggregate_by_indices(merged, merged_indices, np.arange(len(merged)))
        return self._to_stored_cells(cells, is_grouped=breakdown is not None)

    def _find_used_and_unpredicted(self, table: CountTable) -> tuple[Mask, IntArray]:
        """Return which entries are used, and the state bits of the models that have no prediction for each."""
        used, bits = table.get_sums(Sum.CASES) > 0, np.zeros(len(table), np.intp)
        views = (table, table.select_other())
        for encoder, view, bit in zip(self._encoders, views, (PREDICTED_BIT, OTHER_BIT), strict=False):
            masks = encoder.missing_rules.compute_row_masks(view)
            used, bits = used & masks.used, bits | bit * masks.unpredicted
        return used, bits

    def _complement_missing_predictions(
        self, totals: CountTable[str], entries: CountTable[str], bits: int
    ) -> CountTable[str]:
        """Give the models in `bits` the complement of the actual labels; the scan gave them no labels.

        The complement is taken on counts, so that its cost does not depend on the number of rows.
        """
        groups = totals.keys["group"].map(int, np.intp)
        sums = self._fill_true_negatives(groups, totals, entries)
        states = np.arange(self._state_count + 1)
        new_states = np.where(states & ACTUAL_BIT, states, states | bits)
        cooccurrence = sums[COOCCURRENCE_START:]
        true_negatives = self._is_averaged.sum() * sums[Sum.SQUARED_WEIGHT] - cooccurrence.sum(0)
        moved = np.zeros((len(states), *true_negatives.shape))
        np.add.at(moved, new_states, np.concatenate([[true_negatives], cooccurrence]))
        sums[COOCCURRENCE_START:] = moved[1:]
        group, label, state = np.nonzero(sums[Sum.CASES])
        keys = {"group": groups[group], "label": label, "state": new_states[state]}
        return CountTable(
            {name: CategoricalArray(codes, range(codes.max(initial=0) + 1)) for name, codes in keys.items()},
            np.maximum(sums[:, group, label, state], 0),
        )

    def _fill_true_negatives(self, groups: IntArray, totals: CountTable[str], entries: CountTable[str]) -> FloatArray:
        """Return dense sums by (sum, group, label, state), including state 0."""
        assert totals.sums is not None and entries.sums is not None
        sums = np.zeros((len(entries.sums), len(groups), self._class_count, self._state_count + 1))
        group, label, state = (key.map(int, np.intp) for key in entries.keys.values())
        sums[:, np.searchsorted(groups, group), label, state] = entries.sums
        state_totals = sums[Sum.SQUARED_WEIGHT][:, self._is_averaged, 1:].sum(1).T
        sums[..., 0] = np.concatenate([totals.sums, state_totals])[..., None] - sums.sum(-1)
        return sums

    def _to_stored_cells(self, cells: CountTable[str], is_grouped: bool) -> LabelCells:
        def list_amounts(sum_index: int) -> list[Any]:
            return [*map(to_amount, cells.get_sums(sum_index).tolist())]

        columns: dict[str, Any] = {
            name: key.to_list() for name, key in cells.keys.items() if is_grouped or name != "group"
        }
        columns["cases"] = list_amounts(Sum.CASES)
        if self._encoders[0].tables.source.weight:
            columns |= {"weight": list_amounts(Sum.WEIGHT), "square": list_amounts(Sum.SQUARED_WEIGHT)}
        columns["cooccurrence"] = [list_amounts(COOCCURRENCE_START + index) for index in range(self._state_count)]
        has_fixed_labels = all(encoder.rules.has_fixed_labels for encoder in self._encoders)
        return cast("LabelCells", columns | {"averages_absent_labels": has_fixed_labels and not is_grouped})
