"""The config's rules for a single raw label: `relabel`, missing values and `unknown`."""

from collections.abc import Callable, Iterable
from typing import Literal

from cmreport.config import Config, Source
from cmreport.metrics.tasks import TaskType
from cmreport.parsing.labels.text import MISSING_WORDS, LabelIndex, normalize_label, strip_label

type LabelColumn = Literal["actual", "predicted"]

LABEL_COLUMNS: tuple[LabelColumn, ...] = ("actual", "predicted")
UNKNOWN_LABEL = "\0unknown"  # replaces the text of a prediction that is not a class


class LabelRules:
    def __init__(self, config: Config, source: Source) -> None:
        self.config, self.source = config, source
        self._targets = {
            column: {strip_label(old): strip_label(new) for old, new in config.get_relabel(source, column).items()}
            for column in LABEL_COLUMNS
        }
        self._relabelled = {column: LabelIndex(targets) for column, targets in self._targets.items()}
        self.column_labels = _list_column_labels(config, source)  # the raw labels that have a column of their own
        self.column_classes = [
            self.apply_relabel(raw, column) for column, labels in self.column_labels.items() for raw in labels
        ]
        self.configured = LabelIndex(config.classes or self._list_configured_labels())
        self.positive = config.positive_class and self.configured.find(config.positive_class)

    @property
    def has_fixed_labels(self) -> bool:
        """Whether the config, and not the data, determines the labels of a multilabel source."""
        return bool(self.config.classes or self.column_classes)

    def has_own_relabel_map(self, column: LabelColumn) -> bool:
        return getattr(self.source.relabel, column, None) is not None

    def _list_configured_labels(self) -> Iterable[str]:
        """Return the first spelling of each label that the config names."""
        config, truth = self.config, self.source.truth
        targets = [target for targets in self._targets.values() for target in targets.values()]
        absent = truth.absent if truth else None
        first_spellings: dict[str, str] = {}
        for label in (config.positive_class, *config.exclude_from_average, *targets, absent, *self.column_classes):
            if label and strip_label(label):
                first_spellings.setdefault(normalize_label(label), label)
        return first_spellings.values()

    def apply_relabel(self, raw: str, column: LabelColumn) -> str:
        old = self._relabelled[column].find(raw)
        return strip_label(raw) if old is None else self._targets[column][old]

    def is_configured_label(self, text: str) -> bool:
        return bool(self.configured.find_variants(text))

    def clean_label(self, raw: str, column: LabelColumn) -> str | None:
        """Return the stripped and relabelled text of `raw`, or None for a missing value."""
        text = self.apply_relabel(raw, column)
        return None if text.casefold() in MISSING_WORDS and not self.is_configured_label(text) else text

    def get_class_key(self, text: str) -> str:
        """Return a key that all spellings of one class share, in every source of the config."""
        return (self.config.classes and self.configured.find(text)) or normalize_label(text)

    def index_known_predictions(self, raw_actual_labels: Iterable[str]) -> LabelIndex:
        """Return the labels that `unknown` does not apply to."""
        if self.config.classes:
            return self.configured
        actual = (self.clean_label(raw, "actual") for raw in raw_actual_labels)
        labels = filter(None, (self.positive, *self.column_classes, *actual))
        return LabelIndex(map(normalize_label, labels))


def _list_column_labels(config: Config, source: Source) -> dict[LabelColumn, list[str]]:
    is_multilabel = config.task_type is TaskType.MULTILABEL
    actual, predicted = (source.actual, source.predicted or source.score) if is_multilabel else (None, source.score)
    return {
        "actual": [*actual] if isinstance(actual, dict) else [],
        "predicted": [*predicted] if isinstance(predicted, dict) else [],
    }


def needs_actual_labels(config: Config, source: Source) -> bool:
    """Return whether `make_prediction_filter` depends on the labels of the actual column."""
    return has_unknown_rule(config, source) and not config.classes


def has_unknown_rule(config: Config, source: Source) -> bool:
    return config.unknown != "error" and source.predicted_column is not None and not source.cross_validate


def make_prediction_filter(
    config: Config, source: Source, actual_labels: Iterable[str] = ()
) -> Callable[[str], str] | None:
    """Return a function that replaces a raw prediction that is not a class with UNKNOWN_LABEL.

    Returns None where `unknown` does not apply. The function leaves classes and missing values unchanged.
    """
    if not has_unknown_rule(config, source):
        return None
    rules = LabelRules(config, source)
    known = rules.index_known_predictions(actual_labels)

    def filter_prediction(raw: str) -> str:
        text = rules.clean_label(raw, "predicted")
        return raw if text is None or known.find(text) is not None else UNKNOWN_LABEL

    return filter_prediction
