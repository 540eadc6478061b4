"""Rules between keys. They read the untyped data, so that one run reports them together with invalid values."""

from collections.abc import Iterator
from typing import Any

from cmreport.config.errors import ConfigValueError
from cmreport.config.validation.gates import check_gates
from cmreport.config.validation.metrics import check_headline
from cmreport.config.validation.raw_config import RawConfig
from cmreport.config.validation.sources import check_sources
from cmreport.config.validation.task import check_subject, check_task


def find_rule_violations(data: dict[str, Any]) -> Iterator[ConfigValueError]:
    config = RawConfig(data)
    for check in (check_task, check_subject, check_headline, check_sources, check_gates):
        yield from check(config)
