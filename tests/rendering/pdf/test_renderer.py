import io
import os
import shutil
import subprocess

import pypdf
import pytest
from helpers import SEVEN, make_config, require_dependency, run_command, write_file
from PIL import Image

import cmreport
from cmreport.rendering.pdf.job import PdfJob
from cmreport.rendering.pdf.renderer import PdfRenderer

SUMMARY_PDF = {"templates": ["summary"], "formats": ["pdf"], "name": "a"}


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "logo.jpg"), ("RGBA", "logo.png")])
def test_pdf_with_a_raster_logo_is_valid_pdf_a(mode, name):
    verapdf = require_dependency(shutil.which("verapdf"), "veraPDF")
    Image.new(mode, (40, 40), (0, 255, 255, 100)).save(name)
    cmreport.build(make_config({"counts": SEVEN}, output=SUMMARY_PDF | {"logo": name}))
    command = [verapdf, "--flavour", "3a", "--format", "text", "reports/a.summary.pdf"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.split()[0] == "PASS"


@pytest.mark.parametrize("config_count", [1, 2])
def test_build_leaves_no_temporary_file(config_count, tmp_path):
    output = {"templates": ["summary"], "formats": ["pdf"]}
    paths = [
        write_file(f"{index}.yaml", make_config({"counts": SEVEN}, output=output)) for index in range(config_count)
    ]
    (tmp_path / "temporary").mkdir()
    run_command("build", *paths, env={"TMPDIR": str(tmp_path / "temporary")})
    assert [name for name in os.listdir("temporary") if not name.startswith("_jinja2")] == []


def test_trailing_space_does_not_break_a_line_after_its_first_word():
    html = "".join(f'<p style="width: {width}px">Hamming loss at most 0.1%\n</p>' for width in range(160, 260))
    content, _ = PdfRenderer().render(PdfJob("test", html, "2027-01-01T00:00:00Z", {}))
    pages = pypdf.PdfReader(io.BytesIO(content)).pages
    lines = {line.strip() for page in pages for line in page.extract_text().splitlines()}
    assert "Hamming loss at most 0.1%" in lines
    assert "Hamming" not in lines
