"""User templates, the sandbox and the bytecode cache."""

from pathlib import Path

import jinja2
import pdfplumber
import pytest
from helpers import SEVEN, capture_error, make_config, write_file

import cmreport
from cmreport.rendering.environment import BytecodeCache

EXTENDS_REPORT = '{% extends "builtin/report.html.j2" %}'


def render_template(template, formats=("html",), **keys):
    write_file("look/mine.html.j2", template)
    output = {"templates": ["look/mine.html.j2"], "formats": list(formats)}
    cmreport.build(write_file("a.yaml", make_config({"counts": SEVEN}, output=output, **keys)))
    return Path("reports/a.mine.html").read_text("utf-8")


def test_footer_block_is_on_every_pdf_page():
    footer = '{% block footer %}Caught {{ subject.metrics.recall.value | figure("recall") }}!{% endblock %}'
    render_template(EXTENDS_REPORT + footer, ("html", "pdf"))
    with pdfplumber.open("reports/a.mine.pdf") as pdf:
        assert {"Caught 75.0%!" in page.extract_text() for page in pdf.pages} == {True}


def test_stylesheet_is_inlined():
    write_file("look/style.css", "h1 { color: teal }")
    head = '{% block head %}<link rel="stylesheet" href="style.css">{% endblock %}'
    assert "<style>h1 { color: teal }</style>" in render_template(EXTENDS_REPORT + head)


def test_overriding_the_verdict_keeps_the_failed_gates():
    page = render_template(
        EXTENDS_REPORT + "{% block verdict %}{% endblock %}", gates=[{"metric": "npv", "min": 0.987}]
    )
    assert "98.7%" in page.partition('id="summary-end"')[0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("say.verdict()", "Not judged"),
        ("say.in_cases()", "Missed 1 of 4"),
        ("say.why()", "F2 suits a task"),
        ("say.interval(subject.metrics.recall, 'recall')", "30.1% to 95.4%"),
        ("show.yes_no_matrix()", "false alarms"),
        ("show.bar(subject.metrics.recall, 'recall')", "margin-left:75.0%"),
        ("chart.history()", "F2 in 1 run"),
        ("chart.heat_map()", "with 3 errors"),
    ],
)
def test_documented_context_name(expression, expected):
    assert expected in render_template("{{ " + expression + " }}")


@pytest.mark.parametrize(
    ("line", "expected_code"),
    [
        ("{{ results.titel }}", "template-error"),
        (EXTENDS_REPORT + "{% block foter %}{% endblock %}", "unknown-block"),
        ("{% if %}", "template-error"),
        ("{{ results.__class__.__mro__ }}", "template-error"),
        ("{{ results.update(verdict='pass') }}", "template-error"),
        ('{% include "../other.txt" %}', "template-error"),
    ],
)
def test_invalid_template_is_reported_with_its_line(line, expected_code):
    write_file("other.txt", "text")
    error = capture_error(render_template, f"<p>first</p>\n{line}")
    assert (error.code, error.location) == (expected_code, str(Path("look/mine.html.j2:2")))
    assert not Path("reports").exists()


def test_unknown_field_is_named():
    assert capture_error(render_template, "{{ results.titel }}").text == "there is no 'titel'"


def test_cache_file_truncated_at_any_length_is_a_cache_miss(tmp_path):
    def render_cached():
        loader, cache = jinja2.DictLoader({"page": "{{ 6 * 7 }}"}), BytecodeCache(str(tmp_path))
        return jinja2.Environment(loader=loader, bytecode_cache=cache).get_template("page").render()

    render_cached()
    (path,) = tmp_path.glob("*.cache")
    content = path.read_bytes()
    for length in [*range(100), len(content) - 1]:
        path.write_bytes(content[:length])
        assert render_cached() == "42"
