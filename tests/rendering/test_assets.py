import base64
import io
import re
from pathlib import Path

import pytest
from helpers import capture_error, write_file
from PIL import Image

from cmreport.rendering.assets import inline_assets
from cmreport.rendering.templates import TemplateDirectory

DOT_URL = f'url("data:image/svg+xml;base64,{base64.b64encode(b"<svg/>").decode()}")'


def inline(html):
    write_file("look/images/dot).svg", "<svg/>")
    write_file("look/styles/main.css", "a { background: url('../images/dot).svg') }")
    return inline_assets(html, TemplateDirectory(Path("look")))


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        (r"a { b: URL(images/dot\).svg) }", f"a {{ b: {DOT_URL} }}"),
        ('a { b: image-set(url("images/dot).svg") 1x) }', f"a {{ b: image-set({DOT_URL} 1x) }}"),
        ('@import "styles/main.css"; b {}', f"a {{ background: {DOT_URL} }} b {{}}"),
        ("@import url(styles/main.css) print;", f"@media print {{a {{ background: {DOT_URL} }}}}"),
        ('a::after { content: "url(absent.png)" }', 'a::after { content: "url(absent.png)" }'),
        ("/* url(absent.png) */", "/* url(absent.png) */"),
    ],
)
def test_css_urls_are_embedded(css, expected):
    assert inline(f"<style>{css}</style>") == f"<style>{expected}</style>"


@pytest.mark.parametrize(
    ("html", "expected_code"),
    [
        ('<img src="../secret.txt">', "asset-outside-directory"),
        (r'<p style="background: \75rl(https://example.invalid/a.png)">', "asset-outside-directory"),
        ('<img src="absent.png">', "asset-not-found"),
        ('<link rel="attachment" href="styles/main.css">', "template-attachment"),
    ],
)
def test_invalid_reference(html, expected_code):
    assert capture_error(inline, html).code == expected_code


def test_cmyk_image_becomes_rgb():
    Path("look").mkdir()
    Image.new("CMYK", (4, 4), (0, 255, 255, 0)).save("look/red.jpg")
    (content,) = re.findall('base64,(.*)"', inline('<img src="red.jpg">'))
    assert Image.open(io.BytesIO(base64.b64decode(content))).getpixel((1, 1)) == pytest.approx((255, 0, 0), abs=3)
