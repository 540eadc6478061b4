"""The report's sentences. Their wording is the unit under test."""

import random
import re

import pandas as pd
import pytest
from helpers import SEVEN, evaluate_results, write_file
from synthetic_cases import evaluate_pair, make_counts_source, make_grouped_frame

from cmreport.rendering.dates import format_date_range
from cmreport.rendering.narrator import ReportNarrator

GOOD_MODEL = make_counts_source(900, 100, 50, 950)
SITES = {"Largetown": (1400, 600, 900, 1100), "Smallville": (9, 1, 3, 5)}


def create_narrator(source=None, frame=None, **keys):
    return ReportNarrator(evaluate_results(source, frame, **keys))


@pytest.mark.parametrize(
    ("source", "minimum", "expected"),
    [
        (GOOD_MODEL, 0.8, ("pass", "Passed")),
        (GOOD_MODEL, 0.89, ("warn", "Passed, but too close to call")),
        (make_counts_source(100, 0, 900, 0), 0.8, ("warn", "Passed with 1 warning")),
        (GOOD_MODEL, 0.95, ("fail", "Failed")),
        (GOOD_MODEL, 0.91, ("fail", "Failed, but too close to call")),
    ],
)
def test_only_an_unqualified_pass_has_the_pass_css_class(source, minimum, expected):
    narrator = create_narrator(source, gates=[{"metric": "recall", "min": minimum}])
    assert (narrator.get_verdict_css_class(), narrator.verdict()) == expected


def test_pass_mentions_a_clearly_better_source():
    record = evaluate_pair(make_counts_source(800, 200, 200, 800), GOOD_MODEL, gates=[{"metric": "recall", "min": 0.5}])
    assert ReportNarrator(record).describe_next_step() == "But its F2 is clearly worse than that of “old”."


def test_summary_counts_advisory_gates_separately():
    gates = [{"metric": "recall", "min": 0.5}, {"metric": "recall", "min": 0.99, "severity": "warn"}]
    assert create_narrator(GOOD_MODEL, gates=gates).summarize_gates() == "1 gate is met and 1 advisory gate is not met."


def test_next_step_names_the_flagged_group():
    frame = make_grouped_frame({"East": (90, 10, 5, 95), "West": (50, 50, 5, 95)})
    assert create_narrator(frame=frame, segments=["region"]).describe_next_step().endswith("Start with region “West”.")


def test_every_failed_gate_is_listed():
    gates = [{"metric": metric, "min": 0.99} for metric in ("recall", "specificity", "npv")]
    narrator = create_narrator(GOOD_MODEL, gates=[*gates, {"metric": "f1", "min": 0.5}])
    assert narrator.summarize_gates() == "3 of 4 gates failed."
    assert len(narrator.describe_failures()) == 3


def test_met_gate_names_the_groups_that_were_not_judged():
    gates = [{"metric": "recall", "min": 0.5, "each": "region", "min_cases": 100}]
    narrator = create_narrator(frame=make_grouped_frame(SITES), segments=["region"], gates=gates)
    assert narrator.describe_met_gates()[0].endswith("Too few cases to judge “Smallville”.")
    assert narrator.describe_next_step().startswith("Some groups could not be judged")


def test_close_call_names_the_close_group():
    gates = [{"metric": "false_positive_rate", "max": 0.6, "each": "region"}]
    (sentence,) = create_narrator(
        frame=make_grouped_frame(SITES), segments=["region"], gates=gates
    ).describe_close_calls()
    assert "The close call is “Smallville”, at 37.5%" in sentence


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({"min_ratio": 0.8}, "The ratio in recall by region is 0.778"),
        ({"max_difference": 0.1}, "The gap in recall by region is 20.0 points"),
    ],
)
def test_disparity_gate_names_both_groups(limit, expected):
    gates = [{"metric": "recall", "each": "region"} | limit]
    (sentence,) = create_narrator(frame=make_grouped_frame(SITES), segments=["region"], gates=gates).describe_failures()
    assert sentence.startswith(expected)
    assert sentence.endswith("The lowest is 70.0% for “Largetown”, the highest 90.0% for “Smallville”.")


@pytest.mark.parametrize("seed", range(30))
def test_rounded_value_and_reference_agree_with_the_verdict(seed):
    rng = random.Random(seed)
    tp, margin = rng.randrange(70_000, 90_000), rng.choice([0, 2])
    old_tp = tp + 1000 * margin + rng.choice([-1, 1]) * rng.randint(1, 80)
    gates = [{"metric": "recall", "no_worse_than": "old", "margin": margin / 100}]
    record = evaluate_pair(*(make_counts_source(count, 100_000 - count) for count in (tp, old_tp)), gates=gates)
    value, reference = map(float, re.findall(r"([\d.]+)%", ReportNarrator(record).describe_gate(record["gates"][0])))
    assert (value - reference + margin) * (1 if record["verdict"] == "pass" else -1) > 1e-9


