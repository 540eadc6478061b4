import random

import pytest
from file_readers import SEVEN_BODY
from helpers import SEVEN_CSV, capture_error

VALID_ROWS = "fraud,fraud,x\nlegit,legit,x\n" * 20


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("fraud,fraud", "row-ragged"),
        ("fraud,fraud,a,b", "row-ragged"),
        ("fraud,fraud\nfraud,fraud,a,b", "row-ragged"),
        ("Total,40", "totals-row"),
        ("actual,predicted,note", "header-repeated"),
        ("actual,predicted", "header-repeated"),
        ('\ufeff"actual","predicted","remark"', "header-repeated"),
        ("Predicted,Actual,note", "header-repeated"),
        ('fraud,fraud,"never closed', "quote-unclosed"),
        ('fraud,fraud,"one\nlegit,legit,x\nlegit,fraud,"two', "quote-stray"),
        ('fraud,fraud,"one\nlegit,legit,x\nlegit,fraud,two"', "quote-stray"),
    ],
)
def test_invalid_row_is_reported_at_its_line(row, code, chunk_size, read_csv):
    text = f'A title\n\nactual,predicted,note\nlegit,fraud,"two\nlines"\n\n{VALID_ROWS}{row}\n{VALID_ROWS}'
    error = capture_error(read_csv, text)
    assert (error.code, error.location) == (code, "data.csv:47")


def test_ragged_rows_of_whole_file_are_counted(chunk_size, read_csv):
    assert capture_error(read_csv, SEVEN_CSV + (SEVEN_BODY * 9 + "fraud\n") * 3).parameters["row_count"] == 3


@pytest.mark.parametrize(
    ("row", "setting"),
    [('"said \\"fine\\", twice",fraud,fraud', "escape"), ("'a,b',fraud,fraud", "quote"), ('"a,b",fraud', "quote")],
)
def test_ragged_row_names_the_key_that_it_needs(row, setting, read_csv):
    assert f"set {setting}:" in capture_error(read_csv, f"note,actual,predicted\n{row}\n").parameters["advice"]


@pytest.mark.parametrize("seed", range(40))
def test_inch_marks_never_merge_rows(seed, chunk_size, read_csv):
    rng = random.Random(seed)
    notes = ["a" + "".join(rng.choices('""a ', k=rng.randint(0, 4))) for _ in range(40)]
    line_end, template = rng.choice(["\n", "\r\n", "\r"]), rng.choice(["{1},{0},{2}", "{0},{1},{2}", "{1},{2},{0}"])
    lines = [template.format("note", "actual", "predicted"), *(template.format(note, "a", "b") for note in notes)]
    assert read_csv(line_end.join(lines), {"note": "text"}) == [(note,) for note in notes]


@pytest.mark.parametrize("seed", range(40))
def test_unmatched_opening_quote_is_rejected(seed, chunk_size, read_csv):
    rng = random.Random(seed)
    notes, (first, second) = ["x"] * 40, sorted(rng.sample(range(40), 2))
    notes[first], notes[second] = '"a', rng.choice(["x", '"b', 'b"', 'b" c'])
    line_end, template = rng.choice(["\n", "\r\n", "\r"]), rng.choice(["{1},{0},{2}", "{0},{1},{2}", "{1},{2},{0}"])
    lines = [template.format("note", "actual", "predicted"), *(template.format(note, "a", "b") for note in notes)]
    error = capture_error(read_csv, line_end.join(lines))
    expected_code = "quote-unclosed" if notes[second] == "x" else "quote-stray"
    assert (error.code, error.location) == (expected_code, f"data.csv:{first + 2}")
