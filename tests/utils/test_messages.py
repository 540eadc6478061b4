import pickle

import pytest

from cmreport import CmreportError
from cmreport.utils.messages import Message, render_message

LABEL, LABELS, ROW_COUNT = "a\x1b[2J", ["a", "b", "c"], 1200


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (t"{LABEL}", r"a\x1b[2J"),
        (t"{LABEL:quoted}", r'"a\x1b[2J"'),
        (t"{LABELS:list:2}", "a, b and 1 more"),
        (t"{LABELS:quoted_list}", '"a", "b", "c"'),
        (t"{ROW_COUNT:count:class/classes}", "1,200 classes"),
        (t"{ROW_COUNT:,}\n{t'{ROW_COUNT:exact}'}", "1,200\n1200"),
    ],
)
def test_render_message(template, expected):
    assert render_message(template) == expected


def test_parameters_include_those_of_nested_templates():
    assert Message("code", t"{LABEL} {t'{ROW_COUNT}'}").parameters == {"LABEL": LABEL, "ROW_COUNT": ROW_COUNT}


def test_error_survives_pickling():
    error = pickle.loads(pickle.dumps(CmreportError("code", t"{ROW_COUNT:count:row}", location="a.csv:2")))
    assert (error.code, error.parameters, str(error)) == ("code", {"ROW_COUNT": 1200}, "a.csv:2: 1,200 rows")
