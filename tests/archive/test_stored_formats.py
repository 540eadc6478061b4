"""The archives of each released format still open, verify, render and accept new runs."""

import shutil
from pathlib import Path

import jsonschema
import pypdf
import pytest
from archive_helpers import (
    ARCHIVE,
    build_run,
    find_difference_codes,
    find_differences,
    invoke_command,
    make_recall_csv,
    read_history_entries,
    rewrite_run,
)
from helpers import ROOT, read_json, write_file

from cmreport.archive.loader import load_results
from cmreport.pipeline.render import render_stored_results
from cmreport.rendering.pdf.service import PdfService
from cmreport.results.serialization import get_results_schema

STORED = ROOT / "tests/stored"
PUBLIC_KEY = """-----BEGIN PUBLIC KEY-----
MCowBQYDK2VwAyEAH3lwwyAUcr/g4LcIw2W+OQZK8c3jjbFgLPYUbDoS0b0=
-----END PUBLIC KEY-----
"""
for_each_archive = pytest.mark.parametrize("archive", sorted(STORED.iterdir()), ids=lambda path: path.name)


@for_each_archive
def test_archive_and_its_pdfs_verify(archive):
    paths = [archive, *archive.glob("*/data/reports/*.pdf")]
    assert [
        difference for path in paths if not path.name.endswith(".summary.pdf") for difference in find_differences(path)
    ] == []


@for_each_archive
def test_runs_match_the_schema_and_render(archive):
    for entry in read_history_entries(archive):
        original = read_json(archive / entry["run"] / "data/results.json")
        jsonschema.validate(original, get_results_schema())
        invoke_command("render", archive / entry["run"], "--format", "html", "--format", "md", "--format", "junit")
        page = Path("reports", f"{original['output']['name']}.html").read_text("utf-8")
        assert original["provenance"]["report_id"] in page
        assert f"{entry['value']:.1%}" in page


def test_stored_signature_verifies():
    public_key = write_file("key.pub", PUBLIC_KEY)
    assert find_differences(STORED / "format-2-windows-signed", public_key=public_key) == []
    assert find_differences(STORED / "format-2-clusters", public_key=public_key) != []


def test_migration_fills_defaults_and_keeps_the_original():
    stored = load_results(STORED / "format-1-two-classes/000002")
    assert stored.record["run"] == {"number": None, "date": None, "as_of": None, "note": None}
    assert stored.record["past"]["runs"][0]["date"] is None
    assert "run" not in stored.original


def test_rendered_pdf_attaches_the_stored_bytes():
    run_path = STORED / "format-1-two-classes/000002"
    with PdfService() as pdf_service:
        (path,), _ = render_stored_results(run_path, Path("reports"), ["pdf"], ["report"], pdf_service)
    assert pypdf.PdfReader(path).attachments["results.json"] == [(run_path / "data/results.json").read_bytes()]
    assert find_differences(path) == []


def test_format_1_point_values_are_rechecked():
    def edit_recall(record):
        record["sources"][record["subject"]]["metrics"]["recall"]["value"] = 0.99

    shutil.copytree(STORED / "format-1-two-classes", ARCHIVE)
    rewrite_run(ARCHIVE / "000002", edit_recall)
    assert find_difference_codes() == {"value-mismatch"}


def test_format_1_runs_are_the_baseline_of_a_new_run():
    shutil.copytree(STORED / "format-1-two-classes", ARCHIVE)
    gates = [{"metric": "recall", "no_worse_than": "last_passed"}]
    results = build_run(make_recall_csv(10), config_name="fraud.yaml", gates=gates)
    assert (results["run"]["number"], results["verdict"]) == ("000003", "fail")
    assert list(results["past"]["last_passed"]["best_bounds"]) == ["recall"]
    assert find_differences() == []
    assert "methods" in invoke_command("diff", ARCHIVE / "000002", ARCHIVE / "000003").stdout
