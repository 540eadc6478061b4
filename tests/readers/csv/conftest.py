import pytest
from file_readers import LABELS, read_rows
from helpers import write_file


@pytest.fixture(params=["one chunk", "many chunks"])
def chunk_size(request, monkeypatch):
    if request.param == "many chunks":
        monkeypatch.setattr("cmreport.readers.csv.CHUNK_BYTES", 200)
        monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)


@pytest.fixture
def read_csv():
    return lambda content, kinds=LABELS, **keys: read_rows(str(write_file("data.csv", content)), kinds, **keys)
