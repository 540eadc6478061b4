"""The top level of results.json."""

from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field, with_config

from cmreport.config.constants import OutputFormat
from cmreport.config.fields import COLOUR, FILE_NAME
from cmreport.results.evaluation import AnalysisResults
from cmreport.results.history import IsoDate
from cmreport.results.inputs import InputRecord

FORMAT_VERSION = 2  # incremented only for a change that older readers cannot parse
METHODS_VERSION = 3  # incremented when an interval, a test, a flag or a gate is computed differently


class Output(TypedDict):
    name: Annotated[str, Field(pattern=FILE_NAME)]
    templates: list[str]
    formats: list[OutputFormat]
    paper: Literal["a4", "letter"]
    accent: Annotated[str, Field(pattern=COLOUR)]
    logo: Annotated[str, Field(pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]*$")] | None


class BaseConfig(TypedDict):
    """A file of the `extends` chain. `file` is relative to the config's directory."""

    file: str
    text: str


class StoredConfig(TypedDict):
    """The config as typed. `resolved` has its bases merged and its vars and windows filled in; null in format 1."""

    file: str
    text: str
    vars: dict[str, str]
    bases: Annotated[list[BaseConfig], Field(default=[])]
    resolved: Annotated[dict[str, Any] | None, Field(default=None)]


class RunMetadata(TypedDict):
    """`number` is null without an archive. `date` is the window's last day, else the date given as `--as-of`."""

    number: Annotated[str, Field(pattern=r"^[0-9]{6,}$")] | None
    date: IsoDate | None
    as_of: IsoDate | None
    note: str | None


class Provenance(TypedDict):
    built_at: Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]
    report_id: Annotated[str, Field(pattern=r"^[0-9a-f]*$")]
    versions: dict[str, str]
    inputs: list[InputRecord]


@with_config(allow_inf_nan=False)
class ResultsRecord(AnalysisResults):
    """The results of one cmreport build."""

    format: Annotated[int, Field(ge=1)]
    methods: int
    title: str
    output: Output
    config: StoredConfig
    run: Annotated[RunMetadata, Field(default={"number": None, "date": None, "as_of": None, "note": None})]
    provenance: Provenance


def get_input_hashes(record: ResultsRecord) -> dict[str, str]:
    return {entry["path"]: entry["sha256"] for entry in record["provenance"]["inputs"]}
