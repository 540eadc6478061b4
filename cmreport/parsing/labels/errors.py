"""Errors about labels, and the config lines that their messages advise."""

import json
from collections import Counter
from collections.abc import Iterable
from string.templatelib import Template

from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.parsing.labels.rules import LabelColumn, LabelRules
from cmreport.parsing.labels.text import get_natural_sort_key
from cmreport.utils.formatting import format_list, format_number
from cmreport.utils.messages import MessageTemplate

_MAX_LISTED_CLASSES = 50


class LabelError(CmreportError):
    """An error about `raw_texts` in `column`. The caller, which has the rows, sets `location`."""

    def __init__(
        self,
        code: str,
        message: MessageTemplate,
        *,
        column: LabelColumn = "actual",
        raw_texts: Iterable[str] = (),
        key: ConfigKey = (),
    ) -> None:
        super().__init__(code, message, key=key)
        self.column, self.raw_texts = column, set(raw_texts)


def _quote_yaml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def format_classes_line(labels: Iterable[str]) -> str:
    """Return the `classes` line that allows `labels`."""
    items = [_quote_yaml_string(label) for label in sorted(labels, key=get_natural_sort_key)]
    if len(items) > _MAX_LISTED_CLASSES:
        items[3:] = ["..."]
    return f"classes: [{', '.join(items)}]"


def format_relabel_line(old: str, new: str, column: LabelColumn, rules: LabelRules) -> str:
    """Return the `relabel` line that renames `old`, for the map that applies to `column`."""
    entry = f"{{{_quote_yaml_string(old)}: {_quote_yaml_string(new)}}}"
    return f"relabel: {{{column}: {entry}}} in the source" if rules.has_own_relabel_map(column) else f"relabel: {entry}"


def format_column_summary(actual: Counter[str], predicted: Counter[str]) -> Template:
    """Return one line for each non-empty column, with its most frequent labels."""
    summary = t""
    for column, row_counts in (("actual", actual), ("predicted", predicted)):
        if labels := format_list([f"{label} ({format_number(count)})" for label, count in row_counts.most_common()]):
            summary += t"\n  {column} has: {labels}"
    return summary
