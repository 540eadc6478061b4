"""The Markdown summary, and the escaping of user-supplied text in every format."""

from pathlib import Path

import pdfplumber
import pytest
from helpers import SEVEN, SEVEN_CSV, evaluate_results, make_config, write_file
from markdown_it import MarkdownIt
from synthetic_cases import evaluate_pair, make_counts_source

import cmreport
from cmreport.rendering.environment import render_markdown
from cmreport.rendering.markdown import escape_markdown


def list_table_rows(record):
    lines = render_markdown(record).splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| ")]


def test_comparison_table_has_both_sources_and_their_difference():
    record = evaluate_pair(make_counts_source(812, 188), make_counts_source(734, 266))
    assert ["Recall", "81.2%", "73.4%", "+7.80 points"] in [row[:4] for row in list_table_rows(record)]


def test_gate_table_lists_failures_first():
    gates = [{"metric": "recall", "min": 0.1}, {"metric": "recall", "min": 0.99}]
    rows = list_table_rows(evaluate_results({"counts": SEVEN}, gates=gates))
    assert [row[:2] for row in rows[1:3]] == [["**Failed**", "Recall at least 99%"], ["Passed", "Recall at least 10%"]]


def test_warning_directly_follows_the_verdict():
    record = evaluate_results(make_counts_source(100, 0, 900, 0), gates=[{"metric": "recall", "min": 0.9}])
    _, verdict, first_item, *_ = render_markdown(record).split("\n\n")
    assert verdict.startswith("**Passed with 1 warning.**")
    assert first_item.startswith("- **Warning:**")


@pytest.mark.parametrize("character", ["\x1b", "\x00", "\x07", "\x9b", "\u202e"])
def test_control_character_is_escaped(character):
    assert character not in escape_markdown(f"a{character}b")


def test_user_text_stays_text():
    text = "<script>x</script> {{ 7*7 }} [a](b) |*"
    write_file("data.csv", SEVEN_CSV.replace("fraud", text))
    output = {"formats": ["html", "md", "pdf"]}
    cmreport.build(
        write_file("a.yaml", make_config(title=text, positive_class=text, about={"purpose": text}, output=output))
    )
    markdown = MarkdownIt().render(Path("reports/a.md").read_text("utf-8"))
    for page in (Path("reports/a.html").read_text("utf-8"), markdown):
        assert "<script" not in page
        assert 'href="b"' not in page
        assert "&lt;/script&gt; {{ 7*7 }} [a](b) |*" in page
    with pdfplumber.open("reports/a.pdf") as pdf:
        assert text in pdf.pages[0].extract_text()


def test_classes_that_the_average_leaves_out_are_named():
    write_file("data.csv", SEVEN_CSV)
    record = evaluate_results({"path": "data.csv"}, average="macro", exclude_from_average=["legit"])
    assert "The averages leave out “legit”." in render_markdown(record)
