"""128-bit fingerprints of texts, and a hash table of them: 16 bytes a row, however long the text."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cmreport.readers.byte_slices import LOW_BYTE_MASKS
from cmreport.utils.array_types import IntArray, Mask

type Fingerprints = NDArray[np.uint64]  # of shape (2, row count)

_SEEDS = np.array([[0x9E3779B97F4A7C15], [0xD1B54A32D192ED03]], np.uint64)
_MULTIPLIERS = np.array(
    [[[0xBF58476D1CE4E5B9], [0xFF51AFD7ED558CCD]], [[0x94D049BB133111EB], [0xC4CEB9FE1A85EC53]]], np.uint64
)
_CHUNK_ROWS = 1 << 16  # keeps temporary arrays in the processor's cache


def get_text_buffers(texts: pa.Array) -> tuple[IntArray, memoryview]:
    """Return the offsets and the bytes of a string array."""
    _, offsets, data = texts.buffers()
    return np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset), memoryview(data or b"").cast("B")


def hash_texts(texts: pa.Array) -> Fingerprints:
    """Return two independent 64-bit hashes of each text, which absorb its bytes eight at a time."""
    offsets, data = get_text_buffers(texts)
    lengths = np.diff(offsets)
    padded = b"".join((data[offsets[0] : offsets[-1]], bytes(8)))
    words: Fingerprints = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, state = (offsets[:-1] - offsets[0]).astype(np.intp), _SEEDS * lengths.astype(np.uint64)
    min_length, max_length = (int(lengths.min()), int(lengths.max())) if len(texts) else (0, 0)
    for offset in range(0, min_length, 8):
        word = words[offset::min_length][: len(texts)] if min_length == max_length else words[starts + offset]
        _absorb_word(
            state, word if offset + 8 <= min_length else word & LOW_BYTE_MASKS[np.minimum(lengths - offset, 8)]
        )
    rows = np.arange(len(texts))
    for offset in range(-(-min_length // 8) * 8, max_length, 8):
        rows = rows[lengths[rows] > offset]
        word = words[starts[rows] + offset] & LOW_BYTE_MASKS[np.minimum(lengths[rows] - offset, 8)]
        state[:, rows] = _absorb_word(state.take(rows, axis=1), word)
    return state


def _absorb_word(state: Fingerprints, word: NDArray[np.uint64]) -> Fingerprints:
    state ^= word
    for multiplier in _MULTIPLIERS:
        state ^= state >> np.uint64(31)
        state *= multiplier
    return state


def find_repeated_first_hashes(parts: Sequence[Fingerprints]) -> NDArray[np.uint64]:
    """Return the first halves that occur more than once, in order and each once for every repetition."""
    first_halves = np.concatenate([part[0] for part in parts])
    first_halves.sort()
    return first_halves[1:][first_halves[1:] == first_halves[:-1]]


def flag_possible_repeats(parts: Sequence[Fingerprints]) -> list[Mask]:
    """Return a mask for each part that has every repeated fingerprint, and about one in eight of the others at most."""
    repeated = find_repeated_first_hashes(parts)
    bit_count = len(repeated).bit_length() + 3
    shift, is_flagged = np.uint64(64 - bit_count), np.zeros(1 << bit_count, bool)
    is_flagged[repeated >> shift] = True
    return [is_flagged.take((part[0] >> shift).view(np.intp)) for part in parts]


class FingerprintIndex:
    """A hash table with linear probing, from a fingerprint to the first row that has it."""

    def __init__(self, parts: Iterable[Fingerprints]) -> None:
        buffer = bytearray()  # grows in place, so that a generator's parts are never all in memory
        for part in parts:
            buffer += np.column_stack(tuple(part)).data
        # Both halves share a cache line. An empty slot (-1) reads the spare last entry.
        self._entries = np.concatenate([np.frombuffer(buffer, np.uint64), np.zeros(2, np.uint64)]).reshape(-1, 2)
        del buffer
        row_count = len(self)
        slot_bits = (3 * row_count // 2 + 1).bit_length()
        self._shift, self._row_mask = np.uint64(64 - slot_bits), np.uint64((1 << row_count.bit_length()) - 1)
        keys = self._sort_distinct_keys()
        self.has_duplicates = len(keys) < row_count
        # The slots past the last home slot take the place of wrapping around.
        self._slots = np.full((1 << slot_bits) + len(keys), -1, np.min_scalar_type(-row_count - 1))
        self._fill_slots(keys)

    def __len__(self) -> int:
        return len(self._entries) - 1

    def _sort_distinct_keys(self) -> NDArray[np.uint64]:
        """Return the first halves in order, with the row in their low bits: a plain sort is faster than argsort."""
        keys = np.arange(len(self), dtype=np.uint64)
        is_candidate = np.zeros(len(self) + 1, bool)  # has the high bits of a neighbour
        chunks = [slice(start, start + _CHUNK_ROWS) for start in range(0, len(self), _CHUNK_ROWS)]
        for chunk in chunks:
            keys[chunk] |= self._entries[:-1, 0][chunk] & ~self._row_mask
        keys.sort()
        for chunk in chunks:
            is_candidate[1:-1][chunk] = (keys[1:][chunk] ^ keys[:-1][chunk]) <= self._row_mask
        candidates = np.flatnonzero(is_candidate[:-1] | is_candidate[1:])
        fingerprints = self.get_fingerprints((keys[candidates] & self._row_mask).view(np.intp))
        order = np.lexsort(fingerprints)
        duplicates = candidates[order[1:]][(np.diff(fingerprints[:, order]) == 0).all(axis=0)]
        return np.delete(keys, duplicates) if len(duplicates) else keys

    def _fill_slots(self, keys: NDArray[np.uint64]) -> None:
        """In sorted order, each key takes its home slot or the one after its predecessor's, so no access is random."""
        next_slot = 0
        for start in range(0, len(keys), _CHUNK_ROWS):
            chunk = keys[start : start + _CHUNK_ROWS]
            steps, home_slots = np.arange(len(chunk)), (chunk >> self._shift).view(np.intp)
            slots = np.maximum.accumulate(np.maximum(home_slots - steps, next_slot)) + steps
            self._slots[slots], next_slot = chunk & self._row_mask, slots[-1] + 1

    def _match_fingerprints(self, rows: IntArray, queries: Fingerprints) -> Mask:
        entries = self.get_fingerprints(rows)
        return (entries[0] == queries[0]) & (entries[1] == queries[1])

    def get_fingerprints(self, rows: IntArray) -> Fingerprints:
        return self._entries.take(rows, axis=0).T

    def find(self, queries: Fingerprints) -> IntArray:
        """Return the row of each fingerprint, or -1."""
        slots = (queries[0] >> self._shift).view(np.intp)
        rows = self._slots.take(slots).astype(np.intp)
        pending = np.flatnonzero(~self._match_fingerprints(rows, queries) & (rows >= 0))
        while len(pending):
            slots[pending] += 1
            rows[pending] = occupants = self._slots.take(slots[pending])
            pending = pending[~self._match_fingerprints(occupants, queries.take(pending, axis=1)) & (occupants >= 0)]
        return rows
