"""What a build writes: descriptive text, report files and the archive."""

from typing import Annotated, Literal

from cmreport.config.constants import OutputFormat
from cmreport.config.fields import CASE_INSENSITIVE, Colour, FileName, Name, Names, Text, accept_single_item
from cmreport.config.models.base import Section, define_key

_Format = Annotated[OutputFormat, CASE_INSENSITIVE]


class About(Section):
    model: Text | None = define_key("The model's name and version.")
    purpose: Text | None = define_key("What the model is for.")
    rationale: Text | None = define_key("Why this metric was chosen.")
    owner: Text | None = define_key("Who answers for the model.")
    intended_use: Text | None = define_key("Where, and by whom, the model is meant to be used.")
    population: Text | None = define_key("Which cases the data covers.")
    reference_standard: Text | None = define_key("How the actual labels were established.")
    limitations: Text | None = define_key("What this evaluation does not show.")
    sign_off: Names = define_key("Roles that each get a line for name, date and signature.", ())


class Output(Section):
    dir: Name | None = define_key("The directory to write to. Default: reports, under the current directory.")
    name: FileName | None = define_key("The start of each file's name. Default: the config's name.")
    templates: Names = define_key("report, summary, or paths of your own templates.", ("report",), min_length=1)
    formats: Annotated[tuple[_Format, ...], accept_single_item(_Format)] = define_key(
        "The formats to write.", ("html", "pdf")
    )
    paper: Annotated[Literal["a4", "letter"], CASE_INSENSITIVE] = define_key("The PDF's paper size.", "a4")
    logo: Name | None = define_key("A PNG, JPEG or SVG file for the first page.")
    accent: Colour = define_key("The colour of headings and charts.", "#0b5394")


class ArchiveConfig(Section):
    path: Name = define_key("The directory that keeps every run.", ...)
    signing_key: Name | None = define_key("A PEM file with the Ed25519 private key that signs each run.")
