"""One bit for each byte of a text, so that an operation on every byte takes a 64th of the steps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cmreport.readers.byte_slices import Bytes
from cmreport.utils.array_types import IntArray, Mask

BLOCK_BYTES = 1 << 18  # stays in the CPU cache while it is compared with several values


@dataclass(frozen=True)
class Bitmask:
    words: NDArray[np.uint64]

    @classmethod
    def match_bytes(cls, text: Bytes, values: bytes) -> list[Bitmask]:
        """Return the positions of each of `values` in `text`."""
        packed = np.zeros((len(values), len(text) // 64 * 8 + 8), np.uint8)
        for start in range(0, len(text), BLOCK_BYTES):
            for row, value in zip(packed, values, strict=True):
                bits = np.packbits(text[start : start + BLOCK_BYTES] == value, bitorder="little")
                row[start // 8 : start // 8 + len(bits)] = bits
        return [cls(row.view("<u8")) for row in packed]

    def __and__(self, other: Bitmask) -> Bitmask:
        return Bitmask(self.words & other.words)

    def __or__(self, other: Bitmask) -> Bitmask:
        return Bitmask(self.words | other.words)

    def __sub__(self, other: Bitmask) -> Bitmask:
        return Bitmask(self.words & ~other.words)

    def __bool__(self) -> bool:
        return bool(self.words.any())

    def contains(self, positions: IntArray) -> Mask:
        return self._shift_to(positions) & 1 == 1

    def count_before(self, positions: IntArray) -> IntArray:
        counts_to_word_end = np.bitwise_count(self.words).cumsum(dtype=np.intp)[positions >> 6]
        return counts_to_word_end - np.bitwise_count(self._shift_to(positions))

    def _shift_to(self, positions: IntArray) -> NDArray[np.uint64]:
        return self.words[positions >> 6] >> (positions & 63).view(np.uint64)

    def unpack(self, start: int, length: int) -> Mask:
        """`start` is a multiple of 8."""
        return np.unpackbits(self.words.view(np.uint8)[start // 8 :], count=length, bitorder="little").view(bool)

    def get_positions(self) -> IntArray:
        packed = self.words.view(np.uint8)
        nonzero_bytes = np.flatnonzero(packed != 0)
        bits = np.flatnonzero(np.unpackbits(packed[nonzero_bytes], bitorder="little").view(bool))
        return nonzero_bytes[bits >> 3] * 8 + (bits & 7)

    def get_last_position(self) -> int:
        """Return -1 for an empty mask."""
        word = len(self.words) - 1 - int((self.words[::-1] != 0).argmax())
        return 64 * word + int(self.words[word]).bit_length() - 1 if self.words[word] else -1

    def shift_forward(self) -> Bitmask:
        """Return the position after each set bit, and position 0."""
        return Bitmask(self.words << 1 | np.append(np.uint64(1), self.words[:-1] >> 63))

    def compute_prefix_xor(self) -> Bitmask:
        """Return the positions from the first set bit up to the second, from the third up to the fourth, and so on."""
        words = self.words.copy()
        for step in (1, 2, 4, 8, 16, 32):
            words ^= words << step
        words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
        return Bitmask(words)
