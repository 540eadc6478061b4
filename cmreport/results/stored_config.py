"""Restores the config of a stored record, without the rules that apply to new configs."""

from functools import lru_cache

from cmreport.config import Config
from cmreport.config.loader import resolve_stored_text
from cmreport.results.record import StoredConfig


def restore_config(stored: StoredConfig) -> Config:
    if stored["resolved"] is None:
        return _restore_format_1_config(stored["text"], tuple(stored["vars"].items()))
    return Config.model_validate(stored["resolved"])


@lru_cache(maxsize=8)  # parsing YAML takes as long as verifying a run
def _restore_format_1_config(text: str, variables: tuple[tuple[str, str], ...]) -> Config:
    return Config.model_validate(resolve_stored_text(text, dict(variables)))
