"""Conditions on a metric: gates, and the requirements of a selected threshold."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import CASE_INSENSITIVE, Name, Number, validate_limit_order
from cmreport.config.models.base import Section, define_key
from cmreport.metrics.registry import find_metric, normalize_metric_name

LAST_PASSED = "last_passed"


def _normalize_unless_alias(name: str) -> str:
    metric, lowercase_name = find_metric(name), name.strip().lower()
    return lowercase_name if metric and lowercase_name in metric.aliases else normalize_metric_name(name)


MetricName = Annotated[str, AfterValidator(normalize_metric_name)]


class MetricSection(Section):
    typed_metric: Annotated[str, AfterValidator(_normalize_unless_alias)] = define_key(
        "A metric's name, such as precision, recall, f0.5, f1 or f2.", ..., alias="metric"
    )

    @cached_property
    def metric(self) -> str:
        """The name in the results. `typed_metric` keeps an alias such as sensitivity."""
        return normalize_metric_name(self.typed_metric)


class Requirement(MetricSection):
    min: Number | None = define_key("The lowest value that passes.")
    max: Number | None = define_key("The highest value that passes.")

    @property
    def limits(self) -> list[float]:
        return [limit for limit in (self.min, self.max) if limit is not None]

    @model_validator(mode="after")
    def _validate_limits(self) -> Self:
        validate_limit_order(self.min, self.max)
        if metric := find_metric(self.metric):
            for limit in self.limits:
                if not metric.minimum <= limit <= metric.maximum:
                    bounds = f"[{metric.minimum:g}, {metric.maximum:g}]"
                    raise _make_range_error(f"the limit for {metric.name}", bounds, limit)
        return self


class Gate(Requirement):
    no_worse_than: Name | None = define_key("Another source, or last_passed in the archive.")
    margin: Number = define_key("How much worse still passes, in the metric's own units.", 0.0, ge=0)
    min_ratio: Number | None = define_key("With each: the lowest value over the highest.", gt=0, le=1)
    max_difference: Number | None = define_key("With each: the highest value minus the lowest.", ge=0)
    confident: bool = define_key("Pass only if the whole interval clears the limit.", False)
    significant: bool = define_key("Fail only if the whole interval exceeds the limit.", False)
    each: Name | None = define_key("Judge every value of this segment, or every period or class.")
    period: Annotated[Literal["latest"], CASE_INSENSITIVE] | None = define_key("Judge only the latest period.")
    min_cases: int = define_key("Do not judge where the metric uses fewer cases.", 0, ge=0)
    severity: Annotated[Literal["fail", "warn"], CASE_INSENSITIVE] = define_key(
        "warn leaves the verdict and the exit code unchanged.", "fail"
    )

    @model_validator(mode="after")
    def _validate_satisfiable(self) -> Self:
        if not (metric := find_metric(self.metric)):
            return self
        extremes = {"min": metric.maximum, "max": metric.minimum, "min_ratio": 1, "max_difference": 0}
        for name, extreme in extremes.items():
            if self.confident and getattr(self, name) == extreme:
                raise ConfigValueError(
                    "gate-unsatisfiable", t"{name}={extreme:exact} with confident=true is unsatisfiable."
                )
        span = metric.maximum - metric.minimum
        for name, difference in {"margin": self.margin, "max_difference": self.max_difference}.items():
            if difference and difference >= span:
                raise _make_range_error(f"{name} for {metric.name}", f"[0, {span:g})", difference)
        return self


def _make_range_error(description: str, bounds: str, limit: float) -> ConfigValueError:
    hint = t" For {limit:exact}%, write {limit / 100:g}." if 1 <= limit <= 100 else ""
    return ConfigValueError("limit-out-of-range", t"{description} must be in {bounds}; got {limit:exact}.{hint}")
