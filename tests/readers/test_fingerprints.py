import numpy as np
import pyarrow as pa
import pytest

from cmreport.readers.fingerprints import FingerprintIndex, flag_possible_repeats, hash_texts


def make_texts(rng, count):
    return ["".join(rng.choice(list("ab\0é"), length)) for length in rng.integers(0, 30, count)]


def test_hash_does_not_depend_on_the_other_texts_or_the_offset():
    texts = make_texts(np.random.default_rng(0), 200)
    individually = np.hstack([hash_texts(pa.array(["prefix", text, text])[1:])[:, 1:] for text in texts])
    assert np.array_equal(hash_texts(pa.array(texts)), individually)


@pytest.mark.parametrize("template", ["{}", "{:016}", "customer-{:023}"])
def test_each_half_separates_sequential_ids(template):
    fingerprints = hash_texts(pa.array([template.format(number) for number in range(200_000)]))
    assert [len(np.unique(half)) for half in fingerprints] == [200_000, 200_000]


@pytest.mark.parametrize("count", [0, 1, 127, 128, 2000])
def test_find_equals_a_dict(count):
    rng = np.random.default_rng(count)
    stored, queries = list(dict.fromkeys(make_texts(rng, count))), make_texts(rng, 500)
    index = FingerprintIndex([hash_texts(pa.array(part, pa.string())) for part in (stored[:50], stored[50:])])
    rows = {text: row for row, text in enumerate(stored)}
    assert not index.has_duplicates
    assert index.find(hash_texts(pa.array(queries + stored))).tolist() == [
        rows.get(text, -1) for text in queries + stored
    ]


def test_find_compares_the_second_half_past_the_last_home_slot():
    fingerprints = np.array([[2**64 - 1] * 5, range(5)], np.uint64)
    assert FingerprintIndex([fingerprints[:, :4]]).find(fingerprints).tolist() == [0, 1, 2, 3, -1]


def test_duplicates_share_one_row():
    fingerprints = hash_texts(pa.array(["a", "b", "a"]))
    index = FingerprintIndex([fingerprints])
    assert index.has_duplicates
    assert index.find(fingerprints).tolist() == [0, 1, 0]


def test_duplicates_are_found_across_chunks():
    numbers = np.random.default_rng(0).integers(150_000, size=200_000)
    fingerprints = hash_texts(pa.array(numbers).cast(pa.string()))
    _, first_rows, inverse = np.unique(numbers, return_index=True, return_inverse=True)
    assert np.array_equal(FingerprintIndex([fingerprints]).find(fingerprints), first_rows[inverse])


@pytest.mark.parametrize("repeat_count", [0, 1, 500])
def test_possible_repeats_include_every_repeat_and_few_others(repeat_count):
    parts = [hash_texts(pa.array(map(str, range(count)), pa.string())) for count in (5000, repeat_count)]
    first, second = flag_possible_repeats(parts)
    assert first[:repeat_count].all()
    assert second.all()
    assert first[repeat_count:].mean() < 0.15
