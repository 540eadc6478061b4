import pandas as pd
import pytest
from helpers import capture_error, evaluate_subject

FRAME = pd.DataFrame({"actual": "fraud", "predicted": ["fraud", "legit"], "v": [30, 10], "w": [2, 1], "n": [1, 4]})


def test_value_is_multiplied_by_weight_and_frequency():
    result = evaluate_subject({"value": "v", "weight": "w", "frequency": "n"}, FRAME)
    assert result["metrics"]["value_recall"]["value"] == pytest.approx(0.6)
    assert result["tally"]["whole"]["value_square"] == [400, 3600]


@pytest.mark.parametrize("key", ["value", "weight", "frequency"])
@pytest.mark.parametrize("amount", [-1, 1e31])
def test_an_amount_out_of_range_is_an_error(key, amount):
    assert capture_error(evaluate_subject, {key: "v"}, FRAME.assign(v=[1, amount])).code == "amount-out-of-range"


def test_a_fractional_frequency_is_an_error():
    assert capture_error(evaluate_subject, {"frequency": "v"}, FRAME.assign(v=0.5)).code == "frequency-not-integer"
