import numpy as np
import pytest
from helpers import flatten_results
from input_writers import ON_SPARK, SQL_WRITERS, write_spark
from label_matrices import SEPARATED, LabelMatrices, evaluate_multilabel

DATA = LabelMatrices.generate(3, 120, 3)
EXTRA_COLUMNS = {"region": np.resize(["eu", "us"], 120), "w": np.resize([0.5, 1, 3], 120)}


@pytest.mark.parametrize("write", [*SQL_WRITERS, pytest.param(write_spark, marks=ON_SPARK)])
def test_database_counts_equal_those_of_a_frame(write, request):
    frame, indicators = DATA.to_indicators(**EXTRA_COLUMNS)
    scores = dict(zip(DATA.labels, np.where(DATA.other, 0.5, 0.25).T, strict=True))
    frame = frame.assign(actual=DATA.to_text().actual, **scores)
    frame["predicted_tag0"] = frame["predicted_tag0"].astype("Int64").mask(frame.index % 11 == 0)
    stored = write(frame, request)
    keys = {"segments": ["region"], "missing": {"predicted": "wrong"}}
    scored = SEPARATED | {"score": {label: label for label in DATA.labels}, "threshold": 0.5}
    for source in (indicators | {"weight": "w"}, scored):
        expected = flatten_results(evaluate_multilabel(source, frame, **keys)["tally"])
        assert flatten_results(evaluate_multilabel(stored | source, **keys)["tally"]) == pytest.approx(expected)
