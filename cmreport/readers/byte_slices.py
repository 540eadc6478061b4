"""Vectorized operations on the bytes of a text, shared by the CSV and JSON readers."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cmreport.utils.array_types import FloatArray, IntArray, Mask

type Bytes = NDArray[np.uint8]

LOW_BYTE_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)


def slice_bytes(text: Bytes, starts: IntArray, stops: IntArray) -> pa.BinaryArray:
    """Return `text[start:stop]` for each pair of bounds. The ranges must ascend and must not overlap."""
    return _view_slices_and_gaps(text, starts, stops).take(np.arange(0, 2 * len(starts), 2, dtype=np.int32))


def parse_float_slices(text: Bytes, starts: IntArray, stops: IntArray, is_missing: Mask) -> FloatArray:
    """Return the slices as numbers, with NaN where `is_missing`, or raise ArrowInvalid. No text is copied."""
    is_valid = (~is_missing).astype("<u2").view(bool)  # each flag is followed by False, for the gap
    slices = _view_slices_and_gaps(text, starts, stops, pa.py_buffer(np.packbits(is_valid, bitorder="little")))
    numbers = np.frombuffer(slices.cast(pa.float64()).buffers()[1], float, len(slices))[::2]
    return np.where(is_missing, np.nan, numbers) if is_missing.any() else numbers


def _view_slices_and_gaps(
    text: Bytes, starts: IntArray, stops: IntArray, validity: pa.Buffer | None = None
) -> pa.BinaryArray:
    offsets = np.empty(2 * len(starts) + 1, np.int32)
    offsets[:-1:2], offsets[1::2], offsets[-1] = starts, stops, len(text)
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [validity, pa.py_buffer(offsets), pa.py_buffer(text)])


def encode_slices(text: Bytes, starts: IntArray, stops: IntArray) -> pa.DictionaryArray:
    """Return `slice_bytes` with dictionary encoding. Slices of up to 8 bytes are hashed as integers, twice as fast."""
    lengths = stops - starts
    if len(text) < 8 or lengths.max(initial=0) > 8:
        return slice_bytes(text, starts, stops).dictionary_encode()
    word_starts = np.minimum(starts, len(text) - 8, dtype=np.intp)
    words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))[word_starts]
    words[-8:] >>= 8 * (starts[-8:] - word_starts[-8:]).astype(np.uint64)  # these may start in the last word
    words &= LOW_BYTE_MASKS.take(lengths)
    buffers = [None, pa.py_buffer(words)]  # `pa.array` would import numpy.ma, which takes 6 ms
    encoded = pa.Array.from_buffers(pa.uint64(), len(words), buffers).dictionary_encode()
    values = pa.array(np.from_dlpack(encoded.dictionary).astype("<u8").view("S8").tolist(), pa.binary())
    return pa.DictionaryArray.from_arrays(encoded.indices, values, safe=False)


def mask_escaped_bytes(data: bytes, escape: bytes | None) -> bytes:
    """Return `data` with each escaped byte replaced by a letter, so that a search finds only syntax."""
    if escape is None or escape not in data:
        return data
    text = np.frombuffer(data, np.uint8).copy()
    positions = np.flatnonzero(text[:-1] == ord(escape))
    run_starts = np.maximum.accumulate(np.where(np.diff(positions, prepend=-2) > 1, positions, 0))
    text[positions[(positions - run_starts) % 2 == 0] + 1] = ord("x")
    return text.tobytes()
