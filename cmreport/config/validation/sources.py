"""Rules for the keys of each source."""

from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import is_true
from cmreport.config.models.source import is_threshold_rule
from cmreport.config.validation.metrics import check_metric
from cmreport.config.validation.raw_config import (
    RawConfig,
    RawSection,
    Violations,
    as_list,
    as_section,
    check_exactly_one,
    check_exclusive,
    check_unsupported,
    reject_without_prerequisite,
)
from cmreport.exceptions import ConfigKey, format_suggestion
from cmreport.metrics.definition import MetricInput
from cmreport.metrics.registry import find_metric
from cmreport.metrics.tasks import TaskType

_CSV_KEYS = ("delimiter", "quote", "escape")
_FILE_KEYS = ("format", "encoding", "sheet", "header", *_CSV_KEYS)
_ROW_KEYS = ("actual", "id", "weight", "truth", "cross_validate", "cluster", "value", "where", "duplicates", "window")
_PREDICTION_KEYS = ("predicted", "score", "score_of", "extract", "frequency")
_SINGLE_LABEL_KEYS = ("counts", "cross_validate", "cluster", "value", "extract", "score_of")


def check_sources(config: RawConfig) -> Violations:
    for name, source in config.sources.items():
        key: ConfigKey = ("sources", name)
        yield from _check_rows(source, key)
        yield from _check_window(config.subject, source, key)
        if "truth" in source:
            yield from _check_truth(source, as_section(source["truth"]), (*key, "truth"))
        if config.task_type is TaskType.MULTILABEL:
            yield from _check_multilabel_columns(source, key)
        else:
            yield from _check_label_columns(config, source, key)
            yield from _check_scores(config, source, key)
        if is_threshold_rule(source.get("threshold")):
            yield from _check_threshold_rule(config, name, as_section(source["threshold"]), (*key, "threshold"))


def _check_rows(source: RawSection, key: ConfigKey) -> Violations:
    yield from check_exclusive(source, ("path", "sql", "spark", "counts"), key)
    yield from check_exclusive(source, ("predicted", "threshold"), key)
    yield from _check_input(source, key)
    if "spark" in source:
        yield from check_exactly_one(as_section(source["spark"]), ("table", "path", "query"), (*key, "spark"))
    if "counts" in source:
        yield from check_unsupported(source, (*_ROW_KEYS, *_PREDICTION_KEYS, "threshold", "relabel"), "counts", key)
    if "cross_validate" in source:
        yield from check_unsupported(source, _PREDICTION_KEYS, "cross_validate", key)
    if "id" not in source:
        yield from reject_without_prerequisite(source, ["duplicates"], "the source's id column", key)


def _check_window(subject: RawSection, source: RawSection, key: ConfigKey) -> Violations:
    """Two windows without a column would show the same rows under different dates."""
    windows = [as_section(section.get("window")) for section in (subject, source)]
    inputs = [[section.get(name) for name in ("path", "sql", "spark", "where")] for section in (subject, source)]
    has_same_rows = any(inputs[0]) and inputs[0] == inputs[1] and ":window" not in str(inputs[0])
    if has_same_rows and all(windows) and windows[0] != windows[1] and "column" not in windows[1]:
        message = "this window selects the same input as the subject's. Set window.column, or use ${window} in path."
        yield ConfigValueError("window-selects-nothing", message, key=(*key, "window"))


def _check_input(section: RawSection, key: ConfigKey) -> Violations:
    if "sql" in section:
        yield from check_exactly_one(as_section(section["sql"]), ("query", "table"), (*key, "sql"))
    if "path" not in section:
        yield from reject_without_prerequisite(section, _FILE_KEYS, "path, because it says how to parse a file", key)
    elif str(section.get("format", "csv")).lower() != "csv":
        yield from reject_without_prerequisite(section, _CSV_KEYS, "format: csv", key)


def _check_truth(source: RawSection, truth: RawSection, key: ConfigKey) -> Violations:
    yield from check_exactly_one(truth, ("path", "sql"), key)
    yield from _check_input(truth, key)
    if is_true(truth.get("by_position")):
        yield from check_unsupported(truth, ("id", "absent", "unmatched"), "by_position", key)
        if "sql" in source or "spark" in source or "sql" in truth:
            message = "a database's rows have no fixed order. Join by id."
            yield ConfigValueError("key-unsupported", message, key=(*key, "by_position"))
    elif "id" not in source:
        message = "name the source's id column to join on, or set by_position: true to match rows in order."
        yield ConfigValueError("key-needs-other", message, key=key)


def _is_collection(value: object) -> bool:
    return isinstance(value, list | dict)


