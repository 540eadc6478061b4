"""The fields equal those that Python's csv module wrote."""

import csv
import io
import random

import pytest
from file_readers import LABELS, SEVEN_BODY
from helpers import SEVEN_CSV, SEVEN_ROWS, capture_error

NOTES = [
    "",
    "plain",
    "a,b;c|d\te",
    'said "no"',
    "two\nlines",
    "two\r\nlines",
    '5" nail',
    '"',
    "é 漢",
    " ",
    "#",
    "\n",
    "a\\",
]
LABEL_VALUES = ["spam", "ham", "007", "7", "a b", "x,y", 'q"q', "Ünï", "1.10", "a long label"]
KINDS = LABELS | {"note": "text", "n": "number"}


def make_random_csv(rng, **dialect):
    """Return the text of a random table in a random dialect, and its rows."""
    labels = rng.sample(LABEL_VALUES, rng.randint(2, 5))
    rows = [(rng.choice(labels), rng.choice(labels), rng.choice(NOTES), number / 4) for number in range(80)]
    order, delimiter, line_end = rng.sample(range(4), 4), rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
    dialect = {"delimiter": delimiter, "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])} | dialect
    text = rng.choice(["", "\ufeff"]) + rng.choice(["", f"sep={delimiter}{line_end}", f"Export, May{line_end * 2}"])
    for row in [tuple(map(rng.choice([str.lower, str.upper, " {} ".format]), KINDS)), *rows]:
        csv.writer(line := io.StringIO(), **dialect).writerow([row[position] for position in order])
        text += line.getvalue().removesuffix("\r\n") + line_end
        text += rng.choice([*[""] * 20, line_end, delimiter * 3 + line_end])
    return text.removesuffix(rng.choice(["", line_end])), rows


def convert_numbers(rows):
    return [(*row[:-1], float(row[-1])) for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_random_table_in_random_dialect_round_trips(seed, chunk_size, read_csv):
    text, rows = make_random_csv(random.Random(seed))
    assert convert_numbers(read_csv(text, KINDS)) == rows


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONE])
def test_random_table_with_escapes_round_trips(seed, quoting, chunk_size, read_csv):
    text, rows = make_random_csv(random.Random(seed), escapechar="\\", doublequote=False, quoting=quoting)
    assert convert_numbers(read_csv(text, KINDS, escape="\\")) == rows


@pytest.mark.parametrize(
    "text",
    [
        "".join('"{}", "{}"\n'.format(*line.split(",")) for line in SEVEN_CSV.split()),
        "".join('"{}" ,"{}" \r\n'.format(*line.split(",")) for line in SEVEN_CSV.split()),
        SEVEN_CSV.replace("\n", ",\n"),
        SEVEN_CSV.replace("\n", ',5" nail\n'),
        SEVEN_CSV + '\n \n,\n"",""\n\u00a0,\n',
        SEVEN_CSV.replace("\n", ',"Great" film\n'),
        SEVEN_CSV.replace("\n", ',"a \\"b\\" c"\n'),
    ],
)
def test_irregular_quotes_and_empty_rows_are_read(text, read_csv):
    assert read_csv(text) == SEVEN_ROWS


def test_field_longer_than_chunk_is_read(read_csv):
    text = SEVEN_CSV.replace("\n", ",\n").replace("legit,legit,", 'legit,legit,"' + "long\n" * 2_000_000 + '"')
    assert read_csv(text) == SEVEN_ROWS


def test_row_past_limit_is_rejected(read_csv, chunk_size, monkeypatch):
    monkeypatch.setattr("cmreport.readers.csv.CHUNK_BYTES", 200)
    monkeypatch.setattr("cmreport.readers.csv.chunks.MAX_ROW_BYTES", 1000)
    error = capture_error(read_csv, SEVEN_CSV + "x" * 5000 + "\n" + SEVEN_BODY)
    assert (error.code, error.location) == ("row-too-long", "data.csv:9")


def test_quote_none_keeps_quotes_as_text(read_csv):
    rows = read_csv('note\tactual\n"so it began\tspam\n"b"\tham\n', {"note": "text", "actual": "label"}, quote="none")
    assert rows == [('"so it began', "spam"), ('"b"', "ham")]


def test_other_quote_character(read_csv):
    assert read_csv("actual,predicted\n'a,b','it''s'\n", quote="'") == [("a,b", "it's")]


def test_escape_keeps_null_marker(read_csv):
    assert read_csv('actual,predicted\n\\N,a\\,b""\n', escape="\\") == [("\\N", 'a,b""')]


def test_empty_and_na_numbers_are_null(read_csv):
    assert read_csv("id,n\n1,\n2,NA\n3,7\n4,-1\n", {"n": "number"}) == [(None,), (None,), (7,), (-1,)]


def test_row_of_empty_cells_is_kept_for_lists(read_csv):
    assert read_csv("actual,predicted\na|b,a\n,\n\n", dict.fromkeys(LABELS, "list")) == [("a|b", "a"), ("", "")]


def test_invalid_utf8_is_located(read_csv):
    error = capture_error(read_csv, SEVEN_CSV.replace("legit", "légit").encode("cp1252"))
    assert (error.code, error.location) == ("encoding-mismatch", "data.csv:6")
