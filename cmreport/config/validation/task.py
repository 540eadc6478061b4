"""Rules for the top-level keys that define the task and the subject."""

from collections import Counter

from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import is_false
from cmreport.config.models import LAST_PASSED
from cmreport.config.validation.raw_config import (
    RawConfig,
    Violations,
    as_list,
    as_section,
    check_exactly_one,
    check_unsupported,
    reject_without_prerequisite,
)
from cmreport.exceptions import format_suggestion
from cmreport.metrics.tasks import TaskType

_POSITIVE_CLASS = "positive_class, not average"


def check_task(config: RawConfig) -> Violations:
    keys = config.keys
    yield from check_exactly_one(keys, ("positive_class", "average"), ())
    if config.task_type is TaskType.BINARY:
        yield from reject_without_prerequisite(
            keys, ("exclude_from_average", "top_k"), "average, not positive_class", ()
        )
    else:
        yield from reject_without_prerequisite(keys, ("costs", "prevalence"), _POSITIVE_CLASS, ())
        for index, segment in enumerate(config.segments):
            if not is_false(segment.get("fairness")):
                yield from reject_without_prerequisite(segment, ["fairness"], _POSITIVE_CLASS, ("segments", index))
    if config.task_type is TaskType.MULTILABEL:
        yield from check_unsupported(keys, ("positive_class", "top_k"), "task: multilabel", ())
    for label in _find_repeated([str(label).strip() for label in as_list(keys.get("classes"))]):
        yield ConfigValueError("class-repeated", t"{label:quoted} is listed twice.", key=("classes",))
    if str(as_section(keys.get("costs")).get("false_negative")).lower() == "value":
        for name in (name for name, source in config.sources.items() if "value" not in source):
            message = t"false_negative: value needs a value column in the source {name:quoted}."
            yield ConfigValueError("key-needs-other", message, key=("costs", "false_negative"))


def check_subject(config: RawConfig) -> Violations:
    sources, name = config.sources, config.keys.get("subject")
    if name is None and len(sources) > 1:
        message = t"with several sources, set subject to the one that the report is about: {sources:list}."
        yield ConfigValueError("subject-missing", message, key=("sources",))
    if isinstance(name, str) and sources and name not in sources:
        message = t"{name:quoted} is not among the sources.{format_suggestion(name, sources)}"
        yield ConfigValueError("source-unknown", message, key=("subject",))
    if LAST_PASSED in sources:
        message = t"gates use the name {LAST_PASSED} for the archive. Rename the source."
        yield ConfigValueError("source-name-reserved", message, key=("sources", LAST_PASSED))
    if "counts" in config.subject:
        yield from reject_without_prerequisite(
            config.keys, ("segments", "period"), "rows, and the subject has only counts", ()
        )
    for title in _find_repeated(config.segment_names):
        message = t"two segments are called {title:quoted}. Give one a name."
        yield ConfigValueError("segment-repeated", message, key=("segments",))


def _find_repeated(names: list[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
