"""Recognizes columns whose cells hold several labels."""

import re

from cmreport.cli.init.columns import ACTUAL_NAMES, PREDICTED_NAMES, list_named_columns
from cmreport.cli.init.sample import DataSample
from cmreport.cli.init.settings import InitOptions, Setting
from cmreport.utils.formatting import quote_text

_LIST = re.compile(r"\[.*\]|\{.*\}|set\(\)", re.DOTALL)
_SEPARATORS = "|;,"


def infer_label_set_columns(sample: DataSample, options: InitOptions) -> list[Setting]:
    """Return the source's settings if the task is multilabel, else none."""
    actual = options.actual or next(iter(list_named_columns(sample, ACTUAL_NAMES)), None)
    predicted = options.predicted or next(iter(list_named_columns(sample, PREDICTED_NAMES)), None)
    if not actual or not predicted:
        return []
    settings = [Setting("actual", actual), Setting("predicted", predicted)]
    if _has_lists(sample, actual) and _has_lists(sample, predicted):
        return settings
    labels = sample.get_label_set(actual) | sample.get_label_set(predicted)
    for separator in () if options.positive_class else _SEPARATORS:
        for label in sorted(labels):
            if separator in label and {*map(str.strip, label.split(separator))} <= labels:
                comment = f"if {quote_text(label)} is several labels; else delete this line and task"
                return [*settings, Setting("label_separator", separator, comment, is_guess=True)]
    return []


def _has_lists(sample: DataSample, column: str) -> bool:
    """Labels such as [POS] are no lists, so some cell must have no item or several."""
    labels = sample.get_label_set(column)
    is_list_text = all(map(_LIST.fullmatch, labels)) and any(re.search(r"[, ]|^..$", label) for label in labels)
    return is_list_text or sample.is_array_column(column)
