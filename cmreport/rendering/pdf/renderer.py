"""Converts HTML to PDF/A-3a with WeasyPrint, without access to files or the network."""

import re
import unicodedata
import zlib
from datetime import datetime
from typing import Any

import pydyf
import weasyprint
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import FatalURLFetchingError, URLFetcher

from cmreport.exceptions import CmreportError
from cmreport.rendering.pdf.job import PdfJob, PdfResult
from cmreport.rendering.resources import BUILT_IN_DIRECTORY
from cmreport.utils.messages import render_message

_PDF_VARIANT = "pdf/a-3a"
_FONT_WEIGHTS = {"Regular": 400, "SemiBold": 600}
_SUMMARY_FONT_PERCENTAGES = (102, 95, 88, 80, 72, 62, 50)  # tried in order until the summary fits one page
_SUMMARY_ONLY_RULE = ".summary ~ * { display: none !important }"  # each attempt lays out one page, not all
# Where only its trailing space overflows a line, WeasyPrint breaks that line after its first word.
_TRAILING_SPACE = re.compile(r"(?<![ \n])[ \n]++(?=</(?:p|td|th|div|li|h\d)>|<br>)")
_CJK_NAME_PREFIXES = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")


class PdfRenderer:
    def __init__(self) -> None:
        self._font_config = _create_font_config()

    def render(self, job: PdfJob) -> PdfResult:
        content, missing_characters = self._write_pdf(job)
        if not missing_characters:
            return PdfResult(content, [])
        # The replacement glyph is unreadable, and is not valid PDF/A.
        html = re.sub(f"[{re.escape(missing_characters)}]", lambda match: f"[{_format_code_point(match[0])}]", job.html)
        content, _ = self._write_pdf(job._replace(html=html))
        return PdfResult(content, [_format_font_warning(missing_characters)])

    def _write_pdf(self, job: PdfJob) -> tuple[bytes, str]:
        """Return the PDF, and the characters that no font has."""
        built_at = datetime.fromisoformat(job.built_at)
        attachments = [
            weasyprint.Attachment(string=data, name=name, created=built_at, modified=built_at, relationship="Source")
            for name, data in job.attachments.items()
        ]
        try:
            document = self._lay_out_document(job.html)
            document.metadata.created = document.metadata.modified = job.built_at
            document.metadata.lang = document.metadata.lang or "en"
            document.metadata.attachments = []
            content = document.write_pdf(pdf_variant=_PDF_VARIANT, attachments=attachments, finisher=_finish_streams)
        except FatalURLFetchingError as error:
            message = t"a report may load only files in its template's directory. {str(error)}"
            raise CmreportError("asset-outside-directory", message, location=job.template_name) from None
        code_points = {code_point for font in document.fonts.values() for code_point in font.missing}
        return content, "".join(map(chr, sorted(code_points)))

    def _lay_out_document(self, html: str) -> Any:
        html = _TRAILING_SPACE.sub("", html)
        # A template's own fonts must not leak into the next report.
        font_config = _create_font_config() if "@font-face" in html else self._font_config

        def lay_out(*css_texts: str) -> Any:
            page = weasyprint.HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"}, fail_on_errors=True))
            stylesheets = [weasyprint.CSS(string=text) for text in css_texts]
            return page.render(font_config=font_config, stylesheets=stylesheets, pdf_variant=_PDF_VARIANT)

        if _fits_first_page(document := lay_out()):
            return document
        rules = [f".summary {{ font-size: {percentage}% !important }}" for percentage in _SUMMARY_FONT_PERCENTAGES]
        fitting_rules = (rule for rule in rules if _fits_first_page(lay_out(rule, _SUMMARY_ONLY_RULE)))
        return lay_out(next(fitting_rules, rules[-1]))


def _fits_first_page(document: Any) -> bool:
    return not any("summary-end" in page.anchors for page in document.pages[1:])


def _create_font_config() -> Any:
    """Register the bundled typeface, so that lines break alike on every machine."""
    font_config = FontConfiguration()
    rules = (
        f"@font-face {{ font-family: 'cmreport Inter'; font-weight: {weight}; src: url(Inter-{style}.otf) }}"
        for style, weight in _FONT_WEIGHTS.items()
    )
    weasyprint.CSS(string="".join(rules), base_url=str(BUILT_IN_DIRECTORY / "fonts"), font_config=font_config)
    return font_config


def _finish_streams(_: Any, pdf: Any) -> None:
    for pdf_object in pdf.objects:
        _finish_stream(pdf_object)
    add_object = pdf.add_object  # the largest stream, which holds the tags, is added only while the file is written
    pdf.add_object = lambda pdf_object: add_object(_finish_stream(pdf_object))


def _finish_stream(pdf_object: Any) -> Any:
    if isinstance(pdf_object, pydyf.Stream):
        if "Interpolate" in pdf_object.extra:  # WeasyPrint enables it for every raster image, and PDF/A forbids it
            pdf_object.extra["Interpolate"] = "false"
        if pdf_object.compress:
            _compress_stream(pdf_object)
    return pdf_object


def _compress_stream(stream: Any) -> None:
    """pydyf would compress at level 9, and again for the file's identifier, which takes five times as long."""
    content = pydyf.Stream(stream.stream).data.partition(b"\nstream\n")[2].removesuffix(b"\nendstream")
    stream.stream, stream.compress = [zlib.compress(content)], False
    stream.extra = stream.extra | {"Filter": "/FlateDecode"}


def _format_code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def _get_font_package(character: str) -> str:
    if unicodedata.name(character, "").startswith(_CJK_NAME_PREFIXES):
        return "fonts-noto-cjk"
    return "fonts-noto-color-emoji" if 0x1F000 <= ord(character) < 0x20000 else "fonts-noto-core"


def _format_font_warning(characters: str) -> str:
    code_points, packages = map(_format_code_point, characters), sorted(set(map(_get_font_package, characters)))
    return render_message(t"no font has {code_points:list:5}, so the PDF shows code points. Install {packages:list}.")
