"""Converts the arguments of `evaluate_labels` into a config and a table."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa

from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import normalize_label
from cmreport.results.evaluation import get_subject
from cmreport.results.record import ResultsRecord

_SOURCE_NAME = "model"
_SOURCE_KEYS = ("threshold", "score_of", "extract", "label_separator")
_ROW_TYPES = list, tuple, np.ndarray
_FRAME_CALL = 'cmreport.evaluate(config, data={"model": frame})'


def make_label_config(
    actual: Any, predicted: Any, scores: Any, config_keys: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments `config` and `data` of `evaluate`."""
    _validate_config_keys(config_keys)
    if predicted is None and scores is None:
        raise CmreportError("argument-invalid", "predicted is None. Pass predicted, or scores and threshold.")
    source = {key: config_keys[key] for key in _SOURCE_KEYS if key in config_keys}
    columns: dict[str, Any] = {}
    source["actual"] = _add_columns(columns, "actual", actual, config_keys)
    if predicted is not None:
        source["predicted"] = _add_columns(columns, "predicted", predicted, config_keys)
    if scores is not None:
        source["score"] = _add_columns(columns, "scores", scores, config_keys)
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        descriptions = [f"{name} has {length:,}" for name, length in lengths.items()]
        raise CmreportError("length-mismatch", t"the arrays must have equal lengths: {descriptions:list}.")
    config = {"metric": "f1"} | {key: value for key, value in config_keys.items() if key not in _SOURCE_KEYS}
    return config | {"sources": {_SOURCE_NAME: source}}, {_SOURCE_NAME: columns}


def validate_score_columns(config: Mapping[str, Any], record: ResultsRecord) -> None:
    """Reject numbered score columns for other labels. `record` has the labels after `relabel` and `missing`."""
    columns = config["sources"][_SOURCE_NAME].get("score")
    if not isinstance(columns, dict) or [*columns] != [*map(str, range(len(columns)))]:
        return
    actual_labels = [label for label, results in get_subject(record)["per_class"].items() if results["support"]]
    if labels := [label for label in actual_labels if normalize_label(label) not in columns]:
        raise CmreportError(
            "argument-invalid",
            t"the columns of scores belong to the labels 0 to {len(columns) - 1}, but actual has {labels:quoted_list}. "
            t"Pass a matrix with its columns' labels, as in classes=model.classes_, or name a frame's columns.",
        )


def _validate_config_keys(config_keys: Mapping[str, Any]) -> None:
    for key in sorted(config_keys.keys() & {"sources", "segments", "period", "window"}):
        raise CmreportError("argument-invalid", t"evaluate_labels has no other columns for {key}. Call {_FRAME_CALL}.")
    if "score" in config_keys:
        raise CmreportError("argument-invalid", "there is no argument score. Pass scores=probabilities.")
    if not config_keys.keys() & {"positive_class", "average", "extends"}:
        raise CmreportError(
            "argument-invalid",
            "positive_class or average is required, as in cmreport.evaluate_labels(actual, predicted, "
            'positive_class=1) or cmreport.evaluate_labels(actual, predicted, average="macro").',
        )


def _add_columns(
    columns: dict[str, Any], name: str, values: Any, config_keys: Mapping[str, Any]
) -> str | dict[str, str]:
    """Add the columns of one argument, and return the value of its config key."""
    is_multilabel = config_keys.get("task") == "multilabel"
    if not _is_two_dimensional(values := _list_nested_rows(values), is_multilabel and name != "scores"):
        columns[name] = _to_column(name, values)
        return name
    if not is_multilabel:
        if len(vectors := _split_columns(name, values, None)) == 1:  # of shape (n, 1)
            columns[name] = _to_column(name, *vectors.values())
            return name
        _validate_matrix_argument(name, config_keys)
    columns_by_label = _split_columns(name, values, config_keys.get("classes"))
    columns |= {f"{name} {label}": _to_column(f"{name}[{label}]", each) for label, each in columns_by_label.items()}
    return {str(label): f"{name} {label}" for label in columns_by_label}


def _validate_matrix_argument(name: str, config_keys: Mapping[str, Any]) -> None:
    """Reject a matrix where a task with one label for each case needs a column."""
    if name != "scores":
        raise CmreportError(
            "argument-invalid",
            t"{name} must have one dimension. For one-hot rows, pass {name}.argmax(axis=1); for several labels "
            t'in a row, add task="multilabel".',
        )
    if "threshold" in config_keys:
        message = "threshold needs the positive class's scores alone, as in scores=probabilities[:, 1]."
        raise CmreportError("argument-invalid", message)


def _list_nested_rows(values: Any) -> Any:
    """Return a series of vectors as a list of them, and any other argument unchanged."""
    is_series = hasattr(values, "__array__") and getattr(values, "ndim", 1) == 1 and not hasattr(values, "columns")
    if is_series and len(values) and isinstance(np.asarray(values[:1])[0], _ROW_TYPES):
        return [*np.asarray(values)]
    return values


def _is_two_dimensional(values: Any, may_hold_label_lists: bool) -> bool:
    """As in scikit-learn, lists of equal length that contain only 0 and 1 are an indicator matrix."""
    if not isinstance(values, list | tuple):
        return isinstance(values, Mapping) or hasattr(values, "columns") or getattr(values, "ndim", 1) > 1
    if not values or not all(isinstance(row, _ROW_TYPES) for row in values):
        return False
    return not may_hold_label_lists or (
        {len(row) for row in values} == {len(values[0])} - {0, 1}
        and all(cell in (0, 1, None) or cell != cell for row in values for cell in row)  # NaN differs from itself
    )


def _split_columns(name: str, values: Any, classes: Any) -> Mapping[Any, Any]:
    """Return the columns by label. Those of a matrix belong to `classes`, by default 0, 1, and so on."""
    if isinstance(values, Mapping):
        return values
    if hasattr(values, "columns"):
        return {label: values[label] for label in getattr(values, "column_names", values.columns)}
    try:
        matrix = _to_array(values.toarray() if hasattr(values, "toarray") else values)
        labels = range(matrix.shape[1]) if classes is None else classes
        return dict(zip(labels, matrix.T, strict=True))
    except ValueError, IndexError, TypeError:
        raise CmreportError(
            "argument-invalid", t"{name} must be a matrix with one column for each of classes, in that order."
        ) from None


def _to_column(name: str, values: Any) -> Any:
    """Drop any pandas index, because the arrays are matched by position."""
    if isinstance(values, str | bytes | Set) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        actual_type = type(values).__name__
        raise CmreportError("argument-invalid", t"{name} must be an array or a list, not {actual_type}.")
    if isinstance(values, list | pa.Array | pa.ChunkedArray):
        return values
    return _to_array(values) if hasattr(values, "__array__") else list(values)


def _to_array(values: Any) -> Any:
    """`np.asarray` would expose the masked values, which are missing."""
    return values if np.ma.isMaskedArray(values) else np.asarray(values)
