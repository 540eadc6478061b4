"""The results in plain language, shared by HTML, PDF, Markdown and the terminal. Each module covers one topic."""

from cmreport.rendering.narrator.facts import FactNarrator
from cmreport.rendering.narrator.headline import HeadlineNarrator
from cmreport.rendering.narrator.verdict import VerdictNarrator


class ReportNarrator(VerdictNarrator, HeadlineNarrator, FactNarrator):
    """The `say` object of templates. Methods that are not named verb_noun are documented in docs/templates.md."""
