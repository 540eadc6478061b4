"""The examples and the extreme cases, as pdfplumber, veraPDF and Chromium see them."""

import contextlib
import os
import shutil
import subprocess
import warnings
from importlib.util import find_spec
from itertools import pairwise

import extremes
import jsonschema
import pdfplumber
import pytest
from helpers import ROOT, SEVEN, SEVEN_CSV, make_config, read_json, require_dependency, run_command, write_file
lazy from playwright.sync_api import sync_playwright

import cmreport
from cmreport.results.serialization import get_results_schema

pytestmark = pytest.mark.xdist_group("pages")
EXAMPLE_NAMES = ["fraud", "digits", "loans", "scans", "claims", "topics", "spam-board"]  # one of each layout
EXAMPLES = [ROOT / "configs" / f"{name}.yaml" for name in EXAMPLE_NAMES]
EXTREME_CASES = {function.__name__.removeprefix("make_"): function for function in extremes.ALL}
NAMES = [*EXAMPLE_NAMES, *EXTREME_CASES]
# The PDFs of these have no layout that another case lacks.
HTML_ONLY_NAMES = {
    "three_classes",
    "thousand_classes",
    "long_tail",
    "top_k",
    "one_class",
    "constant_score",
    "tied_ratings",
}
PDF_NAMES = [name for name in NAMES if name not in HTML_ONLY_NAMES]
PAGE_MARGIN = 35


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    for path in EXAMPLES:
        cmreport.build(path, directory)
    for name, make_case in EXTREME_CASES.items():
        # A missing font gives a warning.
        with contextlib.chdir(tmp_path_factory.mktemp("data")), warnings.catch_warnings(action="ignore"):
            config = make_case()
            if "archive" in config:
                cmreport.build(config | {"output": {"formats": ["json"]}})
            formats = ["html"] if name in HTML_ONLY_NAMES else ["html", "pdf"]
            cmreport.build(config | {"output": {"name": name, "formats": formats}}, directory)
    return directory


def find_overlapping_characters(page):
    boxes = sorted(
        (round(char["bottom"]), char["x0"], char["x1"], char["text"])
        for char in page.chars
        if char["upright"] and char["text"].isalnum() and char["text"].isascii()
    )
    return [(a, b) for a, b in pairwise(boxes) if a[0] == b[0] and a[2] - b[1] > 2]


def read_page_texts(path):
    with pdfplumber.open(path) as pdf:
        return [" ".join(page.extract_text().split()) for page in pdf.pages]


@pytest.mark.parametrize("name", PDF_NAMES)
def test_pdf_has_no_clipped_or_overlapping_text_and_no_blank_page(output_directory, name):
    record, paths = read_json(output_directory / f"{name}.results.json"), [*output_directory.glob(f"{name}.*pdf")]
    jsonschema.validate(record, get_results_schema())
    assert paths
    for path in paths:
        with pdfplumber.open(path) as pdf:
            assert (len(pdf.pages) == 1) == (path.name != f"{name}.pdf")
            assert "Read with care" in pdf.pages[0].extract_text()
            for page in pdf.pages:
                words = page.extract_words()
                assert record["provenance"]["report_id"] in [word["text"] for word in words]
                assert len(page.extract_text_lines()) > 4  # lines, because the config listing has few words in each
                assert min(word["x0"] for word in words) > PAGE_MARGIN
                assert max(word["x1"] for word in words) < page.width - PAGE_MARGIN
                assert find_overlapping_characters(page) == []


def test_matrix_keeps_counts_of_millions_on_one_line(output_directory):
    counts = read_json(output_directory / "millions_in_segments.results.json")["sources"]["model"]["counts"]
    with pdfplumber.open(output_directory / "millions_in_segments.pdf") as pdf:
        assert f"{counts['tn']:,.0f}" in [word["text"] for word in pdf.pages[0].extract_words()]


