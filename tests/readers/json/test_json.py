import json
import random

import pytest
from file_readers import LABELS, SEVEN_TABLE, open_reader, read_batches, read_rows
from helpers import SEVEN_ROWS, capture_error, write_file

RECORDS = SEVEN_TABLE.to_pylist()
NOTES = ["", "}", '{"a": [', '"', "\\", '\\"', "é", {"deep": [{"x": "]"}]}, [1, 2], None]


@pytest.fixture(params=["one chunk", "many chunks"], autouse=True)
def chunk_size(request, monkeypatch):
    if request.param == "many chunks":
        monkeypatch.setattr("cmreport.readers.json.chunks.CHUNK_BYTES", 100)
        monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)


def read_json(content, kinds=LABELS):
    text = content if isinstance(content, str | bytes) else "\n".join(map(json.dumps, content))
    return read_rows(str(write_file("data.json", text)), kinds)


@pytest.mark.parametrize("seed", range(10))
def test_array_and_lines_round_trip(seed):
    rng = random.Random(seed)
    records = [{"note": rng.choice(NOTES)} | record for record in RECORDS * 5]
    text = json.dumps(records, indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
    assert read_json(rng.choice(["", "\ufeff", "\n "]) + text + rng.choice(["", " \n" * 200])) == SEVEN_ROWS * 5
    assert read_json(records) == SEVEN_ROWS * 5


@pytest.mark.parametrize("text", ["[]", " [\n]\n", "\n"])
def test_empty_document_has_no_rows(text):
    assert read_json(text) == []


@pytest.mark.parametrize(
    "suffix", ["", ",", ',{"actual": "fr', ",7]", '{"actual": "a"}]', "]]", ',{"actual": }]', "] {}"]
)
def test_damaged_array_is_rejected(suffix):
    assert capture_error(read_json, json.dumps(RECORDS).removesuffix("]") + suffix).code == "json-invalid"


def test_truncated_line_is_located():
    error = capture_error(read_json, '{"actual": "fraud", "predicted": "fraud"}\n' * 150 + '\n{"actual": "fra')
    assert (error.code, error.location) == ("json-invalid", "data.json:152")


def test_array_element_is_located():
    write_file("data.json", json.dumps(RECORDS, indent=2))
    last_batch = read_batches(open_reader("data.json"))[-1]
    assert last_batch.locate(last_batch.length - 1) == "data.json:26"


def test_nested_fields_and_mixed_types_are_read():
    records = [{"truth": {"label": "a"}, "p": 1}, {"truth": {"label": "b"}, "p": "0"}]
    rows = read_json(records, {"truth.label": "label", "p": "label"})
    assert [(label, str(value)) for label, value in rows] == [("a", "1"), ("b", "0")]


def test_field_that_first_appears_late_is_found():
    rows = read_json([*RECORDS * 30, RECORDS[0] | {"Meta": {"Region": "eu"}}], LABELS | {"meta.region": "label"})
    assert [row[2] for row in rows] == [None] * 210 + ["eu"]


def test_field_that_never_appears_is_rejected():
    assert capture_error(read_json, RECORDS * 30, {"region": "label"}).code == "column-not-found"


@pytest.mark.parametrize("position", [0, 3, 200])
@pytest.mark.parametrize("key", ["Predicted", "PREDICTED "])
def test_key_in_other_letter_case_is_read(position, key):
    records = RECORDS * 30
    records[position] = {"actual": records[position]["actual"], key: records[position]["predicted"]}
    assert read_json(records) == SEVEN_ROWS * 30


def test_two_spellings_in_one_record_are_rejected():
    assert capture_error(read_json, [RECORDS[0] | {"Actual": "legit"}]).code == "column-ambiguous"


@pytest.mark.parametrize("document", [{"data": RECORDS}, {"actual": {"0": "a"}, "predicted": {"0": "a"}}])
def test_object_that_contains_all_rows_is_rejected(document):
    assert capture_error(read_json, [document]).code == "json-single-object"


@pytest.mark.parametrize("row_count", range(100, 104))
def test_null_line_is_rejected(row_count):
    assert capture_error(read_json, [*[RECORDS[0]] * row_count, None, RECORDS[0]]).code == "json-invalid"


def test_lone_surrogate_is_escaped():
    assert read_json([{"actual": "a\ud83d", "predicted": 1}, RECORDS[0]])[0] == ("a\\ud83d", "1")


def test_lists_are_kept():
    assert read_json([{"tags": tags} for tags in ([], ["a"], None)], {"tags": "list"}) == [([],), (["a"],), (None,)]


def test_list_among_text_becomes_json_text():
    assert read_json([{"tags": ["a", 1]}, {"tags": "a|b"}], {"tags": "list"}) == [('["a", 1]',), ("a|b",)]


def test_other_encoding_is_named():
    assert capture_error(read_json, json.dumps(RECORDS).encode("utf-16")).code == "encoding-mismatch"
