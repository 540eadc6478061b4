import random

import pytest

from cmreport.utils.formatting import format_percent, quote_text


@pytest.mark.parametrize(
    ("value", "limits", "expected"),
    [
        (4 / 7, [], "57.1%"),
        (0.7996, [0.8], "79.96%"),
        (0.9999, [], "99.99%"),
        (0.000123, [], "0.0123%"),
        (2e-14, [], "<0.0000000001%"),
        (1, [], "100%"),
        (-0.0, [], "0%"),
        (None, [], "undefined"),
    ],
)
def test_format_percent(value, limits, expected):
    assert format_percent(value, limits) == expected


@pytest.mark.parametrize("sign", [-1, 1])
def test_format_percent_keeps_a_value_on_its_side_of_a_limit(sign):
    rng = random.Random(0)
    for _ in range(1000):
        limit = rng.randint(1, 99)
        value = limit / 100 + sign * 10 ** -rng.uniform(2.1, 10)
        formatted = float(format_percent(value, [limit / 100]).removesuffix("%"))
        assert sign * (formatted - limit) > 0


def test_quote_text_escapes_control_characters():
    assert quote_text("\x1b[2Jé") == '"\\x1b[2Jé"'
