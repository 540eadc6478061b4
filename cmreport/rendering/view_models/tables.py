"""Sizes table columns, in per cent of the page's width. WeasyPrint's automatic table layout is three times slower."""

from collections.abc import Iterable, Sequence

from cmreport.rendering.labels import MAX_UNBROKEN_LENGTH
from cmreport.utils.formatting import format_number

type Column = tuple[str, float, str]  # heading, width, CSS class

_CHARACTER_WIDTH, _DIGIT_WIDTH, _CELL_PADDING = 1.0, 1.14, 1.4
_MAX_LABEL_LINE_COUNT = 2
_LABEL_SUFFIX_WIDTH = 8  # for the mark of a flagged group
_MAX_PLOT_GROWTH = 20


def measure_longest_word(labels: Iterable[str]) -> int:
    return max((len(word) for label in labels for word in label.split()), default=0)


class TableViewModel:
    def measure_column(self, texts: Iterable[str], min_width: float) -> float:
        return max(min_width, round(_DIGIT_WIDTH * measure_longest_word(texts) + _CELL_PADDING, 1))

    def measure_count_column(self, max_count: float, min_width: float) -> float:
        return self.measure_column([format_number(max_count)], min_width)

    def fit_plot_column(
        self, columns: Sequence[Column | None], labels: Iterable[str], page_share: float = 1
    ) -> list[Column | None]:
        """Resize the plot column to the width that `labels` leave in the first column, or omit it."""
        labels = [*labels]
        word_length = min(measure_longest_word(labels), MAX_UNBROKEN_LENGTH)
        label_length = max(map(len, labels), default=0)
        label_width = page_share * (100 - sum(column[1] for column in columns if column)) - _CELL_PADDING
        has_room = label_width >= _CHARACTER_WIDTH * max(word_length, label_length / _MAX_LABEL_LINE_COUNT)
        growth = min(max(label_width - _CHARACTER_WIDTH * label_length - _LABEL_SUFFIX_WIDTH, 0), _MAX_PLOT_GROWTH)

        def fit_column(heading: str, width: float, css_class: str) -> Column | None:
            if css_class != "plot":
                return heading, width, css_class
            return (heading, round(width + growth, 1), css_class) if has_room else None

        return [fit_column(*column) if column else None for column in columns]
