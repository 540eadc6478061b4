"""The confusion matrix as a heat map, for more classes than a table can hold."""

import math
from collections import defaultdict

from markupsafe import Markup

from cmreport.rendering.charts.base import BaseChart
from cmreport.rendering.charts.svg import COLOURS, Canvas
from cmreport.rendering.view_models.matrix import get_shade
from cmreport.utils.formatting import format_number

_MAX_SQUARES_PER_SIDE = 125


class HeatMapChart(BaseChart):
    def heat_map(self, side: int = 280, numbered: bool = False) -> Markup:
        """With `numbered`, the columns have numbers, and the page labels the rows, which start at y = 30."""
        left, top = (1, 30) if numbered else (16, 16)
        class_count, square_size = len(self._subject["classes"]), side / self._count_columns()
        height = side - square_size if self._view.has_missing_predictions() else side
        canvas = Canvas(self._palette.accent, left + side + 1, top + side + 1)
        canvas.elements += [
            f'<path d="M{left} {top}h{side}v{height:.1f}h-{side}z" fill="#fff" stroke="{COLOURS["rule"]}"/>',
            f'<g transform="translate({left} {top}) scale({square_size:.4f})" shape-rendering="crispEdges">',
            *self._build_paths(),
            "</g>",
        ]
        canvas.draw_text(left + side / 2, 10, "Predicted")
        if numbered:
            for number in range(1, class_count + 1, 1 if class_count <= 30 else 2):  # denser numbers would overlap
                canvas.draw_text(left + (number - 0.5) * square_size, top - 4, str(number), attributes=' font-size="8"')
        else:
            canvas.draw_text(-top - side / 2, 10, "Actual", attributes=' transform="rotate(-90)"')
        errors = format_number(self._subject["totals"]["wrong"])
        return canvas.render_svg(
            f"The confusion matrix of {class_count:,} classes as a heat map, with {errors} errors."
        )

    def count_classes_per_square(self) -> int:
        return math.ceil(len(self._subject["classes"]) / _MAX_SQUARES_PER_SIDE)

    def _count_columns(self) -> int:
        """Missing predictions take one more column."""
        class_columns = math.ceil(len(self._subject["classes"]) / self.count_classes_per_square())
        return class_columns + self._view.has_missing_predictions()

    def _build_paths(self) -> list[str]:
        """Return one path for each colour, which is far faster to lay out than table cells."""
        classes_per_square, last_column = self.count_classes_per_square(), self._count_columns() - 1
        indexes = {label: index // classes_per_square for index, label in enumerate(self._subject["classes"])}
        darkest: dict[tuple[int, int], tuple[int, bool]] = {}
        for cell in self._subject["matrix"]:
            square = indexes.get(cell["predicted"], last_column), indexes[cell["actual"]]
            shade = get_shade(cell["share"]), cell["actual"] != cell["predicted"]
            darkest[square] = max(darkest.get(square, shade), shade)
        paths = defaultdict(list)
        for (x, y), (level, is_error) in darkest.items():
            paths[(self._palette.error_shades if is_error else self._palette.shades)[level]].append(f"M{x} {y}h1v1h-1z")
        return [f'<path d="{"".join(squares)}" fill="{colour}"/>' for colour, squares in paths.items()]
