import pandas as pd
import pytest
from helpers import evaluate_results, make_config
from synthetic_cases import make_grouped_frame, make_random_frame
from synthetic_scores import make_scored_frame

import cmreport
from cmreport.rendering.colours import build_palette
from cmreport.rendering.labels import wrap_label
from cmreport.rendering.scales import compute_span
from cmreport.rendering.view_models import ReportViewModel
from cmreport.rendering.view_models.tables import TableViewModel


def create_view(frame, **keys):
    return ReportViewModel(evaluate_results(frame=frame, **keys))


def make_class_frame(labels):
    return pd.DataFrame({"actual": labels * 3, "predicted": labels * 2 + labels[::-1]})


def test_weakest_classes_have_cases():
    frame = pd.DataFrame({"actual": [*"aabbcc"], "predicted": [*"aabdcc"]})
    assert [label for label, _ in create_view(frame, average="macro").list_weakest_classes(5)] == ["b", "a", "c"]


@pytest.mark.parametrize("metric", ["precision", "recall", "f1"])
def test_class_that_is_never_predicted_is_the_weakest(metric):
    view = create_view(pd.DataFrame({"actual": [*"aaabbc"], "predicted": [*"aaabba"]}), average="macro", metric=metric)
    assert [label for label, _ in view.list_weakest_classes(2)] == ["c", "a"]


@pytest.mark.parametrize(("metric", "expected"), [("recall", ["a", "b"]), ("false_positive_rate", ["b", "a"])])
def test_worst_group_depends_on_the_direction_of_the_metric(metric, expected):
    frame = make_grouped_frame({"a": (8, 2, 1, 9), "b": (9, 1, 2, 8)})
    assert [
        name for name, _ in create_view(frame, metric=metric, segments=["region"]).sort_segment_values("region")
    ] == expected


def test_bins_keep_their_order():
    view = create_view(make_random_frame(), segments=[{"column": "age", "bins": [30, 45, 60]}])
    assert [name for name, _ in view.sort_segment_values("age")] == ["<30", "30 to <45", "45 to <60", ">=60"]


def test_trend_shows_the_rate_on_which_the_latest_period_is_flagged():
    frame = make_grouped_frame({"2026-01-15": (90, 10, 5, 95), "2026-02-15": (90, 10, 50, 50)}, "day")
    view = create_view(frame, metric="recall", period={"column": "day"})
    assert view.list_trend_metrics() == ["false_positive_rate", "recall"]


def test_clearest_disparity_ignores_a_group_too_small_to_tell():
    frame = make_grouped_frame({"a": (300, 100, 120, 480), "b": (150, 150, 70, 630), "tiny": (1, 1, 1, 3)})
    assert create_view(frame, segments=[{"column": "region", "fairness": True}]).find_clearest_disparity().name == "b"


@pytest.mark.parametrize(("labels", "expected"), [(["cat", "dog"], False), (["a" * 60, "b" * 60], True)])
def test_matrix_columns_are_numbered_only_for_long_labels(labels, expected):
    assert create_view(make_class_frame(labels), average="macro").build_matrix(labels).is_numbered is expected


@pytest.mark.parametrize(
    ("label", "expected_width"), [("West", 35), ("x" * 19 + " " + "y" * 19, 15), ("word " * 20, None)]
)
def test_plot_column_takes_the_width_that_labels_leave(label, expected_width):
    columns = [("Group", 0, ""), ("Cases", 45, "number"), ("Scale", 15, "plot")]
    plot = TableViewModel().fit_plot_column(columns, [label])[-1]
    assert (plot and plot[1]) == expected_width


def test_only_cells_off_the_diagonal_are_errors():
    matrix = create_view(make_class_frame(["a", "b"]), average="macro").build_matrix(["a", "b"])
    assert [[cell.is_error for cell in row] for row in matrix.rows.values()] == [[False, True], [True, False]]


@pytest.mark.parametrize("accent", ["#e8710a", "#c00", "#2e7d32"])
def test_correct_cells_never_take_an_accent_that_resembles_errors(accent):
    assert build_palette(accent).shades[-1] == "#404f63"


def test_long_identifier_wraps_after_its_separators():
    assert wrap_label("<a> delayed_transfer_abroad") == "&lt;a&gt; delayed_<wbr>transfer_<wbr>abroad"


@pytest.mark.parametrize("values", [[0], [1], [0.5, 0.5], [-0.2, 0.9], [1e15, 1e15 + 1], [1e-15, 2e-15], [3, 40_000]])
def test_span_contains_its_values(values):
    low, high = compute_span(values)
    assert low <= min(values) <= max(values) <= high
    assert low < high


def test_validation_source_of_any_model_is_no_comparison():
    frames = {name: make_scored_frame(seed) for seed, name in enumerate(("model", "old", "validation"))}
    rule = {"select_on": "validation", "maximize": "f1"}
    sources = {"model": {"threshold": 0.5}, "old": {"threshold": rule}, "validation": {}}
    config = make_config(subject="model", sources={name: {"score": "score"} | keys for name, keys in sources.items()})
    assert ReportViewModel(cmreport.evaluate(config, frames).to_dict()).list_compared_sources() == ["old"]
