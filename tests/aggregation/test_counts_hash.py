import pandas as pd
from helpers import evaluate_results

FRAME = pd.DataFrame(
    {
        "actual": ["fraud", "legit", "fraud"],
        "p": [0.9, 0.2, None],
        "site": [*"xyx"],
        "day": pd.to_datetime(["2026-01-01", "2026-02-01", "2026-02-02"]),
    }
)
RELEASED_HASH = "7fa5be16ce9ac9d1516ee34310cba8118b048cf061e3f4e6eb66fbbdc30f1801"


def compute_hash(frame):
    results = evaluate_results(
        {"score": "p", "threshold": 0.5}, frame, segments=["site"], period={"column": "day"}, missing="drop"
    )
    return results["provenance"]["inputs"][0]["sha256"]


def test_hash_equals_the_one_that_stored_runs_have_in_any_row_order():
    assert compute_hash(FRAME[::-1]) == RELEASED_HASH


def test_hash_changes_with_a_segment_value():
    assert compute_hash(FRAME.assign(site="x")) != RELEASED_HASH
