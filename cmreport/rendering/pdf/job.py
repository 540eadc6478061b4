"""The input and output of one PDF conversion. Both cross a process boundary."""

from typing import NamedTuple


class PdfJob(NamedTuple):
    template_name: str
    html: str
    built_at: str
    attachments: dict[str, bytes]


class PdfResult(NamedTuple):
    content: bytes
    warnings: list[str]
