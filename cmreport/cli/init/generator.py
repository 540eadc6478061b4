"""Writes inferred settings as a commented YAML config."""

import json
import re
from datetime import date
from pathlib import Path

from cmreport.cli.init.columns import ACTUAL_NAMES, PREDICTED_NAMES
from cmreport.cli.init.inference import infer_settings
from cmreport.cli.init.sample import DataSample
from cmreport.cli.init.settings import InitOptions, Setting
from cmreport.config import ConfigFile, parse_config
from cmreport.exceptions import CmreportError
from cmreport.readers.storage.names import remove_compression_extension
from cmreport.utils.formatting import escape_control_characters

_HEADER = "# Build it with: cmreport build CONFIG. Paths are relative to this file.\n"
_METRIC_COMMENT = "precision if false alarms hurt most, recall if misses do; f0.5, f1 or f2 for a balance"
_FOOTER = """
# missing: drop                           # leave out and count the rows that lack a label
# segments: [region]                      # find the groups that it serves worst
# period: {column: day, every: month}     # show the trend
# gates: [{metric: recall, min: 0.8}]     # exit with 3 when it is not good enough
# archive: archive                        # keep every run, for audits

output:
  templates: [report, summary]
"""
_OPTION_KEYS = ("positive_class", "actual", "predicted", "score", "threshold")


def generate_config(path: str, options: InitOptions) -> str:
    """Return a config for the data at `path`, with CHECK at each guess."""
    return _HEADER + _format_config(*_infer_settings(path, options)) + _FOOTER


def load_data_config(path: str, options: InitOptions, as_of: date | None = None) -> ConfigFile:
    """Return the config of a build from `path` alone. A guess is an error, since nobody reviews this config."""
    top_level, source = _infer_settings(path, options)
    if guess := next((setting for setting in (*top_level, *source) if setting.is_guess), None):
        option = f"--{guess.key.replace('_', '-')}"
        has_option = guess.key in _OPTION_KEYS and isinstance(guess.value, str)
        remedy = t"Set {option}" if has_option else t"Write a config with cmreport init"
        raise CmreportError(
            "setting-ambiguous", t"cannot infer {guess.key} ({guess.comment}). {remedy}.", location=path
        )
    text = _format_config(*([Setting(*each[:2]) for each in part if each.is_enabled] for part in (top_level, source)))
    return parse_config(text, Path(f"{_get_report_name(path)}.yaml"), as_of=as_of)


def _infer_settings(path: str, options: InitOptions) -> tuple[list[Setting], list[Setting]]:
    """Return the top-level settings and the source's."""
    if options.positive_class and options.average:
        raise CmreportError("keys-exclusive", "--positive-class and --average exclude each other. Keep one.")
    input_settings = [Setting("path", path), *options.list_settings("encoding")]
    # Validates the path and the encoding as a config would.
    probe = _format_config([Setting("average", "macro"), Setting("metric", "f1")], input_settings)
    input_config = parse_config(probe, Path("options")).config.sources["model"]
    header_candidates = [*filter(None, (options.actual, options.predicted)), *ACTUAL_NAMES, *PREDICTED_NAMES]
    task, source = infer_settings(DataSample(input_config, header_candidates), options)
    title, metric = Setting("title", _get_report_name(path)), Setting("metric", options.metric, _METRIC_COMMENT)
    return [title, *task, metric], input_settings + source


def _get_report_name(path: str) -> str:
    return re.sub(r"\.\w+$", "", remove_compression_extension(Path(path).name)) or "report"


def _format_config(top_level: list[Setting], source: list[Setting]) -> str:
    source_lines = (f"    {_format_setting(setting)}" for setting in source)
    return "\n".join([*map(_format_setting, top_level), "", "sources:", "  model:", *source_lines, ""])


def _format_setting(setting: Setting) -> str:
    line = f"{setting.key}: {_format_value(setting.value)}"
    if setting.comment:
        line += f"  # {'CHECK: ' if setting.is_guess else ''}{setting.comment}"
    return line if setting.is_enabled else f"# {line}"


def _format_value(value: str | dict[str, str]) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_format_value(key)}: {_format_value(item)}" for key, item in value.items()) + "}"
    if re.fullmatch(r"\w[\w./-]*", value) and value.lower() != "null":
        return value
    return escape_control_characters(json.dumps(value.replace("${", "$${"), ensure_ascii=False))  # JSON is valid YAML
