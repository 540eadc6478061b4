"""Combines the label sets of a batch into one state for each (row, label) that is actual or predicted."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cmreport.aggregation.count_table import CountTable, Key, Sum
from cmreport.aggregation.multilabel.label_sets import LabelSets
from cmreport.utils.array_types import Codes, IntArray
from cmreport.utils.categorical import CategoricalArray

_STATE_BITS = 4
COOCCURRENCE_START = Sum.SQUARED_WEIGHT + 1  # in a label table, the index of the sum for state 1


@dataclass(frozen=True)
class LabelStates:
    """One element for each (row, label). A state is the sum of the bits of the sets that have the label."""

    rows: IntArray
    labels: CategoricalArray
    states: Codes
    row_count: int

    @classmethod
    def from_label_sets(cls, sets_by_bit: Mapping[int, LabelSets]) -> LabelStates:
        """A label that a set repeats counts once."""
        all_sets = [*sets_by_bit.values()]
        labels = [*dict.fromkeys(label for sets in all_sets for label in sets.labels.values)]
        index_by_label = {label: index for index, label in enumerate(labels)}
        label_bits, row_count = len(labels).bit_length(), len(all_sets[0].statuses)
        row_shift = label_bits + _STATE_BITS
        dtype = np.int32 if row_count << row_shift < 2**31 else np.int64  # 32-bit keys sort twice as fast
        keys = np.concatenate(
            [
                np.left_shift(sets.rows, row_shift, dtype=dtype)
                | sets.labels.map(index_by_label.__getitem__, dtype) << _STATE_BITS
                | bit
                for bit, sets in sets_by_bit.items()
            ]
        )
        keys.sort()
        pairs, states = _merge_runs(keys >> _STATE_BITS, keys.astype(np.uint8) & (1 << _STATE_BITS) - 1)
        rows = np.right_shift(pairs, label_bits, dtype=np.intp)
        return cls(rows, CategoricalArray(pairs & (1 << label_bits) - 1, labels), states, row_count)

    def count_differences(self, first_bit: int, second_bit: int) -> IntArray:
        """Return each row's number of labels that are in exactly one of two sets."""
        differs = (self.states & first_bit > 0) != (self.states & second_bit > 0)
        return np.bincount(self.rows.compress(differs), minlength=self.row_count)

    def aggregate_by_label(self, cases: CountTable, state_count: int, unaveraged_labels: frozenset[str]) -> CountTable:
        """Return the sums by the keys of `cases`, which has an entry for each row, and by label and state.

        The sums from COOCCURRENCE_START on are those of `LabelCounts.cooccurrence`.
        """
        case_cells, case_indices = cases.index_cells()
        states = self.states & state_count
        keys = {
            "case": CategoricalArray(case_indices.take(self.rows), range(len(case_cells))),
            "label": self.labels,
            "state": CategoricalArray(states, range(state_count + 1)),
        }
        cells, cell_indices = CountTable(keys).index_cells()
        state_counts = self._count_states(states, state_count, unaveraged_labels)
        row_sums = state_counts if cases.sums is None else [*cases.sums, *state_counts * cases.sums[Sum.SQUARED_WEIGHT]]
        cell_indices = cell_indices.astype(np.intp)
        sums = [np.bincount(cell_indices, line.astype(float).take(self.rows), len(cells)) for line in row_sums]
        if cases.sums is None:
            sums[:0] = map(cells.get_sums, range(COOCCURRENCE_START))
        case_keys = case_cells.take(cells.keys["case"].map(int, np.intp)).keys
        table_keys = case_keys | {Key.LABEL: cells.keys["label"], Key.LABEL_STATE: cells.keys["state"]}
        return CountTable(table_keys, np.array(sums, float))

    def _count_states(self, states: Codes, state_count: int, unaveraged_labels: frozenset[str]) -> IntArray:
        """Return the number of averaged labels by (state - 1, row)."""
        indices = states.astype(np.intp) * self.row_count + self.rows
        if unaveraged_labels:
            indices = indices[self.labels.map(lambda label: label not in unaveraged_labels, bool)]
        return np.bincount(indices, minlength=(state_count + 1) * self.row_count).reshape(state_count + 1, -1)[1:]


def _merge_runs(pairs: Codes, bits: Codes) -> tuple[Codes, Codes]:
    """Return the distinct values of the sorted `pairs`, and the union of each one's `bits`, which are overwritten.

    Runs are short, so doubling the step is several times faster than `bitwise_or.reduceat`.
    """
    step = 1
    while (is_same := pairs[step:] == pairs[:-step]).any():
        bits[step:] |= bits[:-step] * is_same
        step *= 2
    ends = np.flatnonzero(np.append(pairs[1:] != pairs[:-1], len(pairs) > 0))
    return pairs.take(ends), bits.take(ends)