def _check_label_columns(config: RawConfig, source: RawSection, key: ConfigKey) -> Violations:
    predicted = source.get("predicted")
    yield from reject_without_prerequisite(source, ["label_separator"], "task: multilabel", key)
    if as_section(source.get("truth")).get("absent") == []:
        yield ConfigValueError("key-needs-other", "[] needs task: multilabel.", key=(*key, "truth", "absent"))
    if _is_collection(source.get("actual")) or _is_collection(as_section(source.get("truth")).get("actual")):
        yield ConfigValueError("key-needs-other", "several actual columns need task: multilabel.", key=(*key, "actual"))
    if isinstance(predicted, dict) or (isinstance(predicted, list) and config.task_type is TaskType.BINARY):
        yield from reject_without_prerequisite(
            source, ["predicted"], "task: multilabel, or average and ranked columns", key
        )
    if _is_collection(predicted) or "threshold" in source or (isinstance(source.get("score"), dict) and not predicted):
        yield from reject_without_prerequisite(source, ["extract"], "one predicted column", key)
    ranks = [int(rank) for rank in as_list(config.keys.get("top_k")) if str(rank).isdecimal()]
    has_class_scores = isinstance(source.get("score"), dict) or "cross_validate" in source
    if source is config.subject and not has_class_scores and max(ranks, default=0) > len(as_list(predicted)):
        message = t"top_k needs a score column for each class, or a list of {max(ranks)} ranked predicted columns."
        yield ConfigValueError("key-needs-other", message, key=("top_k",))


def _check_scores(config: RawConfig, source: RawSection, key: ConfigKey) -> Violations:
    score, threshold = source.get("score"), source.get("threshold")
    if not isinstance(score, str) and "cross_validate" not in source:
        yield from reject_without_prerequisite(source, ("threshold", "score_of"), "one score column", key)
    if isinstance(score, dict) and len(score) < 2:
        message = "give a column for each class, or name the positive class's column alone."
        yield ConfigValueError("score-columns-too-few", message, key=(*key, "score"))
    if isinstance(threshold, dict) and not is_threshold_rule(threshold):
        message = "a threshold for each label needs task: multilabel. To select one, set select_on and maximize."
        yield ConfigValueError("key-needs-other", message, key=(*key, "threshold"))
    if threshold and str(source.get("score_of")).lower() == "predicted":
        yield from reject_without_prerequisite(source, ["score_of"], "a predicted column instead of a threshold", key)
    if config.task_type is TaskType.MULTICLASS:
        binary_keys = ["counts", "threshold", "value", *(["score"] if isinstance(score, str) else [])]
        yield from reject_without_prerequisite(source, binary_keys, "positive_class, not average", key)


def _check_multilabel_columns(source: RawSection, key: ConfigKey) -> Violations:
    score, threshold = source.get("score"), source.get("threshold")
    yield from check_unsupported(source, _SINGLE_LABEL_KEYS, "task: multilabel", key)
    if _is_collection(source.get("actual")) and source["actual"] == source.get("predicted") and "truth" not in source:
        message = t"actual and predicted name the same columns. If the actual labels are in another file, set truth."
        yield ConfigValueError("sides-identical", message, key=(*key, "predicted"))
    if is_threshold_rule(threshold):
        yield from reject_without_prerequisite(
            source, ["threshold"], "a number, or one for each label, with task: multilabel", key
        )
    elif not isinstance(score, dict):
        yield from reject_without_prerequisite(source, ("score", "threshold"), "a score column for each label", key)
    elif threshold is None:
        yield from reject_without_prerequisite(source, ["score"], "a threshold with task: multilabel", key)
    elif isinstance(threshold, dict) and (labels := sorted(threshold.keys() ^ score.keys())):
        message = t"score and threshold must name the same labels; only one has {labels:quoted_list}."
        yield ConfigValueError("threshold-labels-differ", message, key=(*key, "threshold"))


def _check_threshold_rule(config: RawConfig, source_name: str, rule: RawSection, key: ConfigKey) -> Violations:
    yield from _check_selection_source(config, source_name, rule.get("select_on"), (*key, "select_on"))
    metric_names = {(*key, "maximize"): rule.get("maximize")}
    for index, requirement in enumerate(map(as_section, as_list(rule.get("require")))):
        metric_names[*key, "require", index, "metric"] = requirement.get("metric")
        if requirement.keys().isdisjoint(("min", "max")):
            yield from check_exactly_one(requirement, ("min", "max"), (*key, "require", index))
    for metric_key, name in metric_names.items():
        metric = find_metric(str(name))
        if metric and metric.required_input is not MetricInput.COUNTS:
            message = t"{metric.name} does not follow from the confusion matrix, so it cannot select a threshold."
            yield ConfigValueError("metric-unavailable", message, key=metric_key)
        else:
            yield from check_metric(config, name, (), metric_key)


def _check_selection_source(config: RawConfig, source_name: str, name: object, key: ConfigKey) -> Violations:
    if not isinstance(name, str):
        return
    source = config.sources.get(name)
    if name in (source_name, config.subject_name):
        message = t"selecting a threshold on {name:quoted} would bias its own figures. Name a source with other rows."
        yield ConfigValueError("threshold-selected-on-subject", message, key=key)
    elif source is None:
        message = t"{name:quoted} is not another source.{format_suggestion(name, config.sources)}"
        yield ConfigValueError("source-unknown", message, key=key)
    elif not isinstance(source.get("score"), str) or "predicted" in source or isinstance(source.get("threshold"), dict):
        message = t"the source {name:quoted} needs one score column, no predicted column and no threshold rule."
        yield ConfigValueError("key-needs-other", message, key=key)
