import pytest
from file_readers import open_reader, read_batches
from helpers import capture_error, write_file

from cmreport.readers.numbers import read_numbers


def read_column(cells, delimiter=";", kind="number", scores=None):
    rows = zip(["p", *(scores or ["1"] * len(cells))], ["w", *cells], strict=True)
    write_file("data.csv", "".join(f'{score}{delimiter}"{cell}"\n' for score, cell in rows))
    batches = read_batches(open_reader("data.csv"), {"p": "number", "w": kind})
    return [value for batch in batches for value in read_numbers(batch, "w", kind == "count").tolist()]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,5", "1,25"], [0.5, 1.25]),
        (["50%", "12,5 %"], [0.5, 0.125]),
        (["1e3", "2,5E-1"], [1000, 0.25]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["12,34,567.5", "1"], [1234567.5, 1]),
        (["TRUE", "false", "−2"], [1, 0, -2]),
        (["$116", "-$5.50", "$ -2", "($1,200.00)", "7"], [116, -5.5, -2, -1200, 7]),
        (["116 €", "1.234,50\u00a0€", "-3€"], [116, 1234.5, -3]),
        (["EUR 116", "12 EUR"], [116, 12]),
        (["R$ 1.234,50"], [1234.5]),
        (["１１６", "０．５", "－３", "٣"], [116, 0.5, -3, 3]),
    ],
)
def test_spreadsheet_notation_is_parsed(cells, expected):
    assert read_column(cells) == expected


def test_comma_groups_thousands_in_dollars():
    assert read_column(["$116", "$1,234"], ",") == [116, 1234]


@pytest.mark.parametrize(
    ("cells", "delimiter", "kind", "code"),
    [
        (["1", "1,234"], ";", "number", "number-ambiguous"),
        (["950", "1.125"], ";", "number", "number-ambiguous"),
        (["950", "1.125"], ",", "count", "number-ambiguous"),
        (["950 €", "1.125 €"], ",", "number", "number-ambiguous"),
        (["$1", "2 €"], ",", "number", "currencies-mixed"),
        (["1", "10²"], ",", "number", "number-invalid"),
        (["1", "$"], ",", "number", "number-invalid"),
        (["1", "inf"], ",", "number", "number-infinite"),
    ],
)
def test_unclear_number_is_rejected_at_its_line(cells, delimiter, kind, code):
    error = capture_error(read_column, cells, delimiter, kind)
    assert (error.code, error.location) == (code, "data.csv:3")


@pytest.mark.parametrize(
    ("delimiter", "score", "cell", "expected"),
    [(";", "0,9", "1.250", 1250), (",", "0.9", "1,250", 1250), (";", "0,9", "1,125", 1.125)],
)
def test_first_chunk_decides_decimal_mark_for_all(delimiter, score, cell, expected, monkeypatch):
    monkeypatch.setattr("cmreport.readers.csv.CHUNK_BYTES", 200)
    monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)
    assert read_column([cell] * 100, delimiter, scores=[score, *["1"] * 99]) == [expected] * 100
