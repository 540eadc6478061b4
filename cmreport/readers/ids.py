"""Reads id columns: normalizes the ids, fingerprints them, and locates one for a message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import cast_to_text, convert_to_mask, decode_array, get_scalar_column
from cmreport.readers.base import Batch, ColumnSelection, Reader
from cmreport.readers.fingerprints import Fingerprints, find_repeated_first_hashes, get_text_buffers, hash_texts
from cmreport.utils.array_types import FloatArray, IntArray, Mask

REPEATED_ID_ADVICE = (
    "Keep one row for each id. For retries among the predictions, set duplicates; truth has no such key."
)
_EXPONENT_FORM = r"^-?\d(\.\d+[eE]\+?|[eE]\+)\d\d?$"  # without a point or a plus sign, 12e45 is a hexadecimal id
_SPREADSHEET_EXPONENT_FROM = 1e11


def make_blank_id_error(name: str, location: str) -> CmreportError:
    return CmreportError(
        "id-blank", t"the id in column {name:quoted} is blank. Every row needs one.", location=location
    )


def read_ids(batch: Batch, name: str) -> pa.Array:
    """Return the ids as trimmed text, in which an integer has one spelling: 7, 7.0 and 7e+00 are "7"."""
    array = decode_array(get_scalar_column(batch, name))
    texts = cast_to_text(array)
    if pa.types.is_floating(array.type):
        max_exact = 2.0 ** (np.finfo(f"f{array.type.byte_width}").nmant + 1)
        values = array.to_numpy(zero_copy_only=False)
        _validate_digits(batch, name, texts, np.abs(values) >= max_exact)
        return pc.if_else(pa.array(values == np.floor(values)), _format_integers(values), texts)
    offsets, data = get_text_buffers(texts)
    # As signed bytes, whitespace, non-ASCII characters, "+" and "." are all below "0"; most ids have only "-" there.
    characters = np.frombuffer(data[offsets[0] : offsets[-1]], np.int8)
    if characters.min(initial=127) >= ord("0") or not ((characters < ord("0")) & (characters != ord("-"))).any():
        return texts
    texts = pc.utf8_trim_whitespace(texts)
    if not pc.any(pc.match_substring_regex(texts, r"^-?\d+(\.\d|[eE]\+)")).as_py():
        return texts
    return pc.replace_substring_regex(_expand_exponents(batch, name, texts), r"^(-?\d+)\.0+$", r"\1")


def _expand_exponents(batch: Batch, name: str, texts: pa.Array) -> pa.Array:
    is_exponent = pc.match_substring_regex(texts, _EXPONENT_FORM)
    values = pc.if_else(is_exponent, texts, "0.5").cast(pa.float64()).to_numpy()
    magnitudes, is_integer = np.abs(values), values == np.floor(values)
    integers = _format_integers(values)
    integer_lengths, text_lengths = pc.binary_length(integers).to_numpy(), pc.binary_length(texts).to_numpy()
    digit_counts = pc.binary_length(pc.replace_substring_regex(texts, r"\.|[eE].*", "")).to_numpy()
    # Java writes 1.2E7 and R writes 1.2e+07 for exactly 12000000; a spreadsheet and printf round to six digits.
    is_exact = (digit_counts >= integer_lengths) | ~_contains_substring(texts, "+")
    is_exact |= (
        _contains_substring(texts, "e+") & (text_lengths < integer_lengths) & (magnitudes < _SPREADSHEET_EXPONENT_FROM)
    )
    _validate_digits(batch, name, texts, (is_integer & ~is_exact) | (magnitudes >= 2**53))
    return pc.if_else(pa.array(is_integer), integers, texts)


def _format_integers(values: FloatArray) -> pa.Array:
    return pa.array(np.where(np.abs(values) < 2**53, values, 0).astype(np.int64)).cast(pa.string())


def _contains_substring(texts: pa.Array, substring: str) -> Mask:
    return convert_to_mask(pc.match_substring(texts, substring))


def _validate_digits(batch: Batch, name: str, texts: pa.Array, is_rounded: Mask) -> None:
    if is_rounded.any():
        row = int(is_rounded.argmax())
        case_id = texts[row].as_py()
        raise CmreportError(
            "id-rounded",
            t"the id {case_id:quoted} in column {name:quoted} was stored as a floating-point number and lost digits. "
            t"Export the ids again from their origin, as text.",
            location=batch.locate(row),
        )


def compute_fingerprints(batch: Batch, name: str) -> Fingerprints:
    if name in batch.ids:
        return batch.ids[name]
    ids = read_ids(batch, name)
    lengths = np.diff(get_text_buffers(ids)[0])
    if not lengths.all():
        raise make_blank_id_error(name, batch.locate(int(lengths.argmin())))
    return hash_texts(ids)


@dataclass(frozen=True)
class IdColumn:
    """A reader's id column, which is read again to turn a fingerprint into an id for a message."""

    reader: Reader
    name: str

    def iter_locations(self, fingerprint: Fingerprints) -> Iterator[tuple[str, str]]:
        """Yield the location and the id of each row with `fingerprint`."""

        def find_rows(batch: Batch) -> tuple[Batch, IntArray]:
            return batch, np.flatnonzero((compute_fingerprints(batch, self.name) == fingerprint[:, None]).all(0))

        for batch, rows in self.reader.map_batches(ColumnSelection().add(self.name, "text"), find_rows):
            yield from ((batch.locate(row), read_ids(batch, self.name)[row].as_py()) for row in map(int, rows))

    def validate_unique(self, parts: Sequence[Fingerprints]) -> None:
        """Sort by the first half of each fingerprint; only the few that are equal there need the second."""
        repeated = np.unique(find_repeated_first_hashes(parts))
        if not len(repeated):
            return
        candidates = np.hstack([part[:, np.isin(part[0], repeated[:100], kind="sort")] for part in parts])
        distinct, counts = np.unique(candidates, axis=1, return_counts=True)
        if counts.max() > 1:
            (first_location, _), (location, case_id) = islice(self.iter_locations(distinct[:, counts.argmax()]), 2)
            raise CmreportError(
                "id-repeated",
                t"the id {case_id:quoted} is also at {first_location}; in all, {len(repeated):count:id is/ids are} "
                t"repeated. {REPEATED_ID_ADVICE}",
                location=location,
            )
