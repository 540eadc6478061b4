"""Builds one message from several."""

from collections.abc import Sequence
from string.templatelib import Template


def join_templates(separator: str, templates: Sequence[Template], max_count: int | None = None) -> Template:
    """Join the first `max_count` templates, and state the number of the others."""
    listed, joined = templates[:max_count], Template()
    for index, template in enumerate(listed):
        joined += Template(separator if index else "") + template
    remaining_count = len(templates) - len(listed)
    return joined + t" and {remaining_count:,} more" if remaining_count else joined
