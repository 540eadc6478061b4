import pytest


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("chunk_bytes", [8, 16, 31, 32, 64])
def test_row_count_does_not_depend_on_where_the_file_ends_in_a_chunk(read_csv, monkeypatch, chunk_bytes, line_end):
    """An empty line is a case in a file of one list column, so an added one would be counted."""
    monkeypatch.setattr("cmreport.readers.csv.CHUNK_BYTES", 2 * chunk_bytes)  # halved for lists
    row_counts = [len(read_csv(f"tags{line_end}" + f"a{line_end}" * count, {"tags": "list"})) for count in range(40)]
    assert row_counts == [*range(40)]
