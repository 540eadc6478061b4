"""Compares stored results with results that are computed again, from their counts or from the data."""

import math
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any

from cmreport.analysis.counts.consistency import find_inconsistent_breakdowns
from cmreport.analysis.metric_batch import MetricBatch
from cmreport.analysis.report import prepare_analysis
from cmreport.config.models import LAST_PASSED
from cmreport.results.evaluation import AnalysisResults
from cmreport.results.findings import select_findings
from cmreport.results.gates import GateResult, get_gate_settings
from cmreport.results.record import METHODS_VERSION, ResultsRecord, get_input_hashes
from cmreport.results.serialization import StoredResults, compute_report_id
from cmreport.results.stored_config import restore_config
from cmreport.utils.messages import Message

type FieldPath = tuple[str | int, ...]

_TOLERANCE = 1e-9
_WORDING_FIELDS = frozenset({"findings", "reason", "interval_reason"})  # any release may reword these
_INTERVAL_FIELDS = frozenset({"low", "high", "standard_error", "interval_reason_code"})
_FLAG_FIELDS = frozenset({"flagged", "flagged_on", "p_value"})


def find_record_differences(stored: StoredResults, batch: MetricBatch) -> Iterator[Message]:
    """Yield each way in which the results do not follow from their own config and counts.

    The call adds to `batch` at once, so call it for many runs before iterating over any.
    """
    record = stored.record
    analyse = prepare_analysis(record["sources"], restore_config(record["config"]), record["past"], batch)
    return _iter_record_differences(stored, analyse)


def _iter_record_differences(stored: StoredResults, analyse: Callable[[], AnalysisResults]) -> Iterator[Message]:
    record = stored.record
    for source_name, source in record["sources"].items():
        for breakdown in find_inconsistent_breakdowns(source):
            yield Message(
                "breakdown-inconsistent", t"the sum over {breakdown} differs from source {source_name:quoted}"
            )
    yield from _compare_analysis(stored, analyse())
    if compute_report_id(stored.original) != record["provenance"]["report_id"]:
        yield Message("report-id-mismatch", "the report ID is not the hash of these results")


def find_data_differences(stored: StoredResults, recomputed: ResultsRecord) -> Iterator[Message]:
    """Yield each difference from `recomputed`, which was built from the inputs as they are now."""
    stored_hashes, current_hashes = get_input_hashes(stored.record), get_input_hashes(recomputed)
    for path in stored_hashes | current_hashes:
        if stored_hashes.get(path) != current_hashes.get(path):
            state = "added" if path not in stored_hashes else "removed" if path not in current_hashes else "changed"
            yield Message(f"input-{state}", t"the input {path} was {state}")
    yield from _compare_analysis(stored, recomputed, {"selection"} if _has_window(stored.record) else set())


def _has_window(record: ResultsRecord) -> bool:
    """With a window, `selection` counts rows outside it, and so changes as a log grows."""
    return any(source["window"] for source in record["sources"].values())


def list_unchecked_parts(record: ResultsRecord, has_data: bool = False) -> list[Message]:
    """Return what the functions above cannot recompute."""
    parts, version, sources = [], record["methods"], record["sources"].values()
    if version != METHODS_VERSION:
        parts.append(Message("other-methods", t"intervals, tests, flags and gates of methods version {version}"))
    if not has_data and any(source["scores"] for source in sources):
        parts.append(Message("scores", "figures and thresholds that are computed from scores; --data recomputes them"))
    if not has_data and any(source.get("clusters") for source in sources):
        parts.append(Message("clusters", "the variances between clusters; --data recomputes them"))
    if has_data and _has_window(record):
        parts.append(Message("selection", "the numbers of rows that the selection removed, which grow with the input"))
    return parts


def _compare_analysis(
    stored: StoredResults, recomputed: AnalysisResults, ignored_fields: Set[str] = frozenset()
) -> Iterator[Message]:
    ignored_fields, has_current_methods = ignored_fields | _WORDING_FIELDS, stored.record["methods"] == METHODS_VERSION

    def is_ignored(path: FieldPath) -> bool:
        return path[-1] in ignored_fields or (not has_current_methods and _depends_on_methods(path))

    expected = {name: value for name, value in recomputed.items() if name in AnalysisResults.__annotations__}
    if not has_current_methods:
        expected["gates"] = [_get_method_independent_fields(gate) for gate in recomputed["gates"]]
    yield from compare_fields(stored.original, expected, (), is_ignored)
    if has_current_methods:
        yield from compare_fields(_list_warnings(stored.record), _list_warnings(recomputed), ("warnings",))


def _depends_on_methods(path: FieldPath) -> bool:
    """A name alone is ambiguous: `flagged` is also a count in `totals`, and `significant` a setting of a gate."""
    match path:
        case ["verdict" | "too_close"] | ["comparisons", _, "outcome" | "mcnemar"]:
            return True
        case [*_, "disparity", _, "significant"] | [*_, "passes_gates" | "passes_each_gate"]:
            return True
        case ["sources", _, "segments", _, _, name] | ["sources", _, "periods", _, name]:
            return name in _FLAG_FIELDS
    return path[-1] in _INTERVAL_FIELDS


def _list_warnings(results: AnalysisResults) -> list[str]:
    return sorted(finding["code"] for finding in select_findings(results["findings"], "warning"))


def _get_method_independent_fields(gate: GateResult) -> Mapping[str, Any]:
    """The methods select the worst group, and the cases and labels on which two sources are compared."""
    is_selected = gate["each"] or gate["no_worse_than"] not in (None, LAST_PASSED)
    return {**get_gate_settings(gate), **({} if is_selected else {"figure": gate["figure"]})}


def compare_fields(
    actual: Any, expected: Any, path: FieldPath, is_ignored: Callable[[FieldPath], bool] = lambda path: False
) -> Iterator[Message]:
    """A field that only one side has is skipped, because each release may add some. The report ID covers it."""
    if actual == expected:
        return
    if isinstance(actual, dict) and isinstance(expected, dict):
        if _has_user_keys(path) and actual.keys() != expected.keys():
            yield Message("entries-mismatch", t"{_format_path(path)} has other entries than the counts give")
        for name, value in actual.items():
            if name in expected and (_has_user_keys(path) or not is_ignored((*path, name))):
                yield from compare_fields(value, expected[name], (*path, name), is_ignored)
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for index, value in enumerate(actual):
            yield from compare_fields(value, expected[index], (*path, index), is_ignored)
    elif not _is_close(actual, expected):
        field, actual, expected = _format_path(path), repr(actual), repr(expected)
        yield Message("value-mismatch", t"{field} is {actual:.60}, but should be {expected:.60}")


def _has_user_keys(path: FieldPath) -> bool:
    match path:
        case ["sources" | "comparisons"] | ["sources", _, "per_class" | "segments" | "periods"]:
            return True
        case ["sources", _, "segments", _]:
            return True
    return False


def _is_close(actual: Any, expected: Any) -> bool:
    are_numbers = isinstance(actual, float | int) and isinstance(expected, float)
    return are_numbers and math.isclose(actual, expected, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


def _format_path(path: FieldPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")
