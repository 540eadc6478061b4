"""Rejects a ranked predicted column that holds something other than labels, which would lower top-k accuracy."""

from cmreport.aggregation.count_table import CountTable, Key
from cmreport.aggregation.source_spec import SourceSpec
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.rules import UNKNOWN_LABEL
from cmreport.parsing.labels.text import is_fraction

_MIN_ROWS_PER_LABEL = 5  # with fewer, a column of real labels may miss every actual label by chance


def validate_ranked_column(spec: SourceSpec, column: str, table: CountTable, whole: CountTable) -> None:
    """`table` counts the rows of `column` under Key.PREDICTED, and `whole` is the source's table."""
    row_counts = table.sum_by(Key.PREDICTED)
    labels = {spec.find_class_key("predicted", raw) for raw in row_counts} - {None}
    classes = {spec.find_class_key("actual", raw) for raw in whole.keys[Key.ACTUAL].values}
    classes |= {spec.find_class_key("predicted", raw) for raw in whole.keys[Key.PREDICTED].values}
    classes |= {*map(spec.rules.get_class_key, spec.config.classes)}
    if not labels or (labels & classes) - {spec.find_class_key("predicted", UNKNOWN_LABEL)}:
        return
    is_repetitive = sum(row_counts.values()) >= _MIN_ROWS_PER_LABEL * len(labels)
    if spec.config.classes or is_repetitive or any(map(is_fraction, row_counts)):
        raise CmreportError(
            "ranked-column-without-class",
            t"no value of the ranked column {column:quoted} is a class. Name a column of labels; if it has classes "
            t"without an actual case, list all classes under classes.",
            key=("sources", spec.name, "predicted"),
        )
