"""Compares two results records."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict

from cmreport.results.evaluation import get_subject
from cmreport.results.findings import select_findings
from cmreport.results.gates import format_gate_name, get_gate_options
from cmreport.results.metrics import MetricResults
from cmreport.results.record import ResultsRecord, get_input_hashes
from cmreport.results.stored_config import restore_config


class ValuePair(TypedDict):
    """A value is null on the side that lacks it."""

    old: Any
    new: Any
    change: NotRequired[float | None]


type ValuePairs = dict[str, ValuePair]


class ResultsDiff(TypedDict):
    """`runs`, `metrics` and `counts` are complete; the other fields contain only what changed."""

    runs: ValuePairs
    settings: ValuePairs
    gates: ValuePairs
    inputs: ValuePairs
    templates: ValuePairs | None  # null where they were not compared
    metrics: ValuePairs
    counts: ValuePairs
    segments: dict[str, ValuePairs]  # by "segment: value", then by metric
    warnings: ValuePairs
    versions: ValuePairs


def compare_records(old: ResultsRecord, new: ResultsRecord) -> ResultsDiff:
    return {
        "runs": _pair_values(_get_identity(old), _get_identity(new)),
        "settings": compare_mappings(_get_settings(old), _get_settings(new)),
        "gates": compare_mappings(_get_gates(old), _get_gates(new)),
        "inputs": compare_mappings(get_input_hashes(old), get_input_hashes(new)),
        "templates": None,
        "metrics": _pair_metrics(get_subject(old)["metrics"], get_subject(new)["metrics"]),
        "counts": _pair_values(_get_counts(old), _get_counts(new)),
        "segments": _compare_segments(old, new),
        "warnings": compare_mappings(_count_warnings(old), _count_warnings(new)),
        "versions": compare_mappings(_get_versions(old), _get_versions(new)),
    }


def compare_mappings(old: Mapping[str, Any], new: Mapping[str, Any]) -> ValuePairs:
    return select_changed(_pair_values(old, new))


def select_changed(pairs: ValuePairs) -> ValuePairs:
    return {name: pair for name, pair in pairs.items() if pair["old"] != pair["new"]}


def _pair_values(old: Mapping[str, Any], new: Mapping[str, Any]) -> ValuePairs:
    return {name: {"old": old.get(name), "new": new.get(name)} for name in {**old, **new}}


def _pair_metrics(old: MetricResults, new: MetricResults) -> ValuePairs:
    pairs = _pair_values(*({name: metric["value"] for name, metric in side.items()} for side in (old, new)))
    for pair in pairs.values():
        pair["change"] = None if None in (pair["old"], pair["new"]) else pair["new"] - pair["old"]
    return pairs


def _get_identity(record: ResultsRecord) -> dict[str, str | None]:
    return {
        "run": record["run"]["number"],
        "date": record["run"]["date"],
        "built_at": record["provenance"]["built_at"],
        "report_id": record["provenance"]["report_id"],
        "verdict": record["verdict"],
        "accepted": record["past"]["accepted"] if record["past"] else None,
        "note": record["run"]["note"],
    }


def _get_settings(record: ResultsRecord) -> dict[str, Any]:
    """Return each value of the resolved config, except the gates, and each selected threshold, by its dotted key."""
    config = restore_config(record["config"])
    # pydantic serializes a threshold rule correctly, but warns that it is not the union's first type.
    settings = config.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"gates"}, warnings=False)
    selected_thresholds = {
        f"sources.{name}.threshold.selected": source["threshold"]
        for name, source in record["sources"].items()
        if source["threshold_selection"]
    }
    return dict(_iter_leaves(settings)) | selected_thresholds


def _iter_leaves(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict) and data:
        for name, value in data.items():
            yield from _iter_leaves(value, (*path, name))
    elif isinstance(data, list) and any(isinstance(item, dict) for item in data):
        for index, item in enumerate(data):
            yield from _iter_leaves(item, (*path, str(index)))
    else:
        yield ".".join(path), data


def _get_gates(record: ResultsRecord) -> dict[str, dict[str, Any]]:
    gates, name_counts = {}, Counter[str]()
    for gate in record["gates"]:
        name = format_gate_name(gate)
        name_counts[name] += 1
        suffix = f" ({name_counts[name]})" if name_counts[name] > 1 else ""
        gates[name + suffix] = {**get_gate_options(gate), "status": gate["status"]}
    return gates


def _get_counts(record: ResultsRecord) -> dict[str, Any]:
    subject = get_subject(record)
    cost = {} if subject["cost"] is None else {"cost": subject["cost"]}
    return {**subject["rows"], **(subject["counts"] or {}), **cost}


def _compare_segments(old: ResultsRecord, new: ResultsRecord) -> dict[str, ValuePairs]:
    """Compare each segment value in the newer headline metric."""
    metric = new["metric"]
    old_groups, new_groups = (
        {
            f"{title}: {value}": {name: result for name, result in group["metrics"].items() if name == metric}
            for title, groups in get_subject(record)["segments"].items()
            for value, group in groups.items()
        }
        for record in (old, new)
    )
    pairs = {
        name: _pair_metrics(old_groups.get(name, {}), new_groups.get(name, {})) for name in old_groups | new_groups
    }
    return {name: changed for name, metrics in pairs.items() if (changed := select_changed(metrics))}


def _count_warnings(record: ResultsRecord) -> Counter[str]:
    return Counter(finding["code"] for finding in select_findings(record["findings"], "warning"))


def _get_versions(record: ResultsRecord) -> dict[str, str]:
    return {**record["provenance"]["versions"], "methods": str(record["methods"])}
