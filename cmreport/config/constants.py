"""Constants that several packages share. The command imports this module at start-up, so it has no dependency."""

from typing import Literal, get_args

OutputFormat = Literal["html", "pdf", "md", "json", "junit"]
OUTPUT_FORMATS: tuple[str, ...] = get_args(OutputFormat)
BUILT_IN_TEMPLATES = ("report", "summary")
CROSSED_SEGMENT_SEPARATOR = " × "
EMPTY_LIST = "[]"  # as `truth.absent`, a multilabel case without labels
