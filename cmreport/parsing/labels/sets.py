"""Maps and validates the raw texts in the label sets of a multilabel source."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from cmreport.parsing.labels.errors import LabelError, format_classes_line, format_relabel_line
from cmreport.parsing.labels.mapping import LabelMapping, RowCountsByText, map_labels
from cmreport.parsing.labels.rules import LABEL_COLUMNS, UNKNOWN_LABEL, LabelColumn, LabelRules
from cmreport.parsing.labels.text import MISSING_WORDS, normalize_label

_PUNCTUATION, _ANY_SEPARATOR = re.compile(r"[|,;]"), re.compile(r"[|,;/\s]")
_INDICATOR_VALUES = {"-1", "0", "1"}

type Spellings = Mapping[LabelColumn, RowCountsByText]


def map_set_labels(spellings: Spellings, row_count: float, rules: LabelRules) -> LabelMapping:
    """Return the validated mapping, which includes the labels of 0/1 and score columns that no row has."""
    actual, predicted = ({**dict.fromkeys(rules.column_labels[name], 0), **spellings[name]} for name in LABEL_COLUMNS)
    _reject_indicator_lists(spellings, row_count, rules)
    if not rules.config.classes:
        _reject_list_syntax(spellings, rules)
        if rules.source.label_separator:
            _reject_other_separator(spellings, row_count, rules)
    mapping = map_labels(actual, predicted, rules.config, rules.source)
    if not rules.config.classes:
        _reject_labels_without_column(mapping, rules)
    return mapping


def _iter_unconfigured_labels(spellings: Spellings, rules: LabelRules) -> Iterator[tuple[LabelColumn, str, str]]:
    """Yield the column, the raw text and the cleaned text of each label that the config does not name."""
    for column, row_counts in spellings.items():
        for raw in row_counts:
            if (text := rules.clean_label(raw, column)) and not rules.is_configured_label(text):
                yield column, raw, text


def _reject_list_syntax(spellings: Spellings, rules: LabelRules) -> None:
    for column, raw, text in _iter_unconfigured_labels(spellings, rules):
        if text == "None":
            message = t'the label "None" may mean no label or a missing value. For no label, add '
            message += t"{format_relabel_line(text, '', column, rules)}; for a missing value, relabel it to NA."
        elif any(text.count(opening) != text.count(closing) for opening, closing in ("[]", "()", "{}")):
            message = t"the label {raw:quoted} has an unmatched bracket, so label_separator may have split a list or "
            message += t"a label. Write the cells as JSON lists, or use a separator that no label contains."
        else:
            continue
        message += t" If it is a label, list the labels under classes."
        raise LabelError("label-list-ambiguous", message, column=column, raw_texts=[raw])


def _reject_other_separator(spellings: Spellings, row_count: float, rules: LabelRules) -> None:
    """With the wrong separator, each combination of labels would count as one label.

    Labels such as "science fiction" contain spaces, so those are suspect only if no cell has the configured separator.
    """
    is_separator_used = any(sum(row_counts.values()) > row_count for row_counts in spellings.values())
    pattern = _PUNCTUATION if is_separator_used else _ANY_SEPARATOR
    texts = {normalize_label(raw) for row_counts in spellings.values() for raw in row_counts}
    part_counts = Counter(part for text in texts for part in {*map(str.strip, pattern.split(text))} if part)
    for column, raw, text in _iter_unconfigured_labels(spellings, rules):
        parts = {*map(normalize_label, pattern.split(text))} - {""}
        recurring = parts & texts if is_separator_used else {part for part in parts if part_counts[part] > 1}
        if len(parts) > 1 and recurring and (separator := pattern.search(text)):
            raise LabelError(
                "label-separator-differs",
                t"{raw:quoted} looks like several labels, but label_separator is "
                t"{rules.source.label_separator:quoted}. If so, set label_separator: {separator[0]:quoted}. "
                t"If it is one label, list the labels under classes.",
                column=column,
                raw_texts=[raw],
            )


def _reject_indicator_lists(spellings: Spellings, row_count: float, rules: LabelRules) -> None:
    """With `classes`, 0 and 1 may be labels, unless the lists are too long to be sets of them."""
    for column, row_counts in spellings.items():
        values = {*map(normalize_label, row_counts)} - MISSING_WORDS
        has_repeats = sum(row_counts.values()) > row_count * len(values)
        if len(values) > 1 and values <= _INDICATOR_VALUES and (has_repeats or not rules.config.classes):
            remedy = "" if has_repeats else f" If those are the labels, add {format_classes_line(values)}."
            raise LabelError(
                "indicator-lists",
                t"the {column} lists hold only {sorted(values):list}, so they may have one element for each label. "
                t'If so, name the elements, as in {column}: {{cat: "{column}[0]", dog: "{column}[1]"}}.{remedy}',
            )


def _reject_labels_without_column(mapping: LabelMapping, rules: LabelRules) -> None:
    labels = {"actual": mapping.actual, "predicted": mapping.predicted}
    for column, other in (LABEL_COLUMNS, reversed(LABEL_COLUMNS)):
        available = {None, UNKNOWN_LABEL, *labels[column].values()}
        for raw, label in labels[other].items() if rules.column_labels[column] else ():
            if label not in available:
                all_labels = {*labels[column].values(), *labels[other].values()} - {UNKNOWN_LABEL}
                raise LabelError(
                    "label-without-column",
                    t"the {other} label {raw:quoted} has no {column} column. Add one, or leave the label out with "
                    t"{format_relabel_line(raw, '', other, rules)}. If it is never {column}, add "
                    t"{format_classes_line(filter(None, all_labels))}.",
                    column=other,
                    raw_texts=[raw],
                )
