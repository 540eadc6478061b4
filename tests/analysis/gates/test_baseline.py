import pytest
from helpers import make_config, write_file
from synthetic_cases import make_counts_source

import cmreport


def build_gate(true_positives, gate=None, **options):
    """Archive a run with 2,000 positives, and return its gate."""
    gates = [{"metric": "recall", "no_worse_than": "last_passed", "margin": 0.03} | (gate or {})]
    source = make_counts_source(true_positives, 2000 - true_positives)
    config = make_config(source, gates=gates, archive="archive", output={"formats": ["json"]})
    return cmreport.build(write_file("config.yaml", config), **options).to_dict()["gates"][0]


@pytest.mark.parametrize("metric", ["recall", "false_negative_rate"])
def test_small_declines_do_not_accumulate(metric):
    gates = [build_gate(true_positives, {"metric": metric}) for true_positives in (1800, 1760, 1720, 1680)]
    assert [gate["status"] for gate in gates] == ["not_judged", "pass", "pass", "fail"]
    assert gates[-1]["best_baseline"]["run"] == "000001"


def test_last_run_decides_where_it_is_the_stricter_reference():
    build_gate(1800)
    gate = build_gate(1730)
    assert (gate["status"], gate["best_baseline"], gate["limits"]) == ("fail", None, [pytest.approx(0.87)])


def test_significant_gate_does_not_let_noise_accumulate():
    statuses = [build_gate(count, {"significant": True, "margin": 0})["status"] for count in (1800, 1775, 1750, 1725)]
    assert statuses == ["not_judged", "pass", "pass", "fail"]


def test_accept_starts_a_new_baseline():
    build_gate(1800)
    assert build_gate(1200, accept="New market")["reason_code"] == "baseline-accepted"
    assert build_gate(1190)["status"] == "pass"
