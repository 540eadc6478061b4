"""Builds synthetic predictions from counts, for the tests of the analysis."""

import numpy as np
import pandas as pd
from helpers import make_config

import cmreport

CELL_LABELS = [("fraud", "fraud"), ("fraud", "legit"), ("legit", "fraud"), ("legit", "legit")]


def make_counts_source(tp, fn, fp=0, tn=10):
    return {"counts": {"tp": tp, "fn": fn, "fp": fp, "tn": tn}}


def make_grouped_frame(groups, column="region"):
    """Return rows that give each value of `column` its counts (tp, fn, fp, tn)."""
    rows = [
        (*labels, value)
        for value, counts in groups.items()
        for labels, count in zip(CELL_LABELS, counts, strict=True)
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["actual", "predicted", column])


def make_random_frame(row_count=3000):
    """`predicted` is less accurate in the West, and `old` is less accurate overall."""
    rng = np.random.default_rng(0)
    region, is_fraud = rng.choice(["East", "North", "West"], row_count), rng.random(row_count) < 0.3

    def draw_predictions(accuracy):
        return np.where(is_fraud == (rng.random(row_count) < accuracy), "fraud", "legit")

    return pd.DataFrame(
        {
            "id": range(row_count),
            "actual": np.where(is_fraud, "fraud", "legit"),
            "predicted": draw_predictions(np.where(region == "West", 0.7, 0.9)),
            "old": draw_predictions(0.75),
            "region": region,
            "web": rng.random(row_count) < 0.5,
            "age": rng.integers(18, 80, row_count),
        }
    )


def evaluate_pair(model, old, data=None, **keys):
    return cmreport.evaluate(make_config(subject="model", sources={"model": model, "old": old}, **keys), data).to_dict()


def get_finding(results, code):
    (finding,) = (finding for finding in results["findings"] if finding["code"] == code)
    return finding


def get_interval(figure):
    return figure["low"], figure["high"]
