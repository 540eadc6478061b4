from helpers import evaluate_results
from synthetic_cases import make_counts_source, make_grouped_frame

from cmreport.rendering.console import format_failed_gates, format_headline, format_notes, format_warnings

FLAGS_EVERY_CASE = make_counts_source(100, 0, 900, 0)


def test_headline_counts_the_warnings_of_a_pass():
    record = evaluate_results(FLAGS_EVERY_CASE, metric="recall", gates=[{"metric": "recall", "min": 0.9}])
    assert format_headline(record) == "Recall 100% (96.3% to 100%); Passed with 1 warning"


def test_headline_counts_warnings_without_gates():
    assert format_headline(evaluate_results(FLAGS_EVERY_CASE)).endswith("; 1 warning")


def test_unmet_warn_gate_is_a_warning_and_no_failure():
    record = evaluate_results(
        make_counts_source(90, 10, 10, 90), gates=[{"metric": "cases", "min": 999, "severity": "warn"}]
    )
    assert format_warnings(record) == ["warning: The number of cases is 200, but should be at least 999."]
    assert format_failed_gates(record) == []


def test_notes_exclude_warnings():
    (note,) = format_notes(evaluate_results(FLAGS_EVERY_CASE))
    assert note.startswith("note: [accuracy-misleading]")


def test_lines_have_no_control_character_or_direction_mark():
    frame = make_grouped_frame({"\x1b[2Jשלום": (10, 90, 5, 95), "b": (90, 10, 5, 95)})
    record = evaluate_results(
        frame=frame, segments=["region"], gates=[{"metric": "recall", "min": 0.5, "each": "region"}]
    )
    text = "".join(format_failed_gates(record) + format_warnings(record))
    assert text.isprintable()
    assert r"“\x1b[2Jשלום”" in text
