"""Builds synthetic scores, for the tests of the score metrics."""

import numpy as np
import pandas as pd

SCORED_SOURCE = {"score": "score", "threshold": 0.5}


def make_scored_frame(seed, row_count=300):
    """`seed` selects the rounding of the scores, and an odd one gives unequal weights."""
    rng = np.random.default_rng(seed)
    is_positive = rng.random(row_count) < rng.uniform(0.1, 0.9)
    logits = is_positive - 0.5 + rng.normal(size=row_count)
    score, old = (
        (1 / (1 + np.exp(-values))).round([1, 2, 12][seed % 3])
        for values in (logits, logits + rng.normal(0, 0.5, row_count))
    )
    return pd.DataFrame(
        {
            "actual": np.where(is_positive, "fraud", "legit"),
            "is_positive": is_positive,
            "score": score,
            "old": old,
            "weight": rng.lognormal(0, 1, row_count) if seed % 2 else np.ones(row_count),
            "region": rng.choice(["East", "West"], row_count),
            "day": rng.choice(["2026-10-05", "2026-11-05"], row_count),
        }
    )


def make_class_scores(labels="abc", row_count=400):
    """Return calibrated class scores in columns named after `labels`, with the label of the highest as `predicted`."""
    rng, names = np.random.default_rng(0), np.array([*labels])
    scores = rng.dirichlet(np.ones(len(labels)), row_count)
    actual = names[(rng.random((row_count, 1)) > scores.cumsum(1)).sum(1)]
    frame = pd.DataFrame(scores, columns=names)
    return frame.assign(
        actual=actual, predicted=names[scores.argmax(1)], region=rng.choice(["East", "West"], row_count)
    )
