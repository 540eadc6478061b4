import json

import pandas as pd
import pytest
from helpers import capture_error, evaluate_results, evaluate_subject

LARGE = {"web": 50, "app": 5}
SMALL = {f"user{index}": 4 for index in range(9)}


def make_segment_frame(case_counts):
    values = [value for value, case_count in case_counts.items() for _ in range(case_count)]
    return pd.DataFrame({"actual": "fraud", "predicted": "fraud", "channel": values})


def count_cases(case_counts, source=None, **segment):
    segments = [{"column": "channel", **segment}]
    groups = evaluate_subject(source or {}, make_segment_frame(case_counts), segments=segments)["segments"]["channel"]
    return {name: group["cases"] for name, group in groups.items()}


def test_small_values_are_pooled_and_not_stored():
    results = evaluate_results({}, make_segment_frame(LARGE | SMALL), segments=["channel"])
    source = results["sources"]["model"]
    assert [*source["segments"]["channel"]] == ["app", "web", "(other)"]
    assert source["segments"]["channel"]["(other)"]["cases"] == 36
    assert source["pooled_values"] == {"channel": 9}
    assert "user0" not in json.dumps(results)


def test_ten_values_are_not_pooled():
    assert count_cases({"web": 50} | SMALL) == {"web": 50} | SMALL


def test_spellings_are_merged_before_pooling():
    assert count_cases(LARGE | SMALL | {"USER0": 1})["user0"] == 5


def test_existing_other_value_joins_the_pool():
    assert count_cases(LARGE | SMALL | {"(other)": 10})["(other)"] == 46


@pytest.mark.parametrize(
    ("case_counts", "min_cases", "expected"),
    [(LARGE | SMALL, 1, LARGE | SMALL), (LARGE, 6, {"web": 50, "(other)": 5})],
)
def test_min_cases_sets_the_pooling_limit(case_counts, min_cases, expected):
    assert count_cases(case_counts, min_cases=min_cases) == expected


def test_fairness_reference_is_not_pooled():
    assert count_cases(LARGE | SMALL, fairness={"reference": "user3"})["user3"] == 4


def test_values_of_where_are_not_pooled():
    assert count_cases(LARGE | SMALL, {"where": {"channel": [*LARGE, *SMALL]}}) == LARGE | SMALL


def test_bins_are_not_pooled():
    assert len(count_cases(dict.fromkeys(range(12), 2), bins=[*range(1, 12)])) == 12


def test_pooling_counts_cases_not_rows():
    frame = make_segment_frame(dict.fromkeys(LARGE | SMALL, 1)).assign(n=5)
    assert len(evaluate_subject({"frequency": "n"}, frame, segments=["channel"])["segments"]["channel"]) == 11


def test_segment_of_singletons_is_rejected_before_pooling():
    assert capture_error(count_cases, {f"user{index}": 1 for index in range(30)}).code == "segment-identifies-rows"
