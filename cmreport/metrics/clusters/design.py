"""Design effects, and the critical values that follow from them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cmreport.metrics.intervals import Estimate
from cmreport.utils.array_types import FloatArray, Mask
from cmreport.utils.messages import Message

TOO_FEW_CLUSTERS = Message("too-few-clusters", "the cases come from too few clusters")

_MIN_CLUSTER_COUNT = 2 - 1e-9


class ClusterSizes(NamedTuple):
    """For each group, the clusters of the cases that a figure depends on."""

    effective_count: FloatArray  # (Σm)² / Σm², for cluster sizes m
    max_effect: FloatArray  # the design effect if all cases of a cluster had one outcome
    informative_count: FloatArray  # of the clusters with a success or with a failure, whichever are fewer

    @classmethod
    def combine(cls, parts: Sequence[ClusterSizes]) -> Self:
        """Return the least favourable of `parts`, ignoring a part that has no cases (NaN)."""
        effective_counts, max_effects, informative_counts = zip(*parts, strict=True)
        return cls(np.fmin.reduce(effective_counts), np.fmax.reduce(max_effects), np.fmin.reduce(informative_counts))


class ClusterDesign(NamedTuple):
    variance_ratio: FloatArray  # of the variance over clusters to that over cases; NaN or 0 without variation
    sizes: ClusterSizes

    @property
    def effect(self) -> FloatArray:
        """The design effect. With few informative clusters the ratio is unreliable, so it moves to the maximum."""
        maximum = np.fmax(self.sizes.max_effect, 1)
        estimate = np.where(self.variance_ratio > 1e-9, np.fmax(self.variance_ratio, 1), maximum)
        return estimate + np.maximum(maximum - estimate, 0) / (1 + np.nan_to_num(self.sizes.informative_count))

    @property
    def has_interval(self) -> Mask:
        return self.sizes.effective_count >= _MIN_CLUSTER_COUNT

    @property
    def degrees_of_freedom(self) -> FloatArray:
        return np.fmax(self.sizes.effective_count - 1, 1)

    def compute_critical_value(self, z: float) -> FloatArray:
        return convert_z_to_t(z, self.degrees_of_freedom) * np.sqrt(self.effect)

    def withhold_unsupported(self, estimate: Estimate) -> Estimate:
        return estimate.withhold_interval(~self.has_interval & ~np.isnan(estimate.value), TOO_FEW_CLUSTERS)

    def widen_interval(self, estimate: Estimate, z: float, limit: float) -> Estimate:
        """Scale the margins of a difference's interval for independent cases, within ±`limit`."""
        scale, value = self.compute_critical_value(z) / z, estimate.value
        low, high = (np.clip(value + scale * (end - value), -limit, limit) for end in (estimate.low, estimate.high))
        return self.withhold_unsupported(estimate._replace(low=low, high=high))


def convert_z_to_t(z: float, degrees_of_freedom: FloatArray) -> FloatArray:
    """Return the quantile of Student's t with the tail probability of `z`; the inverse of `convert_t_to_z`."""
    scaled = z * (8 * degrees_of_freedom + 3) / (8 * degrees_of_freedom + 1)
    return np.sqrt(degrees_of_freedom * np.expm1(scaled**2 / degrees_of_freedom))


def convert_t_to_z(t: float, degrees_of_freedom: FloatArray) -> FloatArray:
    """Use Wallace's approximation, which errs on the safe side. Importing SciPy would add 0.2 s to a build."""
    scale = (8 * degrees_of_freedom + 1) / (8 * degrees_of_freedom + 3)
    return float(np.sign(t)) * scale * np.sqrt(degrees_of_freedom * np.log1p(t**2 / degrees_of_freedom))
