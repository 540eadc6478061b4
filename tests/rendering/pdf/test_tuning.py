"""The command renders in a tuned subprocess, and the API in its own process. Both must write the same bytes."""

from pathlib import Path

import pypdf
import pytest
from fontTools.ttLib import TTFont
from helpers import ROOT, SEVEN, make_config, run_command, write_file
from PIL import Image

import cmreport

WEB_FONT_TEMPLATE = """{% extends "builtin/summary.html.j2" %}
{% block head %}<style>@font-face { font-family: Web; src: url(web.woff) } h1 { font-family: Web }</style>{% endblock %}
"""


@pytest.fixture(autouse=True)
def fixed_build_time(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")


def build_with_command_and_api(config_path, file_name):
    run_command("build", config_path, "--out", "command")
    cmreport.build(config_path, "api")
    return [Path(directory, file_name).read_bytes() for directory in ("command", "api")]


def test_contents_have_the_page_numbers_of_all_layout_passes():
    rows = [f"{'ab'[index % 2]},{index / 60},{index % 20},2026-{index % 12 + 1:02}-01" for index in range(60)] * 10
    write_file("data.csv", "\n".join(["actual,score,site,day", *rows]))
    keys = {"segments": ["site"], "period": {"column": "day"}, "gates": [{"metric": "recall", "min": 0.1}]}
    config = make_config({"path": "data.csv", "score": "score", "threshold": 0.5}, positive_class="a", **keys)
    from_command, from_api = build_with_command_and_api(write_file("a.yaml", config), "a.pdf")
    assert "Contents" in pypdf.PdfReader("command/a.pdf").pages[1].extract_text()
    assert from_command == from_api


def test_deferred_imports_still_decode_images_and_web_fonts():
    Image.new("RGBA", (40, 40), (0, 255, 255, 100)).save("logo.png")
    with TTFont(ROOT / "templates/fonts/Inter-Regular.otf") as font:
        font.flavor = "woff"
        font.save("web.woff")
    write_file("web.html.j2", WEB_FONT_TEMPLATE)
    config = make_config({"counts": SEVEN}, output={"logo": "logo.png", "templates": ["web.html.j2"]})
    from_command, from_api = build_with_command_and_api(write_file("a.yaml", config), "a.web.pdf")
    assert from_command == from_api
