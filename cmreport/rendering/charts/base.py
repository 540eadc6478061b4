"""The state that all charts of one report share."""

from cmreport.rendering.colours import Palette
from cmreport.rendering.narrator import ReportNarrator
from cmreport.rendering.view_models import ReportViewModel
from cmreport.results.evaluation import get_subject
from cmreport.results.record import ResultsRecord


class BaseChart:
    def __init__(
        self, record: ResultsRecord, narrator: ReportNarrator, view: ReportViewModel, palette: Palette
    ) -> None:
        self._record, self._subject, self._metric = record, get_subject(record), record["metric"]
        self._narrator, self._view, self._palette = narrator, view, palette

    def _get_value(self, metric: str) -> float | None:
        return self._subject["metrics"][metric]["value"]
