"""Renders templates in Jinja's sandbox."""

import pickle
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.bccache import Bucket
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cmreport.exceptions import CmreportError, format_suggestion
from cmreport.rendering.context import FILTERS, build_context
from cmreport.rendering.resources import BUILT_IN_DIRECTORY
from cmreport.rendering.templates import ReportTemplate, TemplateDirectory
from cmreport.results.record import ResultsRecord
from cmreport.utils.version import __version__
lazy from cmreport.rendering.assets import inline_assets
lazy from cmreport.rendering.markdown import escape_markdown

_BUILT_IN_PREFIX = "builtin/"


class _TemplateLoader(jinja2.BaseLoader):
    """Loads "builtin/NAME" from the package, and any other name from the user's directory."""

    def __init__(self, directory: TemplateDirectory | None) -> None:
        self._directory = directory

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        directory, name = self._directory, template
        if directory is None or template.startswith(_BUILT_IN_PREFIX):
            directory, name = TemplateDirectory(BUILT_IN_DIRECTORY), template.removeprefix(_BUILT_IN_PREFIX)
        try:
            return directory.read_text(name), template, lambda: True
        except CmreportError as error:
            raise jinja2.TemplateNotFound(template, str(error)) from None


class BytecodeCache(jinja2.FileSystemBytecodeCache):
    """Treats a truncated or unwritable cache file as a cache miss."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


class _StrictUndefined(jinja2.StrictUndefined):
    """Names a missing results field without Python's type names."""

    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        is_field = isinstance(self._undefined_obj, dict) and not self._undefined_hint
        return f"there is no {self._undefined_name!r}" if is_field else super()._undefined_message


def _create_environment(directory: TemplateDirectory | None = None, **options: Any) -> jinja2.Environment:
    options = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True, "undefined": _StrictUndefined} | options
    environment = ImmutableSandboxedEnvironment(loader=_TemplateLoader(directory), **options)
    environment.filters |= FILTERS
    return environment


def _create_bytecode_cache() -> BytecodeCache | None:
    """Use Jinja's per-user directory: files inside the package would remain after it is uninstalled."""
    with suppress(OSError, RuntimeError):  # there is no safe directory
        versions = f"{__version__}-{jinja2.__version__}-{sys.implementation.cache_tag}"
        return BytecodeCache(pattern=f"cmreport-{versions}-%s")
    return None


@cache
def get_built_in_environment() -> jinja2.Environment:
    return _create_environment(bytecode_cache=_create_bytecode_cache())


@cache
def _get_markdown_environment() -> jinja2.Environment:
    return _create_environment(
        autoescape=False, finalize=escape_markdown, keep_trailing_newline=True, bytecode_cache=_create_bytecode_cache()
    )


def render_markdown(record: ResultsRecord) -> str:
    template = _get_markdown_environment().get_template(f"{_BUILT_IN_PREFIX}summary.md.j2")
    return template.render(build_context(record, for_pdf=False))


class TemplateRenderer:
    """Renders one template. Construction compiles it, and raises CmreportError if it is invalid."""

    def __init__(self, template: ReportTemplate) -> None:
        self.template, self._directory = template, template.directory
        self._name = (
            f"{_BUILT_IN_PREFIX}{template.name}.html.j2" if template.is_built_in else Path(template.reference).name
        )
        self._environment = _create_environment(self._directory) if self._directory else get_built_in_environment()
        self._page, self._macros = self._load_templates()

    def render_html(self, record: ResultsRecord, for_pdf: bool = False) -> str:
        with self._translate_errors():
            context = build_context(record, for_pdf)
            html = self._page.render(context, show=self._macros.make_module(context))
            return inline_assets(html, self._directory) if self._directory else html

    def _load_templates(self) -> tuple[jinja2.Template, jinja2.Template]:
        with self._translate_errors():
            page, macros = map(self._environment.get_template, (self._name, f"{_BUILT_IN_PREFIX}macros.html.j2"))
            trees = [] if self.template.is_built_in else self._parse_with_ancestors(self._name)
        if len(trees) > 1:
            self._validate_blocks(trees[0], trees[1:])
        return page, macros

    def _validate_blocks(self, tree: nodes.Template, ancestors: list[nodes.Template]) -> None:
        """Reject a block that no ancestor defines, which Jinja would silently omit."""
        names = {block.name for ancestor in ancestors for block in ancestor.find_all(nodes.Block)}
        names |= {call.attr for call in tree.find_all(nodes.Getattr) if getattr(call.node, "name", "") == "self"}
        for block in tree.body:
            if isinstance(block, nodes.Block) and block.name not in names:
                name, suggestion = block.name, format_suggestion(block.name, names)
                raise CmreportError(
                    "unknown-block",
                    t"there is no block {name:quoted} to override.{suggestion}",
                    location=f"{self.template.reference}:{block.lineno}",
                )

    def _parse_with_ancestors(self, name: str) -> list[nodes.Template]:
        source, _, _ = _TemplateLoader(self._directory).get_source(self._environment, name)
        tree = self._environment.parse(source)
        parent = getattr(tree.find(nodes.Extends), "template", None)
        return [tree, *(self._parse_with_ancestors(parent.value) if isinstance(parent, nodes.Const) else ())]

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Report any exception from a user's template at the innermost line of the user's files."""
        try:
            yield
        except Exception as error:
            if self.template.is_built_in:
                raise
            code = error.code if isinstance(error, CmreportError) else "template-error"
            reason = getattr(error, "message", None) or str(error)
            raise CmreportError(code, t"{reason}", location=self._locate_error(error)) from None

    def _locate_error(self, error: Exception) -> str:
        frames = reversed(traceback.extract_tb(error.__traceback__))
        locations = (
            f"{frame.filename}:{frame.lineno}" for frame in frames if frame.filename in self.template.used_files
        )
        return str(Path(self.template.reference).parent / next(locations, self._name))
