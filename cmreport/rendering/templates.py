"""Finds report templates by name, and confines a user's template to its directory."""

import re
from collections.abc import Sequence
from pathlib import Path

from cmreport.config.constants import BUILT_IN_TEMPLATES as BUILT_IN_TEMPLATES
from cmreport.exceptions import CmreportError, ConfigKey, format_suggestion


class TemplateDirectory:
    """The only files that a template can read."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.used_files: dict[str, Path] = {}  # by relative path

    def read_bytes(self, name: str) -> bytes:
        path = (self.path / name).resolve()
        if not path.is_relative_to(self.path):
            raise CmreportError(
                "asset-outside-directory", t"{name} is outside the template's directory. Copy it there."
            )
        if not path.is_file():
            raise CmreportError("asset-not-found", t"{name} is not in the template's directory.")
        self.used_files[path.relative_to(self.path).as_posix()] = path
        return path.read_bytes()

    def read_text(self, name: str) -> str:
        try:
            return self.read_bytes(name).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise CmreportError("asset-encoding", t"{name} is not UTF-8 text. Save it in that encoding.") from None


class ReportTemplate:
    """`reference` is `report`, `summary`, or the path of a user's template."""

    def __init__(self, reference: str, base_directory: Path = Path()) -> None:
        self.reference, self.is_built_in = reference, reference in BUILT_IN_TEMPLATES
        self.path = base_directory / reference
        self.name = re.sub(r"(\.html?)?(\.(j2|jinja2?))?$", "", self.path.name)
        self.directory = None if self.is_built_in else TemplateDirectory(self.path.parent)

    @property
    def used_files(self) -> dict[str, Path]:
        """The user's files that have been read so far."""
        return self.directory.used_files if self.directory else {}


def find_templates(references: Sequence[str], base_directory: Path, key: ConfigKey = ()) -> list[ReportTemplate]:
    templates = [ReportTemplate(reference, base_directory) for reference in dict.fromkeys(references)]
    folded_names = [template.name.casefold() for template in templates]
    for template in templates:
        if not template.is_built_in and not template.path.is_file():
            hint = format_suggestion(template.reference, BUILT_IN_TEMPLATES)
            message = t'the template "{template.reference}" is neither report, summary nor a file.{hint}'
            raise CmreportError("template-not-found", message, key=key)
        if folded_names.count(template.name.casefold()) > 1:
            message = t"two templates are called {template.name:quoted}, and would write the same files."
            raise CmreportError("template-name-repeated", message, key=key)
    return templates
