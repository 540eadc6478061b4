"""The kinds of classification task. The config imports this module, so it does not import NumPy."""

from enum import StrEnum


class TaskType(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    MULTILABEL = "multilabel"


def format_negative_label(positive_label: str) -> str:
    """Return the label of all classes other than `positive_label`."""
    return f"not {positive_label}"
