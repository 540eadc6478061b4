"""Embeds a template's stylesheets, images and fonts, so that the HTML is one file and the PDF loads nothing."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from html.parser import HTMLParser
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
lazy import mimetypes

lazy import tinycss2

from cmreport.exceptions import CmreportError
from cmreport.rendering.templates import TemplateDirectory
lazy from cmreport.rendering.logo import encode_data_url, encode_raster_image

_URL_ATTRIBUTES = {"src", "data", "poster", "background", "srcset", "href", "xlink:href"}
_BLOCK_DELIMITERS = {"{} block": "{}", "[] block": "[]", "() block": "()"}


class _Replacement(NamedTuple):
    line: int
    column: int
    length: int
    text: str


def inline_assets(html: str, directory: TemplateDirectory) -> str:
    parser = _AssetParser(_AssetEmbedder(directory))
    parser.feed(html)
    parser.close()
    line_starts = [0, *(match.end() for match in re.finditer("\n", html))]
    for line, column, length, text in reversed(parser.replacements):
        start = line_starts[line - 1] + column
        html = html[:start] + text + html[start + length :]
    return html


class _AssetEmbedder:
    """Resolves URLs relative to `base_path`, which is the page or a stylesheet."""

    def __init__(self, directory: TemplateDirectory, base_path: str = "") -> None:
        self._directory, self._base_path = directory, base_path

    def embed_url(self, url: str) -> str:
        if not url or url.startswith(("data:", "#")):
            return url
        path = self._resolve_url(url)
        media_type, content = mimetypes.guess_file_type(path)[0], self._directory.read_bytes(path)
        if media_type == "image/jpeg":
            return encode_raster_image(content)
        return encode_data_url(media_type or "application/octet-stream", content)

    def load_stylesheet(self, url: str) -> str:
        path = self._resolve_url(url)
        css = _AssetEmbedder(self._directory, path).embed_css(self._directory.read_text(path))
        return css.replace("</", r"<\/")

    def embed_css(self, css: str) -> str:
        return "".join(self._serialize_tokens(tinycss2.parse_component_value_list(css)))

    def _resolve_url(self, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme or parts.netloc:
            message = t"{url} is outside the template's directory. Reports use no network, so copy it there."
            raise CmreportError("asset-outside-directory", message)
        return str(PurePosixPath(self._base_path).parent / unquote(parts.path))

    def _serialize_tokens(self, tokens: Iterable[Any]) -> Iterator[str]:
        remaining = iter(tokens)
        for token in remaining:
            if token.type == "at-keyword" and token.lower_value == "import":
                yield self._embed_import([*iter(lambda: next(remaining, ";"), ";")])
            elif (url := _get_url(token)) is not None:
                yield tinycss2.serialize([token]) if url.startswith("data:") else f'url("{self.embed_url(url)}")'
            elif token.type == "function":
                yield f"{token.name}({''.join(self._serialize_tokens(token.arguments))})"
            elif delimiters := _BLOCK_DELIMITERS.get(token.type):
                yield delimiters[0] + "".join(self._serialize_tokens(token.content)) + delimiters[1]
            else:
                yield tinycss2.serialize([token])

    def _embed_import(self, prelude: list[Any]) -> str:
        target = tinycss2.parse_one_component_value(
            [token for token in prelude if token.type not in ("whitespace", "comment")][:1]
        )
        url = target.value if target.type == "string" else _get_url(target)
        if not url or url.startswith("data:"):
            return f"@import{tinycss2.serialize(prelude)};"
        media_query = tinycss2.serialize(prelude[prelude.index(target) + 1 :]).strip()
        return f"@media {media_query} {{{self.load_stylesheet(url)}}}" if media_query else self.load_stylesheet(url)


def _get_url(token: Any) -> str | None:
    if token.type == "function" and token.lower_name == "url":
        return next((argument.value for argument in token.arguments if argument.type == "string"), "")
    return token.value if token.type == "url" else None


class _AssetParser(HTMLParser):
    """Collects the replacements that embed each referenced file."""

    def __init__(self, embedder: _AssetEmbedder) -> None:
        super().__init__()
        self.replacements: list[_Replacement] = []
        self._embedder, self._is_in_style = embedder, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes, source_text = {name: value or "" for name, value in attrs}, self.get_starttag_text() or ""
        relations, url = attributes.get("rel", "").lower().split(), attributes.get("href", "")
        self._is_in_style = tag == "style"
        if "attachment" in relations:
            raise CmreportError("template-attachment", t"a template cannot attach {url} to a report.")
        if tag == "link" and "stylesheet" in relations and not url.startswith("data:"):
            media = f' media="{escape(attributes["media"])}"' if "media" in attributes else ""
            self._replace(source_text, f"<style{media}>{self._embedder.load_stylesheet(url)}</style>")
            return
        embedded = {name: self._embed_attribute(tag, name, value) for name, value in attributes.items()}
        if embedded != attributes:
            attribute_text = "".join(f' {name}="{escape(value)}"' for name, value in embedded.items())
            self._replace(source_text, f"<{tag}{attribute_text}{'/>' if source_text.endswith('/>') else '>'}")

    def handle_endtag(self, tag: str) -> None:
        self._is_in_style = False

    def handle_data(self, data: str) -> None:
        if self._is_in_style:
            self._replace(data, self._embedder.embed_css(data))

    def _replace(self, source_text: str, text: str) -> None:
        self.replacements.append(_Replacement(*self.getpos(), len(source_text), text))

    def _embed_attribute(self, tag: str, name: str, value: str) -> str:
        if name == "style":
            return self._embedder.embed_css(value)
        return self._embedder.embed_url(value) if name in _URL_ATTRIBUTES and tag not in ("a", "area") else value
