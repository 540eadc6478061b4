from helpers import evaluate_results
from synthetic_cases import get_finding, make_grouped_frame


def test_segment_finding_names_each_rate_and_the_largest_gap_first():
    groups = {"a": (700, 300, 50, 950), "b": (950, 50, 300, 700), "c": (950, 50, 50, 950), "d": (60, 40, 5, 95)}
    finding = get_finding(evaluate_results({}, make_grouped_frame(groups), segments=["region"]), "segment-flagged")
    assert finding["message"] == (
        'Recall is clearly lower than elsewhere for region "d" (60.0% against 86.7%), '
        'region "a" (70.0% against 93.3%). '
        'False positive rate is clearly higher than elsewhere for region "b" (30.0% against 5.00%).'
    )


def test_period_finding_gives_both_figures():
    frame = make_grouped_frame({"2026-01-15": (92, 8, 5, 95), "2026-02-15": (40, 60, 5, 95)}, "day")
    finding = get_finding(evaluate_results({}, frame, period={"column": "day"}), "period-flagged")
    assert finding["severity"] == "warning"
    assert finding["message"] == "Recall is clearly lower in 2026-02 (40.0%) than in the earlier periods (92.0%)."


def test_small_latest_period_points_to_the_one_before():
    months = {"2026-01-15": (92, 8, 5, 95), "2026-02-15": (40, 60, 5, 95), "2026-03-01": (1, 0, 0, 4)}
    results = evaluate_results({}, make_grouped_frame(months, "day"), period={"column": "day"})
    assert get_finding(results, "latest-period-small")["message"].endswith("Read 2026-02 too.")
