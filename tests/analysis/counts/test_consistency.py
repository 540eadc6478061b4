import pytest
from helpers import evaluate_subject
from label_rows import make_frame

from cmreport.analysis.counts.consistency import find_inconsistent_breakdowns


@pytest.fixture(params=[{}, {"average": "macro"}], ids=["binary", "multiclass"])
def source(request):
    rows = ["fraud/fraud/eu/2026-01-05/0.1", "fraud/legit/us/2026-02-05/0.2", "legit//eu/2026-02-06/0.7"]
    frame = make_frame(*rows, "review/legit/us/2026-01-07/3", columns=["actual", "predicted", "region", "day", "w"])
    keys = {"segments": ["region"], "period": {"column": "day"}, "missing": {"predicted": "wrong"}}
    return evaluate_subject({"weight": "w"}, frame, **keys, **request.param)


def test_built_counts_are_consistent(source):
    assert find_inconsistent_breakdowns(source) == []


def test_case_in_another_cell_is_inconsistent_although_the_total_is_equal(source):
    cells = source["tally"]["segments"]["region"]["cells"]
    cells["predicted"][0] = 1 - min(cells["predicted"][0], 1)
    assert find_inconsistent_breakdowns(source) == ['segment "region"']


def test_changed_weight_is_inconsistent(source):
    source["tally"]["periods"]["cells"]["weight"][0] += 0.001
    assert find_inconsistent_breakdowns(source) == ["periods"]
