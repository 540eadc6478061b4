import random

import pyarrow as pa
import pytest

from cmreport.readers.splitting import split_texts


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("separator", ["|", " ", "||", "é"])
def test_parts_equal_those_of_str_split(seed, separator):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("ab| é漢\0", k=rng.randrange(6))) for _ in range(200)]
    start, stop = sorted(rng.sample(range(201), 2))
    parts = split_texts(pa.array(texts)[start:stop], separator)
    assert parts.to_pylist() == [text.split(separator) for text in texts[start:stop]]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [([], []), (["", ""], [[""], [""]]), (["a|b", None], [["a", "b"], None])],
    ids=["no-texts", "no-bytes", "null"],
)
def test_empty_and_null_texts(texts, expected):
    assert split_texts(pa.array(texts, pa.string()), "|").to_pylist() == expected
