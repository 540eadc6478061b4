import pyarrow as pa
import pytest
from helpers import capture_error

from cmreport.readers.base import Batch
from cmreport.readers.ids import read_ids


def read_id_list(values, arrow_type=None):
    return read_ids(Batch({"id": pa.array(values, arrow_type)}, len(values), str), "id").to_pylist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7.0", "7"),
        ("-7.00", "-7"),
        (" 7\u00a0", "7"),
        ("7.000000000000000000e+00", "7"),  # NumPy's savetxt
        ("1e+05", "100000"),  # R
        ("1.2e+07", "12000000"),
        ("1.234567E7", "12345670"),  # Java
        ("1.234567890123E+12", "1234567890123"),
    ],
)
def test_spellings_of_an_integer_are_normalized(text, expected):
    assert read_id_list(["a", text]) == ["a", expected]


@pytest.mark.parametrize("text", ["007", "7.5", "7.10", "v7.0", "12e45", "1E5", "1.0.0", "a+b@example.com", "1.25e+00"])
def test_other_ids_stay_as_written(text):
    assert read_id_list(["7.0", text]) == ["7", text]


@pytest.mark.parametrize(
    "text", ["1.29403E+18", "1.23457E+11", "1.23E+08", "1.23457e+06", "1e+15", "1.294030000000000000e+18", "1.29E18"]
)
def test_rounded_id_is_rejected(text):
    error = capture_error(read_id_list, ["1", text])
    assert (error.code, error.location, error.parameters["case_id"]) == ("id-rounded", "1", text)


@pytest.mark.parametrize(("value", "arrow_type"), [(2.0**53, pa.float64()), (2.0**24, pa.float32())])
def test_float_id_past_its_precision_is_rejected(value, arrow_type):
    assert capture_error(read_id_list, [value], arrow_type).code == "id-rounded"


def test_large_float_id_beside_a_fraction_keeps_its_digits():
    assert read_id_list([123456789012340.0, 10.0**12, 0.5]) == ["123456789012340", "1000000000000", "0.5"]
