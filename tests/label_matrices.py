"""Builds synthetic multilabel data in each input form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from helpers import evaluate_results

MULTILABEL = {"task": "multilabel", "average": "macro"}
SEPARATED = {"label_separator": "|"}


@dataclass
class LabelMatrices:
    """Boolean arrays by (row, label)."""

    actual: np.ndarray
    predicted: np.ndarray
    other: np.ndarray

    @classmethod
    def generate(cls, seed, row_count=200, label_count=5):
        generator = np.random.default_rng(seed)
        actual = generator.random((row_count, label_count)) < np.linspace(0.4, 0.1, label_count)
        error_rates = generator.choice([0.02, 0.4], (row_count, 1))
        predicted, other = actual ^ (generator.random((2, row_count, label_count)) < error_rates)
        return cls(actual, predicted, other)

    @property
    def labels(self):
        return [f"tag{index}" for index in range(self.actual.shape[1])]

    def to_lists(self, **columns):
        labels = np.array(self.labels)
        return pd.DataFrame(
            {name: [labels[row].tolist() for row in rows] for name, rows in vars(self).items()} | columns
        )

    def to_text(self, **columns):
        return self.to_lists().map("|".join).assign(**columns)

    def to_indicators(self, **columns):
        """Return the frame, and the source keys that name its columns."""
        keys = {name: {label: f"{name}_{label}" for label in self.labels} for name in ("actual", "predicted")}
        frames = [pd.DataFrame(getattr(self, name).astype(int), columns=[*keys[name].values()]) for name in keys]
        return pd.concat(frames, axis=1).assign(**columns), keys


def evaluate_multilabel(source, frame=None, **keys):
    return evaluate_results(source, frame, **MULTILABEL | keys)["sources"]["model"]
