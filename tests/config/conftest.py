import pytest
from helpers import capture_error

from cmreport.config import load_config


@pytest.fixture
def list_error_codes():
    """Return a function that loads an invalid config and gives the code of each of its errors."""
    return lambda *arguments: [error.code for error in capture_error(load_config, *arguments).errors]
