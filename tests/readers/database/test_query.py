import pytest
from helpers import capture_error

from cmreport.readers.database.dialects import DIALECTS, SPARK
from cmreport.readers.database.query import Parameters, parameterize_query


def get_bound_values(query, dialect="postgresql", value="5"):
    parameters = Parameters()
    parsed = parameterize_query(query, {"n": value}, (DIALECTS | {"spark": SPARK})[dialect], parameters, ())
    return list(parameters.resolve_placeholders(parsed.sql)[1].values())


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        (
            "postgresql",
            "SELECT ':a', \":b\", x::text, $t$ :c' $t$, E'\\' :d' /* :e' */ -- :f'\n WHERE x = :n AND y = 'z';",
        ),
        ("postgresql", "SELECT '\\', flags # 1 WHERE x = :n AND y = 'z'"),
        ("mariadb", "SELECT 1 # the model's rows\n WHERE x = :n AND y = 'z'; # done"),
        ("mariadb", "SELECT 'it\\'s :a' WHERE x = :n AND y = 'z'"),
        ("spark", "SELECT 'it\\'s :a', `:b` WHERE x = :n AND y = 'z'"),
        ("mssql", "SELECT [model's :a] WHERE x = :n AND y = 'z'"),
    ],
)
def test_only_vars_outside_strings_and_comments_are_bound(dialect, query):
    assert get_bound_values(query, dialect) == ["5"]


@pytest.mark.parametrize("clause", ["LIMIT :n", "limit 3, :n", "OFFSET :n", "TOP (:n)", "FETCH FIRST :n ROWS ONLY"])
def test_row_count_is_bound_as_an_integer(clause):
    assert get_bound_values(f"SELECT x = :n {clause}") == ["5", 5]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("SELECT * FROM cases) a; COMMIT; DELETE FROM cases; SELECT * FROM (SELECT 1", "query-multiple-statements"),
        ("SELECT :m", "variable-undefined"),
        ("SELECT \0p0\0", "query-invalid"),
    ],
)
def test_invalid_query_is_rejected(query, code):
    assert capture_error(get_bound_values, query).code == code
