"""Serializes, validates and migrates results files."""

import codecs
import hashlib
import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from cmreport.exceptions import CmreportError
from cmreport.results.record import FORMAT_VERSION, ResultsRecord

UNSUPPORTED_FORMAT = "results-format-unsupported"  # the file is not corrupt: a later version of cmreport wrote it


class StoredResults(NamedTuple):
    """A loaded results file. The report ID and verification use `original`; all else uses `record`."""

    content: bytes
    original: dict[str, Any]
    record: ResultsRecord  # migrated: each field that was added since has its default


@cache
def _get_record_adapter() -> TypeAdapter[ResultsRecord]:
    return TypeAdapter(ResultsRecord)


def serialize_results(record: ResultsRecord) -> bytes:
    return to_json(record, indent=1) + b"\n"


def compute_report_id(record: Mapping[str, Any]) -> str:
    """Return a hash of all other fields, so that the ID on a page identifies its figures."""
    without_id = {**record, "provenance": {**record["provenance"], "report_id": ""}}
    return hashlib.sha256(json.dumps(without_id, allow_nan=False).encode()).hexdigest()[:16]


def parse_results(content: bytes, location: str) -> StoredResults:
    """Validate a results file of any supported format, and migrate it."""
    try:
        original = from_json(content.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        version = original["format"]
    except ValueError, TypeError, KeyError:
        raise CmreportError("results-invalid", "not a complete cmreport results file.", location=location) from None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise CmreportError(
            UNSUPPORTED_FORMAT,
            t"the results have format {version:quoted}; this version reads 1 to {FORMAT_VERSION}. Upgrade cmreport.",
            location=location,
        )
    try:
        return StoredResults(content, original, _get_record_adapter().validate_python(original, strict=True))
    except ValidationError as error:
        first_error = error.errors()[0]
        field, reason = ".".join(map(str, first_error["loc"])), first_error["msg"]
        raise CmreportError(
            "results-corrupt", t"the results are corrupt at {field}: {reason}.", location=location
        ) from None


def get_results_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | _get_record_adapter().json_schema()
