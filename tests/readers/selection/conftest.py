import pandas as pd
import pytest
from helpers import evaluate_subject
from input_writers import SQL_WRITERS, write_csv, write_parquet


@pytest.fixture(params=[write_csv, write_parquet, *SQL_WRITERS])
def write_source(request):
    """Return a function that stores a table as each kind of source in turn."""
    return lambda table: request.param(table, request)


@pytest.fixture
def select_rows(write_source):
    """Return a function that gives the indexes of the rows that the selection keys keep."""

    def select(columns, **keys):
        table = pd.DataFrame(columns)
        table = table.assign(actual="fraud", predicted="fraud", bit=2**table.index)
        mask = int(evaluate_subject(write_source(table) | {"frequency": "bit"} | keys)["counts"]["tp"])
        return [index for index in table.index if mask >> index & 1]

    return select
