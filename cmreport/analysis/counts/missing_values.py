"""Applies `missing` and `unknown` to the entries of a count table."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import Literal, NamedTuple

import numpy as np

from cmreport.aggregation.count_table import CountTable, Key, MissingField, Sum
from cmreport.aggregation.source_tables import SourceTables
from cmreport.config import Config
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.mapping import LabelMapping
from cmreport.parsing.labels.rules import UNKNOWN_LABEL
from cmreport.utils.array_types import Mask

type Policy = Literal["error", "drop", "wrong"]

_DROP_ADVICE = "Correct the data, or set missing: {actual: drop} to leave such rows out."
_WRONG_ADVICE = (
    "Correct the data, or set missing: {predicted: wrong} to count such rows as errors. Only if their absence is "
    "unrelated to the model and the outcome, set missing: drop to leave them out."
)
_BLANK_NEGATIVE_ADVICE = (
    "All other rows are positive. If a blank means negative, give it the negative label in the source, as in "
    'relabel: {actual: {"": "0"}}.'
)
_NOT_IN_TRUTH_ADVICE = (
    "If the truth omits the cases of one class, set truth.absent to that class. If these labels are not known yet, "
    "set missing: {actual: drop} to leave the rows out."
)
_ONLY_IN_TRUTH_ADVICE = (
    "If the truth also covers cases that this source was not meant to predict, such as other months, set "
    "truth.unmatched: ignore. If the model should have predicted them, set missing: {predicted: wrong}."
)
_NO_LABELS_ADVICE = 'A case without labels needs an empty text or list, which pandas reads as NaN: call fillna("").'
_NO_MATCH_ADVICE = "Correct the extract pattern, or set unknown: wrong to count such rows as errors."


class MissingReason(Enum):
    """Why a row is incomplete: the key in the results' `exclusions`, the config key that applies, and the remedy."""

    ACTUAL = "missing actual label", "actual", _DROP_ADVICE
    NOT_IN_TRUTH = "label missing from the truth", "actual", _NOT_IN_TRUTH_ADVICE
    DATE = "missing date", "actual", _DROP_ADVICE
    WEIGHT = "missing weight", "actual", _DROP_ADVICE
    FREQUENCY = "missing frequency", "actual", _DROP_ADVICE
    VALUE = "missing value", "actual", _DROP_ADVICE
    ONLY_IN_TRUTH = "missing prediction for an id of the truth", "predicted", _ONLY_IN_TRUTH_ADVICE
    PREDICTED = "missing predicted label", "predicted", _WRONG_ADVICE
    SCORE = "missing score", "predicted", _WRONG_ADVICE
    UNKNOWN = "unknown predicted label", "unknown", _NO_MATCH_ADVICE

    def __init__(self, description: str, policy_key: str, advice: str) -> None:
        self.description, self.policy_key, self.advice = description, policy_key, advice


class RowMasks(NamedTuple):
    used: Mask
    unpredicted: Mask


class MissingValueRules:
    def __init__(self, mapping: LabelMapping, config: Config) -> None:
        self.mapping, self.config = mapping, config

    def get_policy(self, reason: MissingReason) -> Policy:
        missing = self.config.missing
        policies: dict[str, Policy] = {"actual": missing.actual, "predicted": missing.predicted}
        return policies.get(reason.policy_key, self.config.unknown)

    def compute_reason_masks(self, table: CountTable) -> dict[MissingReason, Mask]:
        actual, predicted, mapping = table.keys[Key.ACTUAL], table.keys[Key.PREDICTED], self.mapping
        flags = table.keys[Key.MISSING].map(int, np.uint8)
        only_in_truth = flags & MissingField.ROW > 0
        # A case that only the truth lists lacks every other column too; that matters only if the case is kept.
        flags[only_in_truth] &= np.uint8(~MissingField.SCORE if self.config.missing.predicted == "wrong" else 0)
        blank_prediction = predicted.map(lambda raw: mapping.predicted.get(raw, "") is None, bool)
        return {
            MissingReason.ACTUAL: actual.map(lambda raw: mapping.actual.get(raw, "") is None, bool),
            MissingReason.NOT_IN_TRUTH: actual.map(lambda raw: raw is None, bool),
            MissingReason.DATE: flags & MissingField.DATE > 0,
            MissingReason.WEIGHT: flags & MissingField.WEIGHT > 0,
            MissingReason.FREQUENCY: flags & MissingField.FREQUENCY > 0,
            MissingReason.VALUE: flags & MissingField.VALUE > 0,
            MissingReason.ONLY_IN_TRUTH: only_in_truth,
            MissingReason.PREDICTED: blank_prediction & ~only_in_truth,
            MissingReason.SCORE: flags & MissingField.SCORE > 0,
            MissingReason.UNKNOWN: predicted.map(lambda raw: mapping.predicted.get(raw) == UNKNOWN_LABEL, bool)
            & ~only_in_truth,
        }

    def _iter_reason_masks(self, table: CountTable, policy: Policy) -> Iterator[tuple[MissingReason, Mask]]:
        for reason, entries in self.compute_reason_masks(table).items():
            if self.get_policy(reason) == policy and entries.any():
                yield reason, entries

    def compute_row_masks(self, table: CountTable) -> RowMasks:
        """Return which entries are used, and which count as wrong because they have no prediction."""
        used, unpredicted = np.ones(len(table), bool), np.zeros(len(table), bool)
        for reason, entries in self.compute_reason_masks(table).items():
            if self.get_policy(reason) == "wrong":
                unpredicted |= entries
            else:
                used &= ~entries
        return RowMasks(used, unpredicted)

    def count_exclusions(self, table: CountTable) -> dict[str, int]:
        """Return the number of dropped rows by their first reason."""
        remaining, exclusions = np.ones(len(table), bool), {}
        for reason, entries in self._iter_reason_masks(table, "drop"):
            if row_count := count_rows(table, entries & remaining):
                exclusions[reason.description] = row_count
            remaining &= ~entries
        return exclusions

    def validate_complete(self, tables: SourceTables) -> None:
        """Raise for the first missing value whose policy is `error`."""
        for reason, entries in self._iter_reason_masks(tables.whole, "error"):
            may_be_negative = reason is MissingReason.ACTUAL and self.mapping.has_only_positives
            advice = _BLANK_NEGATIVE_ADVICE if may_be_negative else reason.advice
            if tables.labels and reason in (MissingReason.ACTUAL, MissingReason.PREDICTED):
                advice = f"{_NO_LABELS_ADVICE} {advice}"
            row_count = count_rows(tables.whole, entries)
            raise CmreportError(
                f"missing-{reason.name.lower().replace('_', '-')}",
                t"{reason.description}, in {row_count:count:row} in all. {advice}",
                location=tables.locate_row(self._make_predicate(reason)),
            )

    def _make_predicate(self, reason: MissingReason) -> Callable[[CountTable], Mask]:
        return lambda table: self.compute_reason_masks(table)[reason]


def count_rows(table: CountTable, entries: Mask) -> int:
    return int(table.get_sums(Sum.ROWS)[entries].sum())
