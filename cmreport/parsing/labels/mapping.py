"""Maps the distinct raw texts of a source's label columns to labels."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from cmreport.config import Config, Source
from cmreport.config.limits import MAX_CLASSES
from cmreport.parsing.labels.class_validation import ClassValidator
from cmreport.parsing.labels.rules import LabelRules, make_prediction_filter
from cmreport.parsing.labels.spelling_validation import SpellingValidator
from cmreport.parsing.labels.text import MISSING, LabelIndex, make_class_limit_error, normalize_label, strip_label
from cmreport.parsing.labels.validation import ColumnLabels

type RowCountsByText = Mapping[str, float]


class LabelMapping(NamedTuple):
    """The label of each raw text. None is a missing value, and UNKNOWN_LABEL a prediction that is not a class."""

    actual: dict[str, str | None]
    predicted: dict[str, str | None]
    merged: dict[str, list[str]]  # the spellings of each label that has several
    positive: str | None

    @property
    def has_only_positives(self) -> bool:
        return {*self.actual.values()} - {None} == {self.positive}


def map_labels(actual: RowCountsByText, predicted: RowCountsByText, config: Config, source: Source) -> LabelMapping:
    """Return the validated mapping. `predicted` is empty where cmreport makes the predictions."""
    rules = LabelRules(config, source)
    filter_prediction = make_prediction_filter(config, source, actual) or str
    texts = (
        ColumnLabels(actual, {raw: rules.clean_label(raw, "actual") for raw in actual}),
        ColumnLabels(predicted, {raw: rules.clean_label(filter_prediction(raw), "predicted") for raw in predicted}),
    )
    SpellingValidator(*texts, rules).validate_spellings()
    label_by_text = choose_spellings(texts[0].row_counts, texts[1].row_counts, rules.configured)
    spellings = defaultdict(list)
    for text, label in label_by_text.items():
        spellings[label].append(text)
    if len(spellings) > MAX_CLASSES:
        raise make_class_limit_error()
    actual_labels, predicted_labels = (column.rename_labels(label_by_text) for column in texts)
    ClassValidator(actual_labels, predicted_labels, rules).validate_classes()
    merged = {label: sorted(variants) for label, variants in sorted(spellings.items()) if len(variants) > 1}
    return LabelMapping(actual_labels.labels, predicted_labels.labels, merged, rules.positive)


def choose_spellings(actual: Counter[str], predicted: Counter[str], configured: LabelIndex) -> dict[str, str]:
    """Return each text's label: the config's spelling, else the most frequent one in the actual column."""
    texts_by_key = defaultdict(list)
    for text in sorted(actual.keys() | predicted.keys()):
        texts_by_key[normalize_label(text)].append(text)
    label_by_text = {}
    for texts in texts_by_key.values():
        most_frequent = max(texts, key=lambda text: (actual[text], predicted[text]))
        for text in texts:
            label_by_text[text] = configured.find(text) or (text if configured.find_variants(text) else most_frequent)
    return label_by_text


def merge_segment_spellings(row_counts: RowCountsByText) -> dict[str, str]:
    """Return the segment value of each raw text: its most frequent spelling, or (missing) for a blank."""
    texts = {raw: strip_label(raw) or MISSING for raw in row_counts}
    value_by_text = choose_spellings(ColumnLabels(row_counts, {**texts}).row_counts, Counter(), LabelIndex(()))
    return {raw: value_by_text[text] for raw, text in texts.items()}
