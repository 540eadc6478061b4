import pytest
from file_readers import select_columns
from helpers import capture_error

from cmreport.readers.base import ResolvedColumn


def resolve_column(reference, names):
    (column,) = select_columns({reference: "number"}).resolve_columns(names, "data.csv:1").values()
    return column


@pytest.mark.parametrize(
    ("reference", "names", "expected"),
    [
        ("new_score", ["id", " New Score "], ResolvedColumn(1)),
        ("new score", ["id", "newScore"], ResolvedColumn(1)),
        ("new_score", ["New Score", "new_score"], ResolvedColumn(1)),
        ("p_1", ["p-1", "P 1"], ResolvedColumn(1)),
        ("p[1]", ["id", "P"], ResolvedColumn(1, 1)),
        ("p[1]", ["p", "p[1]"], ResolvedColumn(1)),
    ],
)
def test_reference_resolves_to_closest_spelling(reference, names, expected):
    assert resolve_column(reference, names) == expected


@pytest.mark.parametrize(
    ("reference", "names", "code"),
    [
        ("new_score", ["New Score", "new-score"], "column-ambiguous"),
        ("score", ["Score", "score"], "column-ambiguous"),
        ("p1", ["p-1"], "column-not-found"),
        ("p_1_2", ["p_12"], "column-not-found"),
    ],
)
def test_reference_needs_exactly_one_match(reference, names, code):
    assert capture_error(resolve_column, reference, names).code == code
