import pytest
from file_readers import SEVEN_BODY
from helpers import SEVEN_CSV, SEVEN_ROWS, capture_error

HEADER = {"header": ["actual", "predicted"]}


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("# " + SEVEN_CSV, {}),
        (SEVEN_CSV.replace("\n", ",\0\n"), {}),
        (SEVEN_CSV.replace("\n", "\n------,---------\n", 1), {}),
        ('A "title\n\n' + SEVEN_CSV, {}),
        (SEVEN_BODY.replace(",", "\t"), HEADER),
        ("\ufeff" + SEVEN_BODY, HEADER),
        (SEVEN_CSV, HEADER),
        (SEVEN_CSV.replace(",", " "), {"delimiter": " "}),
        (SEVEN_CSV.encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_header_and_delimiter_are_found(text, keys, read_csv):
    assert read_csv(text, **keys) == SEVEN_ROWS


@pytest.mark.parametrize("text", ["", "\n\n", "\ufeff", "actual,predicted", "actual,predicted\n"])
def test_file_without_data_has_no_rows(text, read_csv):
    assert read_csv(text) == []


@pytest.mark.parametrize(
    ("text", "keys", "code"),
    [
        ("actual,actual,predicted\nfraud,fraud,fraud\n", {}, "column-ambiguous"),
        (SEVEN_CSV.replace("predicted", "predictd"), {}, "column-not-found"),
        (SEVEN_CSV.encode("utf-16"), {}, "encoding-mismatch"),
        (SEVEN_CSV.replace(",", " "), {}, "delimiter-needed"),
        ('{"actual": "fraud", "predicted": "fraud"}\n', {}, "format-needed"),
        ("'actual','predicted'\n", {}, "quote-needed"),
        (b"ARROW1\0\0", {}, "format-needed"),
        (b"PK\x03\x04\0\0", {}, "format-needed"),
        (SEVEN_BODY, {"header": ["id", "actual", "predicted"]}, "header-length-mismatch"),
        ("\n" * 300 + SEVEN_CSV, {}, "header-not-found"),
    ],
)
def test_missing_header_names_its_cause(text, keys, code, read_csv):
    assert capture_error(read_csv, text, **keys).code == code
