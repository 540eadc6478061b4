import pytest
from helpers import SEVEN, make_config
from junitparser import Failure, JUnitXml, Skipped

import cmreport

GATES = [
    {"metric": "recall", "min": 0.5},
    {"metric": "recall", "min": 0.9},
    {"metric": "recall", "no_worse_than": "last_passed"},
    {"metric": "cases", "min": 1000, "severity": "warn"},
]


@pytest.fixture
def suite():
    output = {"formats": ["junit"], "name": "a"}
    cmreport.build(make_config({"counts": SEVEN}, title="<a> & \x1b", gates=GATES, output=output, archive="archive"))
    (suite,) = JUnitXml.fromfile("reports/a.junit.xml")
    return suite


def test_each_gate_is_one_case_with_its_outcome(suite):
    assert [(case.name, [type(result) for result in case.result]) for case in suite] == [
        ("1. recall min=0.5", []),
        ("2. recall min=0.9", [Failure]),
        ("3. recall no_worse_than=last_passed", [Skipped]),
        ("4. cases min=1000", []),
    ]


def test_suite_has_totals_and_an_escaped_title(suite):
    assert (suite.name, suite.tests, suite.failures, suite.skipped) == (r"<a> & \x1b", 4, 1, 1)


def test_failure_gives_the_figure(suite):
    assert "75.0%" in [*suite][1].result[0].message
