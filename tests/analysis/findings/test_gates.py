import pytest
from helpers import get_finding_codes, make_config, write_file
from synthetic_cases import get_finding, make_counts_source

import cmreport

RECALL_GATE = {"metric": "recall", "min": 0.7}
PRECISION_GATE = {"metric": "precision", "min": 0.5}


def build_with_gates(*gates):
    config = make_config(make_counts_source(60, 40), gates=list(gates), archive="archive", output={"formats": ["json"]})
    return cmreport.build(write_file("config.yaml", config)).to_dict()


@pytest.mark.parametrize(
    ("gates", "expected"),
    [
        ([RECALL_GATE | {"min": 0.55}], "for recall, min was lowered from 0.7 to 0.55"),
        ([RECALL_GATE | {"severity": "warn"}], "for recall, severity was changed from fail to warn"),
        ([], "the gate on recall (min 0.7) was removed"),
        ([RECALL_GATE, PRECISION_GATE], "a gate on precision (min 0.5) was added"),
    ],
)
def test_gates_changed_describes_the_change(gates, expected):
    build_with_gates(RECALL_GATE)
    message = get_finding(build_with_gates(*gates), "gates-changed")["message"]
    assert message == f"The gates differ from those of run 000001: {expected}."


def test_reordered_and_respelled_gates_are_unchanged():
    build_with_gates(RECALL_GATE, PRECISION_GATE)
    results = build_with_gates(PRECISION_GATE, {"min": "70%", "metric": "Sensitivity"})
    assert "gates-changed" not in get_finding_codes(results)