@pytest.mark.parametrize(
    ("metric", "expected_start"),
    [
        ("precision", "Raised 2 false alarms"),
        ("false_positive_rate", "Raised 2 false alarms"),
        ("recall", "Missed 1 of 4"),
        ("f1", "Caught 3 of 4"),
        ("mcc", "Caught 3 of 4"),
    ],
)
def test_outcome_leads_with_the_error_that_the_metric_counts(metric, expected_start):
    assert create_narrator({"counts": SEVEN}, metric=metric).in_cases().startswith(expected_start)


def test_metric_alias_labels_the_metric():
    assert create_narrator({"counts": SEVEN}, metric="sensitivity").format_metric_label("recall") == "Sensitivity"


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("recall", "Catches 12.0 more in 100 real cases than “old”"),
        ("false_positive_rate", "False positive rate is 15.0 points lower, and so better, than for “old”"),
        ("mcc", "MCC is 0.271 higher than for “old”"),
    ],
)
def test_comparison_has_the_unit_and_direction_of_the_metric(metric, expected):
    record = evaluate_pair(GOOD_MODEL, make_counts_source(780, 220, 200, 800), metric=metric)
    assert ReportNarrator(record).comparison("old").startswith(expected)


def test_threshold_that_breaks_a_gate_is_marked():
    rows = ["fraud,0.9"] * 80 + ["fraud,0.3"] * 20 + ["legit,0.3"] * 100 + ["legit,0.1"] * 900
    write_file("data.csv", "\n".join(["actual,score", *rows]))
    narrator = create_narrator(
        {"path": "data.csv", "score": "score", "threshold": 0.5},
        costs={"false_positive": 1, "false_negative": 100},
        gates=[{"metric": "false_positive_rate", "max": 0.02}],
    )
    assert "would break 1 gate (false positive rate at most 2%)" in dict(narrator.list_summary_facts())["Threshold"]


@pytest.mark.parametrize(("other_gates", "expected"), [([], True), ([{"metric": "cases", "min": 9999}], False)])
def test_threshold_is_suggested_only_if_it_fixes_every_failed_gate(other_gates, expected):
    write_file("data.csv", "\n".join(["actual,score", *["fraud,0.3"] * 100, *["legit,0.1"] * 100]))
    gates = [{"metric": "recall", "min": 0.9}, *other_gates]
    narrator = create_narrator({"path": "data.csv", "score": "score", "threshold": 0.5}, gates=gates)
    assert ("A threshold of 0.3" in narrator.describe_next_step()) is expected


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("2026-11-01", "2026-11-01", "1 November 2026"),
        ("2026-11-01", "2026-11-30", "1 to 30 November 2026"),
        ("2026-09-01", "2026-11-30", "1 September to 30 November 2026"),
        ("2026-12-28", "2027-01-03", "28 December 2026 to 3 January 2027"),
    ],
)
def test_date_range(first, last, expected):
    assert format_date_range(first, last) == expected


def create_multiclass_narrator(correct_counts):
    """Each class has 100 cases, and its errors go to the next class."""
    rows = [
        (label, label if index < count else other)
        for label, other, count in zip("abc", "bca", correct_counts, strict=True)
        for index in range(100)
    ]
    return create_narrator(frame=pd.DataFrame(rows, columns=["actual", "predicted"]), average="macro", metric="recall")


@pytest.mark.parametrize(
    ("correct_counts", "expected"),
    [
        ((90, 60, 92), "The model is weakest on “b”."),
        ((90, 88, 92), ""),
        ((60, 60, 92), ""),
        ((100, 100, 100), ""),
    ],
)
def test_weakest_class_is_named_only_where_it_is_clear(correct_counts, expected):
    assert create_multiclass_narrator(correct_counts).describe_next_step() == expected


@pytest.mark.parametrize(("correct_counts", "expected"), [((90, 90, 90), "largest"), ((90, 89, 90), "weakest")])
def test_tied_classes_are_not_called_weakest(correct_counts, expected):
    assert create_multiclass_narrator(correct_counts).format_class_ranking() == expected


@pytest.mark.parametrize(("west_counts", "expected"), [((9, 1, 1, 9), False), ((8, 2, 1, 9), True)])
def test_worst_segment_value_is_named_only_without_a_tie(west_counts, expected):
    narrator = create_narrator(
        frame=make_grouped_frame({"East": (9, 1, 1, 9), "West": west_counts}), segments=["region"]
    )
    assert ("The worst" in dict(narrator.list_summary_facts())["Segments"]) is expected


def test_tied_groups_have_no_lowest_and_highest():
    frame = make_grouped_frame(dict.fromkeys(["East", "West"], (9, 1, 1, 9)))
    record = evaluate_results(
        None, frame, segments=["region"], gates=[{"metric": "recall", "each": "region", "min_ratio": 0.8}]
    )
    assert ReportNarrator(record).describe_extremes(record["gates"][0]) == "Every group that was judged has 90.0%."


def test_scaled_cost_is_described_as_scaled():
    costs, gates = {"false_positive": 1, "false_negative": 1}, [{"metric": "cost", "no_worse_than": "old"}]
    record = evaluate_pair(make_counts_source(80, 20, 5, 95), GOOD_MODEL, costs=costs, gates=gates)
    assert "scaled to the same number of cases" in ReportNarrator(record).describe_failures()[0]
