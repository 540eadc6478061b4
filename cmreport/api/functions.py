"""The functions of the public API."""

import os
import warnings
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy import pandas

from cmreport.api.arguments import get_frames, load_config_argument, translate_call_errors, validate_type
from cmreport.api.results import Results
from cmreport.config.loader import ConfigInput
from cmreport.pipeline.evaluation import evaluate_config
from cmreport.pipeline.options import BuildOptions
lazy from cmreport.api.label_arrays import make_label_config, validate_score_columns
lazy from cmreport.pipeline.build import build_reports
lazy from cmreport.pipeline.cases import CaseQuery, iter_case_tables
lazy from cmreport.rendering.pdf.service import PdfService


@translate_call_errors
def evaluate(
    config: ConfigInput,
    data: Mapping[str, Any] | None = None,
    *,
    vars: Mapping[str, Any] | None = None,
    as_of: date | str | None = None,
) -> Results:
    """Compute the results of `config`, and write nothing. `data` maps the names of sources to frames."""
    return Results(evaluate_config(load_config_argument(config, vars, as_of), get_frames(data)))


@translate_call_errors
def evaluate_labels(actual: Any, predicted: Any, *, scores: Any = None, **config_keys: Any) -> Results:
    """Compute the results of arrays or lists, which are matched by position. `config_keys` are keys of a config."""
    config, frames = make_label_config(actual, predicted, scores, config_keys)
    record = evaluate_config(load_config_argument(config, None, None), frames)
    validate_score_columns(config, record)
    return Results(record)


@translate_call_errors
def build(
    config: ConfigInput,
    out: str | os.PathLike[str] | None = None,
    data: Mapping[str, Any] | None = None,
    *,
    vars: Mapping[str, Any] | None = None,
    as_of: date | str | None = None,
    note: str | None = None,
    accept: str | None = None,
) -> Results:
    """Write and archive the reports, as `cmreport build` does. A failed gate raises nothing: check `verdict`."""
    file = load_config_argument(config, vars, as_of)
    validate_type("out", out, str | os.PathLike, '"reports"; pass frames as data={"model": frame}')
    validate_type("note", note, str, '"Quarterly review"')
    validate_type("accept", accept, str, '"New market launched"')
    options = BuildOptions(None if out is None else Path(out), note=note, accepted=accept)
    with PdfService() as pdf_service:
        result = build_reports(file, options, pdf_service, get_frames(data))
    for warning in result.warnings:
        warnings.warn(warning, skip_file_prefixes=(os.path.dirname(__file__),))
    return Results(result.record)


@translate_call_errors
def cases(
    config: ConfigInput,
    data: Mapping[str, Any] | None = None,
    *,
    kind: str = "wrong",
    correct_in: str | None = None,
    columns: str | Iterable[str] | None = None,
    limit: int | None = None,
    vars: Mapping[str, Any] | None = None,
    as_of: date | str | None = None,
) -> pandas.DataFrame:
    """Return the subject's wrong input rows, as `cmreport cases` prints them but without escaping."""
    file = load_config_argument(config, vars, as_of)
    validate_type("kind", kind, str, '"false_negative"')
    validate_type("columns", columns, Iterable, '["region", "amount"]')
    column_names = (columns,) if isinstance(columns, str) else tuple(map(str, () if columns is None else columns))
    query = CaseQuery(kind, correct_in, column_names, limit)
    return pa.concat_tables(iter_case_tables(file, get_frames(data), query)).to_pandas()
