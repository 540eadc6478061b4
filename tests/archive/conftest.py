import pytest
from archive_helpers import ARCHIVE, LOW_RECALL_CSV, build_run
from helpers import SEVEN_CSV


@pytest.fixture
def run_paths():
    """Three runs, of which the second has a lower recall."""
    for csv in (SEVEN_CSV, LOW_RECALL_CSV, SEVEN_CSV):
        build_run(csv)
    return sorted(ARCHIVE.iterdir())
