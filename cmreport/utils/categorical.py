"""Dictionary-encoded arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cmreport.utils.array_types import Codes


@dataclass(frozen=True)
class CategoricalArray:
    """An array stored as `codes`, which index `values`. A value may be unused or repeated."""

    codes: Codes
    values: Sequence[Any]

    @classmethod
    def constant(cls, value: object, length: int) -> CategoricalArray:
        return cls(np.broadcast_to(np.uint8(0), length), [value])

    @classmethod
    def concat(cls, arrays: Sequence[CategoricalArray]) -> CategoricalArray:
        """Return the elements of all `arrays`, over values that are not repeated."""
        index: dict[Any, int] = {}
        mappings = [[index.setdefault(value, len(index)) for value in array.values] for array in arrays]
        dtype = np.min_scalar_type(len(index))
        codes = [np.array(mapping, dtype)[array.codes] for mapping, array in zip(mappings, arrays, strict=True)]
        return cls(np.concatenate(codes), [*index])

    def map(self, function: Callable[[Any], Any], dtype: type) -> NDArray[Any]:
        """Return `function` of each element, calling it once for each of `values`."""
        return np.array([function(value) for value in self.values], dtype).take(self.codes)

    def replace_values(self, values: Sequence[Any]) -> CategoricalArray:
        """Return the array with `values` in place of its own, merging those that are now equal."""
        return CategoricalArray.concat([CategoricalArray(self.codes, values)])

    def take(self, indices: Codes | slice) -> CategoricalArray:
        return CategoricalArray(self.codes[indices], self.values)

    def remove_unused(self) -> CategoricalArray:
        is_used = np.zeros(len(self.values), bool)
        is_used[self.codes] = True
        return CategoricalArray((is_used.cumsum() - 1)[self.codes], [*compress(self.values, is_used.tolist())])

    def to_list(self) -> list[Any]:
        return [self.values[code] for code in self.codes.tolist()]
