import numpy as np
import pytest

from cmreport.readers.csv.bitmask import Bitmask


@pytest.mark.parametrize("length", [1, 63, 64, 65, 1000, 300_001])
def test_bitmask_agrees_with_boolean_array(length):
    text = np.random.default_rng(length).integers(5, size=length, dtype=np.uint8)
    (bitmask,), expected, positions = Bitmask.match_bytes(text, b"\4"), text == 4, np.arange(length)
    assert np.array_equal(bitmask.unpack(0, length), expected)
    assert np.array_equal(bitmask.get_positions(), positions[expected])
    assert bitmask.get_last_position() == positions[expected].max(initial=-1)
    assert np.array_equal(bitmask.count_before(positions), expected.cumsum() - expected)
    assert np.array_equal(bitmask.compute_prefix_xor().contains(positions), expected.cumsum() % 2)
    assert np.array_equal(bitmask.shift_forward().contains(positions), np.append(True, expected[:-1]))