def test_pdf_is_valid_pdf_a(output_directory):
    command = [require_dependency(shutil.which("verapdf"), "veraPDF"), "--flavour", "3a", "--format", "text"]
    paths = [
        output_directory / f"{name}.pdf"
        for name in ("loans", "many_scripts", "thirty_long_identifiers", "topics.summary")
    ]
    lines = subprocess.run([*command, *paths], capture_output=True, text=True).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["PASS"] * len(paths)


def test_heat_map_of_forty_classes_labels_its_rows(output_directory):
    text = " ".join(read_page_texts(output_directory / "forty_classes_with_missing_predictions.pdf"))
    assert "40. intent 39" in text


def test_first_page_has_twelve_long_labels_in_full(output_directory):
    text = read_page_texts(output_directory / "twelve_long_labels.pdf")[0]
    assert [index for index in range(12) if f"variant {index} " not in text] == []


def test_sign_off_is_on_the_last_page(output_directory):
    assert "Signature" in read_page_texts(output_directory / "fraud.pdf")[-1]


def test_truncated_period_table_keeps_the_worst_period(output_directory):
    record = read_json(output_directory / "every_feature.results.json")
    periods = record["sources"][record["subject"]]["periods"]
    worst = min(periods, key=lambda day: periods[day]["metrics"]["f2"]["value"] or 1)
    assert f" {worst} {periods[worst]['cases']} " in " ".join(read_page_texts(output_directory / "every_feature.pdf"))


def test_window_and_run_number_are_on_every_page():
    write_file("data.csv", SEVEN_CSV)
    config = make_config(window={"from": "2026-11-01", "to": "2026-11-30"}, archive="archive")
    cmreport.build(write_file("a.yaml", config))
    assert {"1 to 30 November 2026 · Run 000001" in text for text in read_page_texts("reports/a.pdf")} == {True}


def test_character_without_a_font_is_shown_as_its_code_point():
    no_fonts = {"FONTCONFIG_FILE": str(write_file("fonts.conf", "<fontconfig/>").resolve())}
    config = make_config({"counts": SEVEN}, title="Odd \U00013000 one", output={"templates": ["summary"]})
    process = run_command("build", write_file("a.yaml", config), env=no_fonts)
    assert "Odd [U+13000] one" in read_page_texts("reports/a.summary.pdf")[0]
    assert "fonts-noto" in process.stderr


@pytest.fixture(scope="module")
def browser():
    path = require_dependency(find_spec("playwright") and shutil.which("chromium"), "Playwright and Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.mark.parametrize("name", NAMES)
def test_html_is_self_contained_and_fits_the_screen(output_directory, browser, name):
    path, urls = min(output_directory.glob(f"{name}.*html")), []
    with browser.new_page(offline=True) as page:
        page.on("request", lambda request: urls.append(request.url))
        page.goto(path.as_uri())
        assert urls == [path.as_uri()]
        assert page.evaluate("document.scripts.length") == 0
        for width in (1440, 800, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(
    ("name", "width", "scheme"),
    [
        ("every_gate_option", 1440, "light"),
        ("loans", 390, "dark"),
        ("digits", 1440, "dark"),
        ("twelve_long_labels", 390, "light"),
    ],
)
def test_html_has_no_accessibility_violation(output_directory, browser, name, width, scheme):
    axe = require_dependency(os.environ.get("CMREPORT_TEST_AXE"), "the path of axe.min.js")
    with browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True) as page:
        page.goto((output_directory / f"{name}.html").as_uri())
        page.add_script_tag(path=axe)
        violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    assert [(violation["id"], violation["nodes"][0]["html"]) for violation in violations] == []


def test_contents_stay_in_view_on_a_desktop(output_directory, browser):
    with browser.new_page(viewport={"width": 1440, "height": 800}, offline=True) as page:
        page.goto((output_directory / "fraud.html").as_uri() + "#provenance")
        assert 0 <= page.locator("nav").bounding_box()["y"] < 100
