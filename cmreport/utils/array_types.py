"""Type aliases for NumPy arrays. They are evaluated lazily, so an annotation imports nothing."""

from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

type Codes = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.intp]
type ScoreArray = NDArray[np.floating[Any]]
type MeasureArray = NDArray[Any]
