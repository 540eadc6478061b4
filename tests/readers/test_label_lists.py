import json
import random
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from helpers import capture_error

from cmreport.readers.base import Batch
from cmreport.readers.label_lists import read_label_lists

LABELS = ["cat", "a, b", "it's", 'say "no"', "é 漢 😀", "a\\b", "[x]", "7", "None", "two\nlines", "a\x1fb", "' '", ""]
FORMATTERS = [
    json.dumps,
    partial(json.dumps, ensure_ascii=False, indent=1),
    repr,
    lambda labels: repr(tuple(labels)),
    lambda labels: str(np.array(labels)),
    lambda labels: repr([*np.array(labels)]),
]


def read_cells(cells, separator=None):
    batch = Batch({"tags": pa.array(cells, pa.string())}, len(cells), "row {}".format)
    return read_label_lists(batch, "tags", separator).to_pylist()


@pytest.mark.parametrize("seed", range(10))
def test_printed_lists_round_trip(seed):
    rng = random.Random(seed)
    lists = [rng.choices(LABELS, k=rng.randrange(5)) for _ in range(300)]
    assert read_cells([rng.choice(FORMATTERS)(labels) for labels in lists]) == lists


def test_forms_can_be_mixed_in_one_column():
    expected_by_cell = {
        "{a,b}": ["a", "b"],
        "[ 2 27]": ["2", "27"],
        "a,b": ["a", "b"],
        '["a", null]': ["a", None],
        "['a', None]": ["a", None],
        None: None,
        "(1, 2)": ["1", "2"],
        "['a\x1fb']": ["a\x1fb"],
        "set()": [],
    }
    assert read_cells([*expected_by_cell], ",") == [*expected_by_cell.values()]


@pytest.mark.parametrize("cell", [r"['\x']", "['a', 'b'", "['a')", "[['a']]", "a"])
def test_malformed_list_is_located(cell):
    error = capture_error(read_cells, ["['a']", "['a']", None, cell, "['b']"])
    assert (error.code, error.location) == ("label-list-invalid", "row 3")
