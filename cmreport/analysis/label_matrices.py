"""Converts stored label cells to arrays."""

from dataclasses import fields
from typing import Any, cast

import numpy as np

from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices
from cmreport.metrics.multilabel.counts import ACTUAL_BIT, OTHER_BIT, PREDICTED_BIT, LabelCounts, MultilabelMatrices
from cmreport.results.counts import Cells, GroupedCells, JointCells, LabelCells
from cmreport.results.evaluation import SourceResults


def attach_label_counts(matrices: ConfusionMatrices, cells: LabelCells, of_other: bool) -> MultilabelMatrices:
    """Return `matrices`, which count cases by their wrong labels, with the label cells that have a positive weight."""
    weight, square = (
        np.array(column, float) for column in (cells.get("weight", cells["cases"]), cells.get("square", cells["cases"]))
    )
    has_weight = square > 0
    group, label, state = (
        np.array(column, np.intp)[has_weight]
        for column in (cells.get("group", [0] * len(weight)), cells["label"], cells["state"])
    )
    labels = LabelCounts(
        group,
        label,
        state,
        weight[has_weight],
        square[has_weight],
        np.array(cells["cooccurrence"], float)[:, has_weight],
        matrices.group_count,
        cells["averages_absent_labels"],
        OTHER_BIT if of_other else PREDICTED_BIT,
    )
    return MultilabelMatrices(
        **{field.name: getattr(matrices, field.name) for field in fields(matrices)}, labels=labels
    )


def split_by_label(joint: JointCells) -> GroupedCells:
    """Return each label as a group of binary joint cells, without the cases that have the label in no column."""
    labels: dict[str, Any] = {**joint["cells"]["labels"]}
    bits = {"actual": ACTUAL_BIT, "predicted": PREDICTED_BIT, "other": OTHER_BIT}
    cells = {name: [int(state & bit > 0) for state in labels["state"]] for name, bit in bits.items()}
    cells |= {name: labels[name] for name in ("cases", "weight", "square") if name in labels}
    return {"names": joint["classes"], "cells": cast(Cells, cells | {"group": labels["label"]})}


def count_label_cases(source: SourceResults) -> BinaryCounts:
    """Return each label's unweighted counts. Cells of weight 0 are left out, as they are from every metric."""
    cells = source["tally"]["whole"]["labels"]
    counts = np.zeros((len(source["classes"]), 4))
    cases = np.multiply(cells["cases"], np.greater(cells.get("weight", cells["cases"]), 0))
    np.add.at(counts, (cells["label"], cells["state"]), cases)
    _, fn, fp, tp = counts.T
    return BinaryCounts(tp, fn, fp, source["totals"]["cases"] - tp - fn - fp)
