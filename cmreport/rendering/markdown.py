"""Escapes text for Markdown."""

import re

from cmreport.rendering.labels import LEFT_TO_RIGHT_MARK
from cmreport.utils.formatting import escape_control_characters

_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~#!$]|:(?=\S)|(?<=www)\.")
_MENTION = re.compile(r"[@#](?=\w)")


def escape_markdown(value: object) -> str:
    """Return `value` as one line without markup, link, mention or control character."""
    parts = " ".join(str(value).split()).split(LEFT_TO_RIGHT_MARK)
    text = _SYNTAX.sub(r"\\\g<0>", LEFT_TO_RIGHT_MARK.join(map(escape_control_characters, parts)))
    return _MENTION.sub("\\g<0>\u2060", text)  # a backslash does not prevent a mention; a word joiner does
