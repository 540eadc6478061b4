"""The options of a build. This module imports no engine, so that the command can use it before it forks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cmreport.exceptions import CmreportError
lazy from cmreport.config import ConfigFile

DEFAULT_OUTPUT_DIRECTORY = Path("reports")


@dataclass(frozen=True)
class BuildOptions:
    output_directory: Path | None = None
    formats: Sequence[str] = ()
    note: str | None = None
    accepted: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.accepted is not None and not self.accepted.strip():
            raise CmreportError("accept-empty", "--accept is empty. Pass the reason for the new baseline.")

    def get_output_directory(self, file: ConfigFile) -> Path:
        configured = file.config.output.dir
        return self.output_directory or (file.resolve_path(configured) if configured else DEFAULT_OUTPUT_DIRECTORY)

    def get_formats(self, file: ConfigFile) -> Sequence[str]:
        return self.formats or file.config.output.formats
