"""Validates the arguments of the public API, so that a wrong call raises `CmreportError` with the correct call."""

import inspect
import os
from annotationlib import Format
from collections.abc import Callable, Mapping
from datetime import date, datetime
from functools import wraps
from typing import Any

from cmreport.config import ConfigFile, load_config
from cmreport.config.errors import ConfigValueError
from cmreport.config.iso_date import parse_iso_date
from cmreport.config.loader import ConfigInput
from cmreport.exceptions import CmreportError, InfrastructureError, format_suggestion

_LABELS_CALL = 'cmreport.evaluate_labels(actual, predicted, positive_class=1, metric="f1")'


def translate_call_errors[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Raise `CmreportError` for arguments that do not match the signature, and for an `OSError`."""

    @wraps(function)
    def call_function(*arguments: P.args, **keywords: P.kwargs) -> R:
        _validate_signature(function, arguments, keywords)
        try:
            return function(*arguments, **keywords)
        except OSError as error:
            raise InfrastructureError.from_os_error(error) from error

    return call_function


def _validate_signature(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    signature = inspect.signature(function, annotation_format=Format.STRING)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        parameters = [
            parameter.replace(annotation=parameter.empty)
            for parameter in signature.parameters.values()
            if parameter.name != "self"
        ]
        call = f"{function.__qualname__}{inspect.Signature(parameters)}"
        unknown_names = [name for name in keywords if name not in signature.parameters]
        suggestion = format_suggestion(unknown_names[0], signature.parameters) if unknown_names else ""
        hint = ""
        if "config" in signature.parameters and unknown_names and not suggestion:
            hint = f" Config keys belong in config; for arrays of labels, call {_LABELS_CALL}."
        raise CmreportError("call-invalid", t"{error}. The call is cmreport.{call}.{suggestion}{hint}") from None


def validate_type(name: str, value: object, expected_type: Any, example: str) -> None:
    """None is always valid."""
    if value is not None and not isinstance(value, expected_type):
        actual_type = type(value).__name__
        raise CmreportError("argument-invalid", t"{name} cannot be of type {actual_type}. Example: {name}={example}")


def load_config_argument(
    config: ConfigInput, variables: Mapping[str, Any] | None, as_of: date | str | None
) -> ConfigFile:
    if not isinstance(config, str | os.PathLike | Mapping):
        actual_type = type(config).__name__
        raise CmreportError(
            "argument-invalid",
            t"config must be a path or a mapping of config keys, not {actual_type}. For arrays of labels, call "
            t'{_LABELS_CALL}. For a frame, pass a config and data={{"model": frame}}.',
        )
    validate_type("vars", variables, Mapping, '{"month": "2026-11"}')
    overrides = {str(name): str(value) for name, value in (variables or {}).items()}
    return load_config(config, overrides, as_of=_parse_as_of(as_of))


def _parse_as_of(as_of: date | str | None) -> date | None:
    validate_type("as_of", as_of, date | str, '"2027-01-06"')
    if not isinstance(as_of, str):
        return as_of.date() if isinstance(as_of, datetime) else as_of
    try:
        return parse_iso_date(as_of)
    except ConfigValueError as error:
        raise CmreportError("argument-invalid", t"as_of: {error.text}") from None


def get_frames(data: Mapping[str, Any] | None) -> Mapping[str, Any]:
    validate_type("data", data, Mapping, '{"model": frame}, which maps the name of a source to its rows')
    return {str(name): frame for name, frame in (data or {}).items()}
