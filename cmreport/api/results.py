"""The results of one evaluation, as Python programs see them."""

import json
from typing import Any
lazy from html import escape

lazy import pandas

from cmreport.api.arguments import translate_call_errors, validate_type
from cmreport.exceptions import CmreportError, format_suggestion
from cmreport.rendering.templates import ReportTemplate
from cmreport.results.history import Verdict
from cmreport.results.record import ResultsRecord
from cmreport.results.serialization import serialize_results
lazy from cmreport.rendering.console import format_headline
lazy from cmreport.rendering.environment import TemplateRenderer


class Results:
    """The figures of one report."""

    def __init__(self, record: ResultsRecord) -> None:
        self._record = record

    @property
    def verdict(self) -> Verdict | None:
        """The verdict of the gates; None where no gate was judged."""
        return self._record["verdict"]

    @translate_call_errors
    def to_dict(self) -> dict[str, Any]:
        """Return a copy of the contents of results.json."""
        return json.loads(serialize_results(self._record))

    @translate_call_errors
    def matrix(self, source: str | None = None) -> pandas.DataFrame:
        """Return the confusion matrix of `source`, by default the subject. Rows are actual labels."""
        sources, subject = self._record["sources"], self._record["subject"]
        validate_type("source", source, str, repr(subject))
        if source is not None and source not in sources:
            suggestion = format_suggestion(source, sources)
            raise CmreportError("source-unknown", t"{source:quoted} is not among {[*sources]:quoted_list}.{suggestion}")
        if self._record["task"] == "multilabel":
            raise CmreportError(
                "matrix-undefined", "a multilabel task has no confusion matrix. Use per_class of to_dict()."
            )
        classes, cells = sources[source or subject]["classes"], sources[source or subject]["matrix"]
        predicted_labels = [*dict.fromkeys([*classes, *(cell["predicted"] for cell in cells)])]
        counts = pandas.DataFrame(cells).set_index(["actual", "predicted"])["count"]
        return counts.unstack(fill_value=0).reindex(index=classes, columns=predicted_labels, fill_value=0)

    @translate_call_errors
    def metrics(self) -> pandas.DataFrame:
        """Return one row for each source and metric; NaN where a value is undefined."""
        rows = [
            (source_name, name, metric["value"], metric["low"], metric["high"])
            for source_name, source in self._record["sources"].items()
            for name, metric in source["metrics"].items()
        ]
        return pandas.DataFrame(rows, columns=["source", "metric", "value", "low", "high"])

    def __repr__(self) -> str:
        return f"<cmreport.Results {format_headline(self._record)}>"

    def _repr_html_(self) -> str:
        """An iframe isolates the styles of the report from those of the notebook."""
        page = escape(TemplateRenderer(ReportTemplate("summary")).render_html(self._record))
        return f'<iframe title="Summary" sandbox srcdoc="{page}" style="width:100%;height:64em;border:0"></iframe>'
