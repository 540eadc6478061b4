"""The cost of a binary classifier's errors."""

from dataclasses import replace

import numpy as np

from cmreport.analysis.conversion import to_amount
from cmreport.config.models import Costs
from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices
from cmreport.results.evaluation import CostBaselines
from cmreport.results.metrics import Amount
from cmreport.utils.array_types import FloatArray


def compute_cost(counts: BinaryCounts, missed_value: FloatArray | None, costs: Costs) -> FloatArray | None:
    """Return None where a miss costs its row's value, and `missed_value` is not known."""
    miss_cost = missed_value if costs.false_negative == "value" else costs.false_negative * counts.fn
    return None if miss_cost is None else costs.false_positive * counts.fp + miss_cost


def list_group_costs(matrices: ConfusionMatrices, costs: Costs | None) -> list[Amount | None]:
    missed_value = None if matrices.value is None else matrices.count_binary(matrices.value).fn
    cost = compute_cost(matrices.count_binary(matrices.weight), missed_value, costs) if costs else None
    return [None] * matrices.group_count if cost is None else [*map(to_amount, cost.tolist())]


def compute_cost_baselines(matrices: ConfusionMatrices, costs: Costs | None) -> CostBaselines | None:
    """Return the cost of flagging no case, and of flagging every case."""
    nothing, everything = (
        list_group_costs(replace(matrices, predicted=np.full_like(matrices.predicted, label)), costs)[0]
        for label in (0, 1)
    )
    return None if nothing is None or everything is None else {"nothing": nothing, "everything": everything}
